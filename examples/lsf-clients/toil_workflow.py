#!/usr/bin/env -S TOIL_HISTORY=False python
# conda-forge: toil=9.2.0
"""Sums squares in a fan of Toil jobs. One fails at first, so that Toil must read an exit code from bjobs."""

import os

from toil.common import Toil
from toil.job import Job

NEEDS = {"cores": 1, "memory": "512MB", "disk": "10MB"}


def fan_out(job, marker):
    parts = [job.addChildFn(square, n, marker, **NEEDS).rv() for n in (1, 2, 3)]
    return job.addFollowOnFn(gather, parts, **NEEDS).rv()


def square(n, marker):
    if n == 2 and not os.path.exists(marker):
        open(marker, "w").close()
        os._exit(3)
    return n * n, int(os.environ["LSB_JOBID"])


def gather(parts):
    return sum(value for value, _ in parts), sorted(job for _, job in parts)


def main():
    options = Job.Runner.getDefaultArgumentParser().parse_args(
        ["toil-store", "--batchSystem", "lsf", "--statePollingWait", "1", "--retryCount", "1"]
        + ["--publishWorkflowMetrics", "no"]
    )
    with Toil(options) as toil:
        total, jobs = toil.start(Job.wrapJobFn(fan_out, os.path.abspath("failed-once"), **NEEDS))
    assert total == 14, total
    assert len(set(jobs)) == 3, jobs


if __name__ == "__main__":
    main()
