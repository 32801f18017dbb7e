#!/usr/bin/env bash
# Times ring.yaml three ways, in turn: on two cores; the same with a checkpoint
# every 5 rounds; and as two one-core runs side by side.
# Usage, from the repository's root: bench/cores.sh PATH-TO-SIM [REPEATS]
set -euo pipefail
sim=$1
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

ring() { GOMAXPROCS=$1 "$sim" --config configs/ring.yaml --out "$out/$2" "${@:3}" >/dev/null 2>&1; }
two_cores() { ring 2 plain; }
checkpoints() { ring 2 saved --set checkpoint.every=5; }
side_by_side() {
  ring 1 left &
  ring 1 right
  wait $!
}

for _ in $(seq "${2:-5}"); do
  for way in two_cores checkpoints side_by_side; do
    TIMEFORMAT="$way: %R s wall, %U s user, %S s system"
    time "$way"
  done
  # All four runs must have the same hash.
  (($(grep -h params_sha256 "$out"/*/summary.json | sort -u | wc -l) == 1))
  rm -r "${out:?}"/*
done
