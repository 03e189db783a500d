#!/bin/sh
# Stages the incident on a private cluster and replaces ./recording. It takes about a minute.
# Run it as root, with XCE's programs on PATH, on a machine that has the accounts user1 and user2.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
chmod 1777 "$work"
cd "$work"
export XCE_DIR="$work/state"
daemons=
trap 'kill $daemons; wait; rm -rf "$work"' EXIT

xce-controller serve --no-worker --config "$here/xce.yaml" 2>controller.log &
daemons=$!
until [ -S "$XCE_DIR/xce.sock" ]; do sleep 0.1; done
for host in node1 node2; do
	xce-worker --join "$XCE_DIR/xce.sock" --name $host --dir "$work/$host" 2>$host.log &
	daemons="$! $daemons"
	until xce hosts | grep -q $host; do sleep 0.1; done
done

submit() {
	user=$1
	shift
	runuser -u "$user" -- xce submit -o /dev/null "$@"
}

xce host close node2 --comment "replacing a fan"
submit user1 -J lint -R 'rusage[vcs=1]' sleep 8
submit user1 -J soak -R 'rusage[vcs=1]' sleep 3600
submit user1 -J layout -n 2 sleep 56
sleep 3
submit user2 -J tapeout -q signoff -n 4 -R 'rusage[vcs=2]' sleep 2
sleep 42
xce kill 2
xce wait 4
sleep 1

cp -r "$XCE_DIR/recording" "$work/copy"
rm -rf "$here/recording"
mv "$work/copy" "$here/recording"
