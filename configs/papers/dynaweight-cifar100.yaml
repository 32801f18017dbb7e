# yaml-language-server: $schema=../schema.json
#
# DynaWeight on CIFAR-100, from the first paper (see docs/reproduction.md).
# The paper has this one graph and size.
# "ours" marks each value that the paper does not give.
servers: 32
rounds: 120 # ours
algorithm: {name: dynaweight, consensus_steps: 2}
topology: {name: exponential}
data: {name: cifar100} # ours: no normalisation or augmentation
partition: # ours: all samples are dealt, and a balanced server gets an average share
  name: class-skew
  classes: [10, 15]
  balanced_every: 4
  cover_classes: true # ours
model: {name: resnet56, init: independent}
train:
  optimizer: adam
  learning_rate: 1e-4
  batch_size: 16
  local_epochs: 1
  schedule: {name: linear, final: 0} # the final rate is ours
eval: {every: 10} # ours
