# Needs --set data.path=DIR, or fetches CIFAR-10.
servers: 32
rounds: 2
algorithm: {name: dynaweight, consensus_steps: 2, loss_samples: 4}
topology: exponential
data: cifar10
partition: {name: class-skew, classes: 3, samples_per_class: 6}
model: resnet56
eval: {every: 2, servers: 2, samples: 100}
