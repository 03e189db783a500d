#!/usr/bin/env python
# conda-forge: aiida-core=2.7.2
"""Has AiiDA's scheduler plugin write, submit, poll and kill jobs. Its engine, which needs a database, is not run."""

import os
import time

from aiida.common.datastructures import CodeRunMode
from aiida.schedulers.datastructures import JobState, JobTemplate, JobTemplateCodeInfo
from aiida.schedulers.plugins.lsf import LsfScheduler
from aiida.transports.plugins.local import LocalTransport

scheduler = LsfScheduler()


def submit(name, command, **settings):
    template = JobTemplate()
    template.update(
        shebang="#!/bin/bash",
        job_name=name,
        import_sys_environment=True,
        sched_output_path=f"{name}.out",
        job_resource=scheduler.create_job_resource(tot_num_mpiprocs=1),
        codes_info=[JobTemplateCodeInfo(cmdline_params=["sh", "-c", command])],
        codes_run_mode=CodeRunMode.SERIAL,
        **settings,
    )
    with open(f"{name}.sh", "w") as script:
        script.write(scheduler.get_submit_script(template))
    return scheduler.submit_job(os.getcwd(), f"{name}.sh")


def await_state(job, state):
    while (info := scheduler.get_jobs([job])[0]).job_state != state:
        time.sleep(0.5)
    return info


with LocalTransport(use_login_shell=False) as transport:
    scheduler.set_transport(transport)
    limited = submit("limited", "until [ -e go ]; do sleep 1; done; echo 42", max_wallclock_seconds=3600)
    estimated = submit("estimated", "sleep 600", custom_scheduler_commands="#BSUB -We 20")
    # AiiDA's script ends well whatever its code does, unless it is told otherwise.
    failing = submit("failing", "exit 3", prepend_text="set -e")

    # Times are shown to the minute.
    assert abs(await_state(limited, JobState.RUNNING).requested_wallclock_time_seconds - 3600) <= 60
    assert abs(await_state(estimated, JobState.RUNNING).requested_wallclock_time_seconds - 1200) <= 60
    await_state(failing, JobState.QUEUED)

    assert scheduler.kill_job(estimated)
    assert "TERM_OWNER" in await_state(estimated, JobState.DONE).annotation
    await_state(failing, JobState.DONE)
    assert "Exited with exit code 3" in scheduler.get_detailed_job_info(failing)["stdout"]

    open("go", "w").close()
    await_state(limited, JobState.DONE)
    assert open("limited.out").readline() == "42\n"
