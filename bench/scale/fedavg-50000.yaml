servers: 50000
rounds: 20
algorithm: {name: fedavg, fraction: 0.002}
data: mnist
model: cnn
eval: {every: 10}
