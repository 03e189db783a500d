#!/usr/bin/env python
# conda-forge: pysqa=0.3.0
# xce.yaml: queues: [{name: queue}]
"""Submits, lists and deletes jobs with pysqa's own template, which names the queue "queue"."""

import os
import time

from pysqa import QueueAdapter

adapter = QueueAdapter(queue_type="LSF")


def submit(name, command):
    os.mkdir(name)
    return adapter.submit_job(
        job_name=name, working_directory=os.path.abspath(name), cores=2, run_time_max=10, memory_max=500, command=command
    )


def await_status(job, status):
    while adapter.get_status_of_job(job) != status:
        time.sleep(0.5)


sleeper, good, bad = submit("sleeper", "sleep 600"), submit("good", "echo 42"), submit("bad", "exit 3")
await_status(sleeper, "running")
assert adapter.get_status_of_jobs([good, bad]) == ["pending", "pending"]
assert list(adapter.get_queue_status().jobname) == ["sleeper", "good", "bad"]

adapter.delete_job(sleeper)
for job in sleeper, good, bad:
    await_status(job, None)
assert open("good/time.out").readline() == "42\n"
assert "Exited with exit code 3" in open("bad/time.out").read()
