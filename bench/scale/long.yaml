# Memory should be flat: compare with --set rounds=200.
servers: 8
rounds: 2000
algorithm: dynaweight
data: mnist-mini
partition: {name: class-skew, classes: 2, samples_per_class: 4}
model: cnn
eval: {every: 20, samples: 100}
