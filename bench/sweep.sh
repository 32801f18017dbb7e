#!/usr/bin/env bash
# Times twelve small runs as one sweep and as a shell loop, in alternating pairs,
# and checks that both give the same twelve hashes.
# Usage, from the repository's root: bench/sweep.sh PATH-TO-SIM [PAIRS]
set -euo pipefail
sim=$1
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
small=(--config configs/ring.yaml --set model=cnn --set rounds=3)

as_sweep() {
  "$sim" "${small[@]}" --out "$out/sweep" \
    --set 'sweep={algorithm.name: [dynaweight, simple, fedavg], seed: [1, 2, 3, 4]}'
}

as_loop() {
  for algorithm in dynaweight simple fedavg; do
    for seed in 1 2 3 4; do
      "$sim" "${small[@]}" --out "$out/loop/$algorithm-$seed" --set algorithm.name=$algorithm --set seed=$seed
    done
  done
}

hashes() { grep -h params_sha256 "$out/$1"/*/summary.json | sort; }

for _ in $(seq "${2:-5}"); do
  for way in sweep loop; do
    TIMEFORMAT="$way: %R s wall, %U s user, %S s system"
    time "as_$way" >/dev/null 2>&1
  done
  diff <(hashes sweep) <(hashes loop)
  rm -r "$out/sweep" "$out/loop"
done
