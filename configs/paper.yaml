# yaml-language-server: $schema=schema.json
#
# From one config to a paper's table and figure: six methods on two partitions, each at its own best rates.
# The folder's paper/example.tex sets them in two columns.
servers: 20
rounds: 20
algorithm: {fraction: 0.5}
data: {name: mnist-mini, validation: 0.1}
model: {name: mlp, hidden: [32]}
train: {optimizer: sgd, batch_size: 32}
eval: {every: 2}
sweep:
  partition: [iid, {name: dirichlet, alpha: 0.1}]
  cases: # a list is that method's own grid
    fedavg: {algorithm.name: fedavg}
    fedprox: {algorithm.name: fedprox, algorithm.mu: [0.001, 0.01, 0.1]}
    fedavgm: {algorithm.name: fedavgm, train.learning_rate: [0.01, 0.03, 0.1, 0.3, 1]}
    fedadam: {algorithm.name: fedadam, algorithm.server_rate: [0.01, 0.03, 0.1]}
    scaffold: {algorithm.name: scaffold}
    feddyn: {algorithm.name: feddyn, algorithm.alpha: [0.01, 0.1, 1]}
  train.learning_rate: [0.03, 0.1, 0.3, 1]
  tune: [train.learning_rate, algorithm.mu, algorithm.server_rate, algorithm.alpha]
  seed: [1, 2, 3, 4, 5]
  tune_seeds: 1
  baseline: fedavg
report:
  names:
    fedavg: FedAvg
    fedprox: FedProx
    fedavgm: FedAvgM
    fedadam: FedAdam
    scaffold: SCAFFOLD
    feddyn: FedDyn
    iid: IID
    dirichlet: Dirichlet (α = 0.1)
  correction: holm
