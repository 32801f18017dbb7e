# yaml-language-server: $schema=../schema.json
#
# Every defence against every attack. Sixteen servers gossip by DynaWeight, each
# with seven neighbours, and two of them attack. docs/studies.md has the results.
servers: 16
rounds: 20
algorithm: {name: dynaweight, tolerate: 2}
topology: {name: exponential}
data: {name: mnist-mini}
partition:
  name: class-skew
  classes: 3
  samples_per_class: 80
  balanced_every: 4
  balanced_samples_per_class: 24
model: {name: cnn}
train: {optimizer: adam, learning_rate: 1e-3, batch_size: 16}
eval: {every: 10, samples: 1000}
adversary: {servers: [2, 9]}
sweep:
  algorithm.defense: [none, guard, median, trimmed-mean, krum]
  adversary.attack: [none, sign-flip, noise, nan, label-flip, inflate-centrality, slander, evade]
  seed: [1, 2, 3]
  baseline: {algorithm.defense: none}
