"""Sums squares on two Dask workers, which dask-jobqueue starts with bsub and ends with bkill."""

import os

from dask_jobqueue import LSFCluster
from distributed import Client


def main():
    cluster = LSFCluster(
        cores=1,
        memory="1GB",
        walltime="00:10",
        queue="normal",
        project="demo",
        log_directory="dask-logs",
        interface="lo",
        scheduler_options={"dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client:
        cluster.scale(jobs=2)
        client.wait_for_workers(2, timeout=300)
        total = client.submit(sum, client.map(lambda n: n * n, range(100))).result()
        jobs = sorted(client.run(lambda: os.environ["LSB_JOBID"]).values())
    assert total == 328350, total
    assert len(set(jobs)) == 2, jobs
    print(f"the sum of squares is {total}, from jobs {jobs}")


if __name__ == "__main__":
    main()
