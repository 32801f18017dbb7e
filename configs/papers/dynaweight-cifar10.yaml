# yaml-language-server: $schema=../schema.json
#
# DynaWeight on CIFAR-10, from the first paper (see docs/reproduction.md).
# The paper also has 16 and 32 servers, and the line and chordal graphs.
# "ours" marks each value that the paper does not give.
servers: 8
rounds: 120 # ours
algorithm: {name: dynaweight, consensus_steps: 2}
topology: {name: ring}
data: {name: cifar10} # ours: no normalisation or augmentation
partition: # ours: all samples are dealt, and a balanced server gets an average share
  name: class-skew
  classes: 3
  balanced_every: 4
  cover_classes: true # ours
model: {name: resnet20, init: independent}
train:
  optimizer: adam
  learning_rate: 1e-4
  batch_size: 16
  local_epochs: 1
  schedule: {name: hold-exponential, hold: 100, final: 1e-6}
eval: {every: 10} # ours
