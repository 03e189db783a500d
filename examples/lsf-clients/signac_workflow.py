#!/usr/bin/env python
# conda-forge: signac-flow=0.29.0
"""Submits a signac-flow project's operations, the second with --after, and reads their states from bjobs -json."""

import subprocess
import sys

import flow
import signac


class Project(flow.FlowProject):
    pass


@Project.post.true("square")
@Project.operation(directives={"walltime": 0.2, "memory": "1g"})
def square(job):
    job.doc.square = job.sp.n**2


@Project.post.true("half")
@Project.operation
def halve(job):
    job.doc.half = job.doc.square / 2


@Project.operation
def fail(job):
    raise RuntimeError("on purpose")


def run(*words):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def main():
    job = signac.init_project().open_job({"n": 6}).init()
    run(__file__, "submit", "-o", "square", "--hold")
    run(__file__, "submit", "-o", "halve", "--after", "1")
    status = run(__file__, "status", "--detailed")
    assert "square [H]" in status and "halve [Q]" in status, status

    run(__file__, "submit", "-o", "fail")
    run("bresume", "1")
    run("bwait", "-t", "10", "-w", "done(1) && done(2) && exit(3)")
    assert job.doc.half == 18, job.doc


if __name__ == "__main__":
    # The project's own command line, which its jobs call too, has arguments.
    Project().main() if sys.argv[1:] else main()
