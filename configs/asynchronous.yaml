# yaml-language-server: $schema=schema.json
#
# A quarter of the servers are five times slower. The methods that wait go at their pace.
# Rounds mean different things here, so compare the curves against virtual time.
servers: 16
data: {name: mnist-mini}
model: {name: cnn}
train: {optimizer: sgd, learning_rate: 0.05, batch_size: 16}
network:
  latency: 50ms
  compute: {samples_per_second: 250, spread: 0.2, stragglers: 0.25}
eval: {every: 4, target: 0.85}
sweep:
  cases:
    fedavg: {algorithm: fedavg, rounds: 12}
    fedbuff: {algorithm: {name: fedbuff, buffer: 8}, rounds: 48}
    d-psgd: {algorithm: d-psgd, rounds: 12}
    async-gossip: {algorithm: {name: async-gossip, period: 4s}, rounds: 24}
