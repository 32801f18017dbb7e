# yaml-language-server: $schema=../schema.json
#
# DynaWeight on a ring of 16 with a tenth of MNIST, against static weights, FedAvg and
# centralized training. On a ring, metropolis is simple.
# Measure: test accuracy on 1,000 images at round 60; for "faster", at round 20.
servers: 16
rounds: 60
topology: {name: ring}
data: {name: mnist}
partition: # 6,000 samples: 360 on a skewed server, 420 on a balanced one
  name: class-skew
  classes: 3
  samples_per_class: 120
  balanced_every: 4
  balanced_samples_per_class: 42
model: {name: lenet, init: independent}
train:
  optimizer: adam
  learning_rate: 1e-4
  batch_size: 16
  local_epochs: 1
  schedule: {name: step, every: 20, factor: 0.5}
eval: {every: 10, samples: 1000}
sweep:
  algorithm.name: [dynaweight, simple, fedavg, centralized]
  seed: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
  baseline: simple
