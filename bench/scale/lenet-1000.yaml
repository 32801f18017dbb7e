servers: 1000
rounds: 4
algorithm: dynaweight
topology: ring
data: mnist-mini
model: lenet
eval: {every: 4, servers: 2, samples: 1000}
