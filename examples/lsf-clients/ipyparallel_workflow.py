#!/usr/bin/env python
# conda-forge: ipyparallel=9.2.0
"""Starts an IPython controller and an engine as jobs, from the stock templates, and sums squares. Then the engine dies."""

import os
import subprocess

import ipyparallel

# Its launcher for LSF does not pass a cluster's id on to the jobs, so the id must be the default.
cluster = ipyparallel.Cluster(
    cluster_id="", controller="lsf", engines="lsf", n=1, controller_ip="127.0.0.1", engine_timeout=300
)
with cluster as client:
    engine = client[0]
    assert sum(client[:].map_sync(lambda n: n * n, range(10))) == 285
    job = engine.apply_sync(os.getenv, "LSB_JOBID")
    try:
        engine.apply_sync(os._exit, 3)
    except ipyparallel.RemoteError as failure:
        assert failure.ename == "EngineError", failure
        subprocess.run(["bwait", "-t", "1", "-w", f"exit({job}, 3)"], check=True)
    else:
        raise AssertionError("the failure was not noticed")
    # Stopping would call bkill on the engine's ended job, which fails.
    cluster.engines.clear()
