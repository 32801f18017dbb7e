# yaml-language-server: $schema=../schema.json
#
# What do lost messages and absent servers cost each algorithm? Each is compared
# with itself on a network that does not fail. docs/studies.md has the results.
servers: 8
rounds: 20
topology: {name: ring}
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
network:
  profile: wan
  compute: {samples_per_second: 1000}
  churn: {return: 0.4}
sweep:
  algorithm.name: [dynaweight, simple, fedavg, hfl, afl, cfl]
  cases:
    no faults: {}
    loss 10%: {network.loss: 0.1}
    loss 30%: {network.loss: 0.3}
    away 20%: {network.churn.leave: 0.1} # in the long run, leave / (leave + return)
    away 50%: {network.churn.leave: 0.4}
  seed: [1, 2, 3]
  baseline: no faults
