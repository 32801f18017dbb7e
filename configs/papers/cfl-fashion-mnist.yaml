# yaml-language-server: $schema=../schema.json
#
# Continual federated learning on Fashion-MNIST, from the second paper (see docs/reproduction.md).
# "ours" marks each value that the paper does not give. The three presets for this data
# each make 24 passes over it, so their samples_trained is equal.
servers: 10 # ours
rounds: 24 # ours; a round is one pass
algorithm:
  name: cfl
  order: shuffled # ours
  merge_rate: 1 # ours
data: {name: fashion-mnist}
partition: {name: iid}
model: {name: cnn} # its padding and its one dense layer are ours
train: # all ours
  optimizer: adam
  learning_rate: 2e-3
  batch_size: 32
  local_epochs: 1
eval:
  every: 2 # ours: every second pass
  target: 0.88 # the paper's best accuracy
