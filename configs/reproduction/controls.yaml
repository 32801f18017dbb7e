# yaml-language-server: $schema=../schema.json
#
# The ring of 8 of grid.yaml, changing one thing at a time.
# Measure: test accuracy on 1,000 images at round 60; the weights and consensus error by round.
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
  cases:
    as in the grid: {eval.every: 1} # the consensus error is measured in tested rounds
    IID data: # every server is a balanced one, so the total is still 6,000
      partition.balanced_every: 1
      partition.balanced_samples_per_class: 75
    shared first weights: {model.init: shared}
    shuffled servers: {partition.shuffle_servers: true}
  algorithm.name: [dynaweight, simple]
  seed: [1, 2, 3]
  baseline: simple
