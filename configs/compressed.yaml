# yaml-language-server: $schema=schema.json
#
# FedAvg with compressed uploads on a slow link. Compare the curves against bytes and virtual time.
# The model still comes down whole, so the traffic can fall by half at most.
algorithm: fedavg
servers: 8
rounds: 15
data: {name: mnist-mini}
model: {name: cnn}
train: {optimizer: sgd, learning_rate: 0.05, batch_size: 16}
network: mobile
compression: {fraction: 0.05, bits: 8}
eval: {target: 0.9}
sweep:
  compression.name: [none, top-k, random-k, qsgd, sign]
