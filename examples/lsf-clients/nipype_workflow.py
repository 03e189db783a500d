#!/usr/bin/env -S NIPYPE_NO_ET=1 NO_ET=1 python
# conda-forge: nipype=1.10.0
"""Runs two Nipype workflows with its LSF plugin. A node of the second fails."""

import os

from nipype import Function, Node, Workflow


def square(n):
    import atexit
    import os

    assert "LSB_JOBID" in os.environ
    if n < 0:
        atexit.register(os._exit, 3)  # or Nipype's wrapper would end the job well
        raise ValueError("on purpose")
    return n * n


def run(name, n):
    first, second = Node(Function(function=square), "first"), Node(Function(function=square), "second")
    first.inputs.n = n
    workflow = Workflow(name, base_dir=os.getcwd())
    workflow.connect(first, "out", second, "n")
    done = workflow.run(plugin="LSF", plugin_args={"bsub_args": "-q normal -W 10"})
    return {node.name: node.result.outputs.out for node in done}


assert run("good", 3) == {"first": 9, "second": 81}
try:
    run("bad", -1)
except RuntimeError as failure:
    assert "on purpose" in str(failure), failure
else:
    raise AssertionError("the failure was not noticed")
