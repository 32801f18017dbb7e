# yaml-language-server: $schema=../schema.json
#
# The first paper's Figure 4: configs/papers/dynaweight-cifar100.yaml beside static weights.
# It has not been run; docs/reproduction.md estimates its cost.
# Measure: test accuracy at round 120; for "faster", at round 40.
servers: 32
topology: {name: exponential}
rounds: 120
algorithm: {consensus_steps: 2}
data: {name: cifar100}
partition: {name: class-skew, classes: [10, 15], balanced_every: 4, cover_classes: true}
model: {name: resnet56, init: independent}
train:
  optimizer: adam
  learning_rate: 1e-4
  batch_size: 16
  local_epochs: 1
  schedule: {name: linear, final: 0}
eval: {every: 10}
sweep:
  algorithm.name: [dynaweight, simple] # the graph is regular, so metropolis is simple
  seed: [1, 2, 3]
  baseline: simple
