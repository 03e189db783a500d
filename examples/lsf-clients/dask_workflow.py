#!/usr/bin/env python
# conda-forge: dask-jobqueue=0.9.0
"""Sums squares on two Dask workers, which dask-jobqueue starts with bsub and ends with bkill. One of them dies."""

import os
import subprocess

from dask_jobqueue import LSFCluster
from distributed import Client, KilledWorker


def main():
    cluster = LSFCluster(
        cores=1,
        memory="1GB",
        walltime="00:10",
        queue="normal",
        project="demo",
        log_directory="dask-logs",
        interface="lo",
        nanny=False,
        scheduler_options={"dashboard_address": "127.0.0.1:0", "allowed_failures": 0},
    )
    with cluster, Client(cluster) as client:
        cluster.scale(jobs=2)
        client.wait_for_workers(2, timeout=300)
        jobs = set(client.run(lambda: os.environ["LSB_JOBID"]).values())
        assert len(jobs) == 2, jobs

        failure = client.submit(lambda: os._exit(3)).exception()
        assert isinstance(failure, KilledWorker), failure
        subprocess.run(["bwait", "-t", "1", "-w", " || ".join(f"exit({job}, 3)" for job in jobs)], check=True)

        total = client.submit(sum, client.map(lambda n: n * n, range(100))).result()
        assert total == 328350, total


if __name__ == "__main__":
    main()
