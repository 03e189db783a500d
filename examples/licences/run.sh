#!/bin/sh
# Runs a private cluster against the stand-in licence server. XCE's programs must be on PATH.
set -eu
EXAMPLE=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
cd "$work"
export EXAMPLE SEATS="$work/seats" XCE_DIR="$work/state"
mkdir "$SEATS"
echo "dana desk7" >"$SEATS/1"

xce-controller serve --config "$EXAMPLE/xce.yaml" 2>controller.log &
controller=$!
trap 'set +e; xce kill 1 2 3 4 >/dev/null 2>&1; xce wait 1 2 3 4 >/dev/null 2>&1; kill $controller; wait; rm -rf "$work"' EXIT
await() {
	pattern=$1
	shift
	until "$@" 2>/dev/null | grep -q "$pattern"; do sleep 0.2; done
}
pools() { xce resources | sed -n '/^POOL/,$p'; }

await outside pools
xce submit -o /dev/null -R 'rusage[vcs=1]' "$EXAMPLE/tool" 600
await 'job 1 .* 1  *1 ' pools
xce submit -o /dev/null -R 'rusage[vcs=1]' "$EXAMPLE/tool" 600
await 'job 2 .* 1  *1 ' pools
xce submit -o /dev/null "$EXAMPLE/tool" 600
await unreserved pools
printf '\nJob 3 did not reserve its licence, and dana works outside the cluster:\n\n'
pools

printf '\nAn urgent job takes the licence of one victim:\n\n'
xce submit -o /dev/null -q tapeout -R 'rusage[vcs=1]' "$EXAMPLE/tool" 600
await '^4 .* RUN ' xce jobs
xce jobs

printf '\nThe server goes down:\n\n'
touch "$SEATS.down"
await stale pools
pools | head -2
