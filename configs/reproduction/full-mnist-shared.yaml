# yaml-language-server: $schema=../schema.json
#
# A control for full-mnist.yaml: every server starts from the same weights, and centralized
# training shows what this network can reach. Measure: test accuracy at round 60.
servers: 8
rounds: 60
topology: {name: ring}
data: {name: mnist}
partition: {name: class-skew, classes: 3, balanced_every: 4, cover_classes: true}
model: {name: lenet, init: shared}
train:
  optimizer: adam
  learning_rate: 1e-4
  batch_size: 16
  local_epochs: 1
  schedule: {name: step, every: 20, factor: 0.5}
eval: {every: 10}
sweep:
  seed: [1, 2, 3]
  algorithm.name: [dynaweight, simple, centralized]
  baseline: simple
