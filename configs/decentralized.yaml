# yaml-language-server: $schema=schema.json
#
# DynaWeight and its competitors on a ring of skewed shards. None is tuned and there
# is one seed, so this is no ranking: add seeds and learning rates to make it one.
servers: 8
rounds: 30
topology: ring
data: {name: mnist-mini}
partition: {name: dirichlet, alpha: 0.3}
model: {name: cnn}
# The corrected methods read gradients from how far a server moved, so they need plain SGD.
train: {optimizer: sgd, learning_rate: 0.02, batch_size: 16, local_steps: 8}
eval: {every: 5}
sweep:
  cases:
    d-psgd: {algorithm: d-psgd}
    dynaweight: {algorithm: {name: dynaweight, loss_samples: 64}}
    gradient-tracking: {algorithm: gradient-tracking}
    exact-diffusion: {algorithm: exact-diffusion}
    qg-momentum: {algorithm: qg-momentum}
    choco: {algorithm: choco, compression: top-k}
    push-sum: {algorithm: push-sum, topology: one-peer-exponential}
    epidemic: {algorithm: {name: epidemic, peers: 2}}
