# yaml-language-server: $schema=../schema.json
#
# The second paper's tables on Fashion-MNIST: the three presets configs/papers/*-fashion-mnist.yaml,
# over three seeds. Measure: test accuracy after 24 passes over the data.
servers: 10
data: {name: fashion-mnist}
partition: {name: iid}
model: {name: cnn}
train: {optimizer: adam, learning_rate: 2e-3, batch_size: 32, local_epochs: 1}
eval: {target: 0.88}
sweep:
  cases:
    hfl: {algorithm: {name: hfl, groups: 2, group_rounds: 2}, rounds: 12, eval.every: 1}
    afl: {algorithm: {name: afl, fraction: 0.5}, rounds: 48, eval.every: 4}
    cfl: {algorithm: {name: cfl, order: shuffled, merge_rate: 1}, rounds: 24, eval.every: 2}
  seed: [1, 2, 3]
  baseline: hfl
