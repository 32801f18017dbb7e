#!/usr/bin/env bash
# Builds the examples as the separate module that they are, and runs each briefly.
set -euo pipefail
examples=$(cd "$(dirname "$0")/../examples" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

go -C "$examples" vet ./...
go -C "$examples" build -o "$scratch/" ./...
cd "$scratch"

./rule --config "$examples/rule/config.yaml" --set rounds=1 --set seed=1
./model --config "$examples/model/config.yaml" --set rounds=1
./parts --config "$examples/parts/config.yaml" --set rounds=1
./embed | grep '^interrupted after'

# The rule's state must survive a checkpoint, or the two models differ.
./stateful --config "$examples/stateful/config.yaml" --set rounds=4 --out whole
./stateful --config "$examples/stateful/config.yaml" --set rounds=2 --out resumed
./stateful resume resumed --set rounds=4
cmp whole/model.safetensors resumed/model.safetensors
