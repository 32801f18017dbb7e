# yaml-language-server: $schema=../schema.json
#
# Which algorithm reaches a target first, in virtual time, on each network profile?
# All train on the same count of samples. docs/studies.md has the results.
servers: 8
rounds: 30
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
eval: {every: 1, samples: 500, target: 0.6}
network:
  compute: {samples_per_second: 1000}
sweep:
  cases:
    dynaweight: {algorithm: dynaweight}
    simple: {algorithm: simple}
    fedavg: {algorithm: fedavg}
    hfl: {algorithm: {name: hfl, group_rounds: 2}, rounds: 15}
    afl: {algorithm: {name: afl, fraction: 0.5}, rounds: 60}
    cfl: {algorithm: cfl}
  network.profile: [datacenter, wan, mobile]
  seed: [1, 2, 3]
  baseline: fedavg
