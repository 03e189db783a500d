#!/bin/sh
# Runs unmodified LSF clients, each on a private XCE cluster, through a job that succeeds and one that fails.
#
#   examples/lsf-clients/run.sh [CLIENT...]
#
# A client is a file CLIENT_workflow.*, which may have these lines:
#
#   # conda-forge: PACKAGES   installed once by micromamba into $XCE_CLIENTS_DIR, by default ~/.cache/xce/lsf-clients
#   # Debian: PACKAGES        which you install
#   # xce.yaml: LINE          a setting that the client needs of its site
#
# Needs Linux, util-linux, ip and micromamba, and Go unless the folder $XCE_BIN has xce and xce-controller.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
clients=$(realpath -m "${XCE_CLIENTS_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/xce/lsf-clients}")

all_clients() { ls "$here" | sed -n 's/_workflow\..*//p'; }

# needs CLIENT KIND prints the client's lines of that kind.
needs() { sed -n "s/^# $2: //p" "$here/$1"_workflow.*; }

install_client() {
	for package in $(needs "$1" Debian); do
		dpkg -s "$package" >/dev/null 2>&1 || { echo "first run: apt-get install $package"; return 1; }
	done
	packages=$(needs "$1" conda-forge)
	[ "$packages" != "$(cat "$clients/$1.installed" 2>/dev/null)" ] || return 0
	micromamba create -y -q --no-pyc -p "$clients/$1" --override-channels -c conda-forge $packages || return
	echo "$packages" >"$clients/$1.installed"
}

start_cluster() {
	{ cat "$here/xce.yaml"; needs "$1" xce.yaml; } >xce.yaml
	"$XCE_BIN/xce-controller" serve --dir state --config xce.yaml 2>controller.log &
	controller=$!
	trap stop_cluster EXIT
	trap 'exit 130' INT TERM
	until "$XCE_BIN/xce" hosts --dir state 2>/dev/null | grep -q ' ok '; do
		kill -0 $controller
		sleep 0.1
	done
	eval "$("$XCE_BIN/xce" link --dir state bin)"
}

stop_cluster() {
	export XCE_PATIENCE=1s
	{ bkill 0 && bwait -w 'ended(*)' -t 1; } >/dev/null 2>&1 || true
	kill $controller
	wait $controller
}

run_client() {
	ip link set lo up
	hostname localhost
	export PATH="$clients/$1/bin:/usr/sbin:/usr/bin:/sbin:/bin" HOME="$PWD" TMPDIR="$PWD" USER=root LOGNAME=root
	start_cluster "$1"
	timeout --foreground 900 "$here/$1"_workflow.* </dev/null
	bwait -w 'ended(*)' -t 2
	bjobs -a -noheader -o stat | sort | uniq -c | xargs >outcomes
}

# isolated CLIENT has only loopback, since some clients probe for the machine's outside address and cannot be told
# not to. It has its own processes too, so that none outlives it or this script.
isolated() {
	[ "$(id -u)" = 0 ] || as_root=--map-root-user
	mkdir "$work/$1"
	env -C "$work/$1" setpriv --pdeathsig KILL \
		unshare ${as_root:-} --net --uts --pid --mount-proc --kill-child "$here/run.sh" --inside "$1"
}

if [ "${1:-}" = --inside ]; then
	run_client "$2"
	exit
fi

[ $# -gt 0 ] || set -- $(all_clients)
for name; do
	all_clients | grep -qxF -e "$name" || { echo "unknown client $name: choose from" $(all_clients) >&2; exit 2; }
done
work=$(mktemp -d)
if [ -z "${XCE_BIN:-}" ]; then
	XCE_BIN=$work/bin
	(cd "$here/../.." && go build -o "$XCE_BIN/" ./cmd/xce ./cmd/xce-controller)
fi
XCE_BIN=$(realpath "$XCE_BIN")
export XCE_BIN XCE_CLIENTS_DIR="$clients"

trap 'exit 130' INT
passed=0
for name; do
	if { install_client "$name" && isolated "$name"; } >"$work/$name.log" 2>&1; then
		printf 'ok    %-12s %s\n' "$name" "$(cat "$work/$name/outcomes")"
		passed=$((passed + 1))
	else
		printf 'FAIL  %s\n' "$name"
		tail -n 20 "$work/$name.log"
	fi
done
echo "$passed of $# clients passed"
[ $passed = $# ] || { echo "the logs are in $work"; exit 1; }
rm -rf "$work"
