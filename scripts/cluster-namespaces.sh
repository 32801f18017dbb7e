#!/usr/bin/env bash
# Runs a cluster over mutual TLS between network namespaces, cuts it with
# nftables, and checks that every run ends with the hash of one process.
# Needs Linux, root, iproute2 and nft. It touches no network but its own.
#
#   sudo scripts/cluster-namespaces.sh PATH/TO/sim
set -euo pipefail

sim=$(realpath "${1:?give the path of a sim binary}")
work=$(mktemp -d)
prefix=starling-$$
workers='[10.77.0.1:7400, 10.77.0.2:7400, 10.77.0.3:7400]'
starter=9
small=(--set model=mlp --set 'model.hidden=[16]' --set eval.samples=200 --set checkpoint.every=5)
secured=(--set "cluster={workers: $workers, tls: certs}")
pids=() made=()

clean_up() {
	kill "${pids[@]}" 2>/dev/null || true
	wait
	for name in "${made[@]}"; do ip netns delete "$name"; done
	rm -rf "$work"
}
trap clean_up EXIT
cd "$work"

fail() {
	echo "FAILED: $1" >&2
	tail -n 20 ./*.log >&2
	exit 1
}

# The bridge has a namespace of its own, and host N is 10.77.0.N.
make_network() {
	for host in switch 1 2 3 $starter; do
		ip netns add "$prefix-$host"
		made+=("$prefix-$host")
	done
	ip -n "$prefix-switch" link add name lan up type bridge
	for host in 1 2 3 $starter; do
		ip -n "$prefix-switch" link add "port$host" type veth peer name eth0 netns "$prefix-$host"
		ip -n "$prefix-switch" link set "port$host" master lan up
		ip -n "$prefix-$host" address add "10.77.0.$host/24" dev eth0
		ip -n "$prefix-$host" link set eth0 up
		ip -n "$prefix-$host" link set lo up
	done
}

inside() { ip netns exec "$prefix-$1" "${@:2}"; }

# launch HOST LOG ARGUMENTS... starts sim in the background.
launch() {
	: >"$2"
	ip netns exec "$prefix-$1" "$sim" "${@:3}" >"$2" 2>&1 &
	pids+=($!)
}

# await LOG PATTERN waits for a pattern, which may span lines.
await() {
	local deadline=$((SECONDS + 60))
	until grep -Pzq "(?s)$2" "$1"; do
		((SECONDS < deadline)) || fail "$1 never said: $2"
		sleep 0.05
	done
}

hash_in() { grep -Po '^params_sha256 +\K\w+' "$1" || fail "$1 has no hash"; }

# same_as_alone SETTINGS... compares run.log with the same run in one process.
same_as_alone() {
	"$sim" "${small[@]}" "$@" >alone.log 2>&1 || fail "the run in one process"
	local got want
	got=$(hash_in run.log)
	want=$(hash_in alone.log)
	[[ $got == "$want" ]] || fail "the hashes differ"
}

# refused PATTERN ARGUMENTS... expects exit code 2 within 10 s.
refused() {
	local status=0
	inside $starter timeout 10 "$sim" "${small[@]}" "${@:2}" >run.log 2>&1 || status=$?
	if [[ $status != 2 ]] || ! grep -q "$1" run.log; then fail "expected a refusal: $1"; fi
	echo "ok  refused: $1"
}

# block ADDRESSES makes worker 3 drop every packet to and from them.
block() {
	inside 3 nft -f - <<-RULES
		table ip cut {
			chain incoming { type filter hook input priority 0; ip saddr $1 drop; }
			chain outgoing { type filter hook output priority 0; ip daddr $1 drop; }
		}
	RULES
}
heal() { inside 3 nft delete table ip cut; }

partition() {
	launch $starter run.log "${small[@]}" "${secured[@]}" --set rounds=60
	await run.log 'round 7/'
	block "$2"
	local began=${EPOCHREALTIME/[.,]/}
	await run.log 'worker 10.77.0.3:7400 is lost.*\nround '
	local tenths=$(((${EPOCHREALTIME/[.,]/} - began) / 100000))
	heal
	wait "${pids[-1]}" || fail "$1"
	unset 'pids[-1]'
	((tenths <= 200)) || fail "$1: recovery took over 20 s"
	same_as_alone --set rounds=60
	echo "ok  $1: training went on after $((tenths / 10)).$((tenths % 10)) s, to the same hash"
	grep '^note: .*worker' run.log | sed 's/^/      /'
}

make_network
"$sim" certs certs >/dev/null
"$sim" certs others >/dev/null
for host in 1 2 3; do
	GOMAXPROCS=1 launch $host "worker$host.log" worker --listen :7400 --tls certs
	await "worker$host.log" listening
done

for algorithm in dynaweight simple metropolis fedavg hfl afl cfl centralized; do
	inside $starter "$sim" "${small[@]}" "${secured[@]}" --set algorithm=$algorithm --set rounds=2 >run.log 2>&1 || fail $algorithm
	same_as_alone --set algorithm=$algorithm --set rounds=2
	echo "ok  $algorithm: the same hash"
done

partition "a worker cut off from all" 10.77.0.0/24
partition "two workers cut off from each other" 10.77.0.2

refused '10.77.0.1:7400 is not on loopback' --set "cluster.workers=$workers"
refused '10.77.0.1:7400 hung up' --set "cluster.workers=$workers" --insecure
refused '10.77.0.1:7400 has a certificate that does not fit' --set "cluster={workers: $workers, tls: others}"
block 10.77.0.0/24
refused '10.77.0.3:7400 gave no answer' "${secured[@]}"
heal

launch 1 plain.log worker --listen 10.77.0.1:7401 --insecure
await plain.log listening
inside $starter "$sim" "${small[@]}" --set rounds=2 --set 'cluster.workers=[10.77.0.1:7401]' --insecure >run.log 2>&1 || fail --insecure
same_as_alone --set rounds=2
echo "ok  --insecure: the same hash"
