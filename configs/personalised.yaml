# yaml-language-server: $schema=schema.json
#
# A model for each server. Read local_accuracy, which is each server's on data like its own:
# test_accuracy is on all classes, most of which a server never saw.
servers: 10
rounds: 15
data: {name: mnist-mini}
partition: {name: dirichlet, alpha: 0.1}
model: {name: cnn}
train: {optimizer: sgd, learning_rate: 0.03, batch_size: 16}
eval: {every: 5, local: 0.2}
output: {models: all}
sweep:
  algorithm.name: [fedavg, local, fedper, ditto]
