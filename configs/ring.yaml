# Eight servers on a ring learn MNIST by DynaWeight. Six of them see three
# digits each; servers 3 and 7 see a little of all ten.
seed: 1
servers: 8
rounds: 20
algorithm: {name: dynaweight, consensus_steps: 1}
topology: {name: ring}
data: {name: mnist-mini}
partition:
  name: class-skew
  classes: 3
  samples_per_class: 160
  balanced_every: 4
  balanced_samples_per_class: 48
model: {name: lenet, init: shared}
train: {optimizer: adam, learning_rate: 1e-3, batch_size: 16, local_epochs: 1}
eval: {every: 5, samples: 1000} # the last round is always evaluated; samples default to the whole test set
