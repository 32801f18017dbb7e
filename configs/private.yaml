# yaml-language-server: $schema=schema.json
#
# What privacy for samples costs. Each run finds the least noise that meets its ε by the last round.
algorithm: fedavg
servers: 4
rounds: 12
data: {name: mnist-mini}
model: {name: cnn}
train: {optimizer: sgd, learning_rate: 0.25, batch_size: 64}
privacy: {unit: sample, clip: 1.5, delta: 1e-5}
eval: {every: 2}
sweep:
  privacy.epsilon: [1, 3, 10]
