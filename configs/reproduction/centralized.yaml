# yaml-language-server: $schema=../schema.json
#
# The rings of grid.yaml, each beside centralized training on the same samples and schedule.
# Measure: test accuracy on 1,000 images at the last round.
servers: 8
rounds: 60
topology: {name: ring}
data: {name: mnist}
partition: # 6,000 samples: 720 on a skewed server, 840 on a balanced one
  name: class-skew
  classes: 3
  samples_per_class: 240
  balanced_every: 4
  balanced_samples_per_class: 84
model: {name: lenet, init: independent}
train:
  optimizer: adam
  learning_rate: 1e-4
  batch_size: 16
  local_epochs: 1
  schedule: {name: step, every: 20, factor: 0.5}
eval: {every: 10, samples: 1000}
sweep:
  cases: # each has 6,000 samples in all
    N=8: {}
    N=16:
      servers: 16
      partition.samples_per_class: 120
      partition.balanced_samples_per_class: 42
    N=32:
      servers: 32
      partition.samples_per_class: 60
      partition.balanced_samples_per_class: 21
      rounds: 120
      algorithm.consensus_steps: 2
      train.schedule: {name: hold-exponential, hold: 100, final: 1e-6}
  seed: [1, 2, 3]
  algorithm.name: [dynaweight, centralized]
  baseline: centralized
