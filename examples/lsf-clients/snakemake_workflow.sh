#!/bin/sh
# Debian: snakemake
# Runs Snakemake's rules through bsub, both without waiting and with -K.
set -eu

cat >Snakefile <<'END'
rule total:
    input: expand("{n}.square", n=[2, 3])
    output: "total"
    shell: "awk '{{ sum += $1 }} END {{ print sum }}' {input} > {output}"

rule square:
    output: "{n}.square"
    shell: "test -n $LSB_JOBID; echo $(({wildcards.n} ** 2)) > {output}"

rule fail:
    output: "never"
    shell: "exit 3"
END

options="-J {rule} -n {threads} -W 10 -o %J.log"
for way in "--cluster=bsub $options" "--cluster-sync=bsub -K $options"; do
	snakemake --jobs 3 --forceall "$way" -- total
	[ "$(cat total)" = 13 ]
	if snakemake --jobs 1 "$way" -- fail 2>failure.log; then
		echo "the failure was not noticed"
		exit 1
	fi
	grep 'Error executing rule fail on cluster' failure.log
done
