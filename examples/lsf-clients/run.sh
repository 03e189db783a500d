#!/bin/sh
# Runs three unmodified LSF clients, dask-jobqueue, Toil and Parsl, on a private XCE cluster.
#
#   examples/lsf-clients/run.sh [dask|toil|parsl]...
#
# Needs Linux, Go, unshare, ip and micromamba. The clients are installed once from conda-forge into
# $XCE_CLIENTS_DIR (about 2 GB; by default ~/.cache/xce/lsf-clients).
set -eu
here=$(cd "$(dirname "$0")" && pwd)
clients=${XCE_CLIENTS_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/xce/lsf-clients}
[ $# -gt 0 ] || set -- dask toil parsl

prepare() {
	for name; do
		[ -f "$here/${name}_workflow.py" ] || { echo "unknown client $name: choose dask, toil or parsl" >&2; exit 2; }
	done
	if [ ! -x "$clients/bin/python" ]; then
		command -v micromamba >/dev/null || { echo "micromamba is needed to install the clients" >&2; exit 1; }
		micromamba create -y -q -p "$clients" --override-channels -c conda-forge \
			dask-jobqueue=0.9.0 toil=9.2.0 parsl=2026.4.20 >&2
	fi
	work=$(mktemp -d)
	(cd "$here/../.." && go build -o "$work/bin/" ./cmd/xce ./cmd/xce-controller)
}

run_workflows() {
	ip link set lo up
	cd "$XCE_CLIENTS_WORK"
	bin/xce-controller serve --dir state --config "$here/xce.yaml" 2>controller.log &
	controller=$!
	trap 'XCE_PATIENCE=1s bkill 0 >/dev/null 2>&1 || true; kill $controller; wait' EXIT
	trap 'exit 130' INT TERM
	until bin/xce hosts --dir state 2>/dev/null | grep -q ' ok '; do
		kill -0 $controller
		sleep 0.1
	done
	export PATH="$clients/bin:$PATH" HOME="$PWD" TMPDIR="$PWD" PYTHONDONTWRITEBYTECODE=1 TOIL_HISTORY=False
	eval "$(bin/xce link --dir state bin)"
	for name; do
		echo "== $name"
		timeout 600 python "$here/${name}_workflow.py" 2>"$name.log" || { tail -n 30 "$name.log" >&2; exit 1; }
	done
	bwait -w 'ended(*)' -t 1
	xce jobs -a
}

if [ -n "${XCE_CLIENTS_WORK:-}" ]; then
	run_workflows "$@"
	exit
fi
prepare "$@"
# Some clients probe for the machine's outside address and cannot be told not to,
# so everything runs in a network namespace that has only loopback.
[ "$(id -u)" = 0 ] || user=--map-root-user
if XCE_CLIENTS_WORK=$work unshare --net ${user:-} "$here/run.sh" "$@"; then
	rm -rf "$work"
else
	echo "failed; the logs are in $work" >&2
	exit 1
fi
