#!/usr/bin/env python
# conda-forge: fireworks=2.1.2 mongodb
"""Launches two FireWorks rockets through the queue, from a private MongoDB. The second one's job dies."""

import os
import subprocess

from fireworks import Firework, FWorker, LaunchPad, PyTask, ScriptTask
from fireworks.queue.queue_launcher import launch_rocket_to_queue
from fireworks.user_objects.queue_adapters.common_adapter import CommonAdapter


def main():
    pad = LaunchPad(host="127.0.0.1")
    pad.reset("", require_password=False)
    pad.to_file("pad.yaml")
    adapter = CommonAdapter(
        "LoadSharingFacility",
        timeout=60,
        queue="normal",
        ntasks=2,
        walltime="0:10",
        pre_rocket="until [ -e go ]; do sleep 1; done",
        rocket_launch=f"rlaunch -l {os.path.abspath('pad.yaml')} singleshot",
    )
    for task in ScriptTask.from_str("echo 42 > answer"), PyTask(func="os._exit", args=[3]):
        pad.add_wf(Firework(task))
    jobs = [launch_rocket_to_queue(pad, FWorker(), adapter, reserve=True) for _ in range(2)]
    assert adapter.get_njobs_in_queue() == 2

    open("go", "w").close()
    good, bad = sorted(jobs, key=pad.get_fw_ids_from_reservation_id)
    subprocess.run(["bwait", "-t", "10", "-w", f"done({good}) && exit({bad}, 3)"], check=True)
    assert adapter.get_njobs_in_queue() == 0
    assert open("answer").read() == "42\n"
    pad.detect_lostruns(expiration_secs=0, fizzle=True)
    states = [pad.get_fw_by_id(n).state for n in (1, 2)]
    assert states == ["COMPLETED", "FIZZLED"], states


os.mkdir("db")
with subprocess.Popen("mongod --dbpath db --bind_ip 127.0.0.1 --nounixsocket --logpath mongod.log".split()) as database:
    try:
        main()
    finally:
        database.terminate()
