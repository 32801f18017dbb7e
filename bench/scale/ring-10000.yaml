# 10,000 small servers. Compare with --set servers=1000, which keeps the shard size.
servers: 10000
rounds: 6
algorithm: dynaweight
topology: ring
data: mnist
partition: {name: class-skew, classes: 5, samples_per_class: 1}
model: cnn
eval: {every: 3, servers: 2, samples: 1000}
checkpoint: {every: 3}
