#!/usr/bin/env bash
# Times configs/ring.yaml in one process on cores 0 and 1, and on two workers
# with one of those cores each. The starter shares the same two cores, and new
# workers serve each run, so sending the data counts. Needs Linux and taskset.
#
#   scripts/cluster-overhead.sh PATH/TO/sim [PAIRS]
set -euo pipefail
export LC_ALL=C

sim=$(realpath "${1:?give the path of a sim binary}")
pairs=${2:-3}
config=$(realpath "$(dirname "$0")/../configs/ring.yaml")
work=$(mktemp -d)
pids=()
trap 'kill "${pids[@]}" 2>/dev/null || true; wait; rm -rf "$work"' EXIT
cd "$work"

# timed LOG ARGUMENTS... prints a run's wall time in seconds.
timed() {
	local TIMEFORMAT=%R
	{ time taskset -c 0,1 "$sim" --config "$config" "${@:2}" >"$1" 2>&1; } 2>&1 || { cat "$1" >&2 && false; }
}

for ((pair = 1; pair <= pairs; pair++)); do
	alone=$(timed alone.log)
	addresses=()
	for core in 0 1; do
		: >worker$core.log
		taskset -c $core "$sim" worker --listen 127.0.0.1:0 2>worker$core.log &
		pids+=($!)
		until address=$(grep -Po 'listening on \K\S+' worker$core.log); do
			kill -0 "${pids[-1]}"
			sleep 0.05
		done
		addresses+=("$address")
	done
	cluster=$(timed cluster.log --set "cluster.workers=[${addresses[0]}, ${addresses[1]}]")
	kill "${pids[@]}"
	wait
	pids=()
	diff <(grep params_sha256 alone.log) <(grep params_sha256 cluster.log)
	awk -v a="$alone" -v c="$cluster" 'BEGIN { printf "one process %.2f s, two workers %.2f s, ratio %.2f\n", a, c, c / a }' | tee -a ratios
done
awk '{ print $NF }' ratios | sort -n | awk '{ ratio[NR] = $1 } END { print "median ratio", ratio[int((NR + 1) / 2)] }'
