# yaml-language-server: $schema=schema.json
#
# Every method on the experiment of ring.yaml, with the small cnn, over five seeds.
# Within a seed all get the same shards and first weights, and each trains on every
# shard once a round, so samples_trained is equal. None has its own tuning.
servers: 8
rounds: 20
topology: {name: ring}
data: {name: mnist-mini}
partition:
  name: class-skew
  classes: 3
  samples_per_class: 160
  balanced_every: 4
  balanced_samples_per_class: 48
model: {name: cnn}
train: {optimizer: adam, learning_rate: 1e-3, batch_size: 16, local_epochs: 1}
eval: {every: 2, target: 0.8}
sweep:
  cases:
    dynaweight: {algorithm: dynaweight}
    simple: {algorithm: simple}
    metropolis: {algorithm: metropolis} # on a ring, its weights are simple's
    fedavg: {algorithm: {name: fedavg, weighting: samples}}
    # Two group rounds make each of these rounds two passes, so it has half as many.
    hfl: {algorithm: {name: hfl, group_rounds: 2}, rounds: 10, eval.every: 1}
    # Half of the servers train in a round, so it has twice as many.
    afl: {algorithm: {name: afl, fraction: 0.5}, rounds: 40, eval.every: 4}
    cfl: {algorithm: cfl}
    centralized: {algorithm: centralized}
  seed: [1, 2, 3, 4, 5]
  baseline: simple
