# yaml-language-server: $schema=../schema.json
#
# Aggregated federated learning on Fashion-MNIST, from the second paper (see docs/reproduction.md).
# "ours" marks each value that the paper does not give. The three presets for this data
# each make 24 passes over it, so their samples_trained is equal.
servers: 10 # ours
rounds: 48 # ours; a round is half a pass
algorithm:
  name: afl
  fraction: 0.5 # ours
  weighting: samples # ours
data: {name: fashion-mnist}
partition: {name: iid}
model: {name: cnn} # its padding and its one dense layer are ours
train: # all ours
  optimizer: adam
  learning_rate: 2e-3
  batch_size: 32
  local_epochs: 1
eval:
  every: 4 # ours: every second pass
  target: 0.88 # the paper's best accuracy
