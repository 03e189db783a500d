"""Sums squares on a block that Parsl asks for in its default way: bsub FILE, with #BSUB -nnodes."""

import parsl
from parsl.executors import HighThroughputExecutor
from parsl.providers import LSFProvider


@parsl.python_app
def square(n):
    import os

    return n * n, os.environ["LSB_JOBID"]


def main():
    provider = LSFProvider(queue="normal", project="demo", walltime="00:10:00")
    executor = HighThroughputExecutor(address="127.0.0.1", max_workers_per_node=2, provider=provider)
    with parsl.load(parsl.Config(executors=[executor], usage_tracking=0)):
        parts = [future.result(timeout=300) for future in [square(n) for n in range(10)]]
        jobs = sorted({job for _, job in parts})
        states = [status.state.name for status in provider.status(jobs)]
    total = sum(value for value, _ in parts)
    assert total == 285, total
    assert states == ["RUNNING"], states
    print(f"the sum of squares is {total}, from jobs {jobs}")


if __name__ == "__main__":
    main()
