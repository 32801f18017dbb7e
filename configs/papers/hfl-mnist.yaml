# yaml-language-server: $schema=../schema.json
#
# Hierarchical federated learning on MNIST, from the second paper (see docs/reproduction.md).
# "ours" marks each value that the paper does not give. The three presets for this data
# each make 12 passes over it, so their samples_trained is equal.
servers: 10 # ours
rounds: 6 # ours; a round is two passes
algorithm:
  name: hfl
  groups: 2 # ours
  group_rounds: 2 # ours
  weighting: samples # ours
data: {name: mnist}
partition: {name: iid}
model: {name: cnn} # its padding and its one dense layer are ours
train: # all ours
  optimizer: adam
  learning_rate: 2e-3
  batch_size: 32
  local_epochs: 1
eval:
  every: 1 # ours: every second pass
  target: 0.98 # the paper's best accuracy
