#!/usr/bin/env python
# conda-forge: parsl=2026.4.20
"""Sums squares on a block that Parsl asks for in its default way: bsub FILE, with #BSUB -nnodes. Another block fails."""

import parsl
from parsl.executors import HighThroughputExecutor
from parsl.executors.errors import BadStateException
from parsl.providers import LSFProvider


@parsl.python_app
def square(n):
    import os

    return n * n, os.environ["LSB_JOBID"]


def load(provider):
    executor = HighThroughputExecutor(address="127.0.0.1", max_workers_per_node=2, provider=provider)
    return parsl.load(parsl.Config(executors=[executor], usage_tracking=0))


def main():
    provider = LSFProvider(queue="normal", project="demo", walltime="00:10:00")
    with load(provider):
        parts = [future.result(timeout=300) for future in [square(n) for n in range(10)]]
        states = [status.state.name for status in provider.status(list({job for _, job in parts}))]
    assert sum(value for value, _ in parts) == 285, parts
    assert states == ["RUNNING"], states

    with load(LSFProvider(walltime="00:10:00", worker_init="exit 3")):
        failure = square(2).exception(timeout=300)
    assert isinstance(failure, BadStateException), failure


if __name__ == "__main__":
    main()
