# yaml-language-server: $schema=schema.json
#
# FedAvg and the standard baselines with a coordinator, on skewed shards, over three seeds.
# Within a seed all get the same shards, first weights and servers in each round.
# Every method has its defaults and the same local rate. None is tuned, so this shows
# how to compare them, and is no ranking.
servers: 16
rounds: 40
algorithm: {fraction: 0.5}
data: {name: mnist-mini}
partition: {name: dirichlet, alpha: 0.1}
model: {name: cnn}
train: {optimizer: sgd, learning_rate: 0.02, batch_size: 16}
eval: {every: 2, target: 0.8}
sweep:
  algorithm.name: [fedavg, fedprox, fedavgm, fedadam, fedyogi, fedadagrad, fednova, scaffold, feddyn]
  seed: [1, 2, 3]
  baseline: fedavg
