# A user's session on the hosts h1 and h2, which have two slots each. session.out is what it prints.
set -eu

# await PATTERN COMMAND... repeats a command until its output matches.
await() {
	pattern=$1
	shift
	until "$@" 2>&1 | grep -q "$pattern"; do sleep 0.05; done
}
show() { bjobs -noheader -o 'jobid jobindex stat queue job_name exit_code delimiter=" "' "$@"; }

echo '== submit and wait'
printf '#BSUB -J first -o first.out\necho "$LSB_JOBNAME in $LSB_QUEUE with $GREETING"\n' | GREETING=hello bsub
bsub -J 'part[1-3]%2' -w 'done(first)' -o /dev/null 'exit $((LSB_JOBINDEX - 1))'
bwait -w 'ended(2)'
grep '^first in' first.out
xce submit -J third -o /dev/null 'exit 5' >/dev/null
xce wait 3 >/dev/null 2>&1 || echo "xce wait fails"
show -a

echo '== modify'
bsub -H -J held -o held.out 'echo "$LSB_JOBNAME in $LSB_QUEUE"'
bmod -J renamed -W 90 -P proj 4
bswitch other 4
bjobs -noheader -o 'stat project runtimelimit delimiter=" "' 4
bresume 4
bwait -w 'done(4)'
grep '^renamed in' held.out

echo '== peek, stop, resume, requeue and kill'
bsub -J long -n 4 -o long.out 'echo run >>runs; trap "echo poked" USR1; echo ready; while :; do sleep 0.05; done'
await ready bpeek 5
bsub -J waits -o /dev/null true
await slot xce why 6
bkill 6
bkill -s USR1 5
await poked bpeek 5
bstop 5
await USUSP show 5
bresume 5
await RUN show 5
brequeue 5
await 2 grep -c run runs
bkill 5
bwait -w 'ended(5)'
bjobs -noheader -o 'jobid stat delimiter=" "' 5 6

echo '== interactive'
echo quiet | bsub -I 'tr a-z A-Z; exit 4' 2>/dev/null || echo "exit code $?"

echo '== blaunch'
bsub -I -n 4 -R 'span[ptile=2]' 'echo piped | blaunch h2 tr a-z A-Z; blaunch -z "h1 h2" echo each; blaunch h1 "exit 7"; echo "task ended $?"' </dev/null 2>/dev/null

echo '== the cluster'
bwait -w 'ended(7) && ended(8)'
xce host close h2 >/dev/null
await closed bhosts h2
bhosts -noheader | awk '{print $1, $2, $4, $5}'
bqueues -noheader | awk '{print $1, $2, $3}'
xce jobs -a --json | grep -o '"state": *"[A-Z]*"' | sort | uniq -c
