# yaml-language-server: $schema=../schema.json
#
# What guard does not stop, in the setting of defenses.yaml. docs/adversaries.md has the results.
servers: 16
rounds: 20
algorithm: {name: dynaweight, defense: guard}
topology: {name: exponential}
data: {name: mnist-mini}
partition:
  name: class-skew
  classes: 3
  samples_per_class: 80
  balanced_every: 4
  balanced_samples_per_class: 24
model: {name: cnn}
train: {optimizer: adam, learning_rate: 1e-3, batch_size: 16}
eval: {every: 20, samples: 1000}
adversary: {servers: [2, 9], attack: evade}
sweep:
  cases:
    no cap on claims: {algorithm.credit: 1000}
    short update: {adversary.strength: 1.3}
    six adversaries: {adversary.servers: [0, 2, 5, 9, 12, 14], adversary.strength: 1.3}
    half are adversaries: {adversary: {servers: [0, 1, 2, 5, 8, 9, 12, 14], attack: sign-flip}}
    ring, no attack, no guard: {topology: ring, adversary.attack: none, algorithm.defense: none}
    ring, no attack: {topology: ring, adversary.attack: none}
    ring, loss, no attack, no guard: {topology: ring, network.loss: 0.1, adversary.attack: none, algorithm.defense: none}
    ring, loss, no attack: {topology: ring, network.loss: 0.1, adversary.attack: none}
    ring: {topology: ring}
    ring, server 3 surrounded: {topology: ring, adversary: {servers: [2, 4], attack: sign-flip}}
  seed: [1, 2, 3]
