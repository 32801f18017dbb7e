# yaml-language-server: $schema=../schema.json
#
# The first paper's ring of 8 on all of MNIST: configs/papers/dynaweight-mnist.yaml beside
# static weights. Measure: test accuracy on all 10,000 images at round 60; for "faster", at round 20.
servers: 8
rounds: 60
topology: {name: ring}
data: {name: mnist}
partition: {name: class-skew, classes: 3, balanced_every: 4, cover_classes: true}
model: {name: lenet, init: independent}
train:
  optimizer: adam
  learning_rate: 1e-4
  batch_size: 16
  local_epochs: 1
  schedule: {name: step, every: 20, factor: 0.5}
eval: {every: 10}
sweep:
  seed: [1, 2, 3]
  algorithm.name: [dynaweight, simple]
  baseline: simple
