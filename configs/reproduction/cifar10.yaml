# yaml-language-server: $schema=../schema.json
#
# The first paper's Figure 3: configs/papers/dynaweight-cifar10.yaml beside static weights.
# It has not been run; docs/reproduction.md estimates its cost.
# Measure: test accuracy at round 120; for "faster", at round 40.
rounds: 120
algorithm: {consensus_steps: 2}
data: {name: cifar10}
partition: {name: class-skew, classes: 3, balanced_every: 4, cover_classes: true}
model: {name: resnet20, init: independent}
train:
  optimizer: adam
  learning_rate: 1e-4
  batch_size: 16
  local_epochs: 1
  schedule: {name: hold-exponential, hold: 100, final: 1e-6}
eval: {every: 10}
sweep:
  servers: [8, 16, 32]
  topology.name: [ring, line, chordal]
  algorithm.name: [dynaweight, simple, metropolis]
  seed: [1, 2, 3]
  baseline: simple
