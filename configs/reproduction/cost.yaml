# yaml-language-server: $schema=../schema.json
#
# What DynaWeight's extra phase costs, on five rounds of the ring of 8 of grid.yaml.
# Run it with --one-at-a-time on an idle machine. Measure: build time, compute by phase and bytes.
servers: 8
rounds: 5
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
  seed: [1, 2, 3]
  algorithm.name: [dynaweight, simple]
  baseline: simple
