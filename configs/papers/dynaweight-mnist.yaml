# yaml-language-server: $schema=../schema.json
#
# DynaWeight on MNIST with 8 servers, from the first paper (see docs/reproduction.md).
# The paper also has 16 servers, and the line and chordal graphs.
# "ours" marks each value that the paper does not give.
servers: 8
rounds: 60 # ours
algorithm: {name: dynaweight, consensus_steps: 1}
topology: {name: ring}
data: {name: mnist} # ours: no normalisation or augmentation
partition: # ours: all samples are dealt, and a balanced server gets an average share
  name: class-skew
  classes: 3
  balanced_every: 4
  cover_classes: true # ours
model: {name: lenet, init: independent} # ours: lenet has no padding
train:
  optimizer: adam
  learning_rate: 1e-4
  batch_size: 16
  local_epochs: 1
  schedule: {name: step, every: 20, factor: 0.5}
eval: {every: 10} # ours
