#!/bin/sh
# conda-forge: cromwell=89
# xce.yaml: job_report: none
# Runs a WDL task twice on Cromwell's example backend for LSF. A job report in stdout would break read_int.
# The second fails, though its job ends as DONE, since Cromwell passes the exit code in a file.
set -eu

cat >lsf.conf <<'END'
include required(classpath("application"))
backend.default = LSF
backend.providers.LSF {
  actor-factory = "cromwell.backend.impl.sfs.config.ConfigBackendLifecycleActorFactory"
  config {
    submit = "bsub -J ${job_name} -cwd ${cwd} -o ${out} -e ${err} /usr/bin/env bash ${script}"
    kill = "bkill ${job_id}"
    check-alive = "bjobs ${job_id}"
    job-id-regex = "Job <(\\d+)>.*"
  }
}
END

cat >square.wdl <<'END'
version 1.0
task square {
  input { Int n }
  command <<< [ ~{n} -lt 10 ] || exit 3; echo $((~{n} * ~{n})) >>>
  output { Int out = read_int(stdout()) }
}
workflow squares {
  call square as good { input: n = 7 }
  call square as bad { input: n = good.out }
}
END

if cromwell -Dconfig.file=lsf.conf -XX:TieredStopAtLevel=1 run square.wdl -m result.json; then
	echo "the failure was not noticed"
	exit 1
fi
grep '"out": 49' result.json
grep 'squares.bad.* exited with return code 3' result.json
