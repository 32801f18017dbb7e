# The new rule against the simple one, on shards of unequal size.
rounds: 5
partition: {name: dirichlet, alpha: 0.5}
model: cnn
eval: {every: 5, samples: 500}
sweep:
  algorithm.name: [by-samples, simple]
  seed: [1, 2, 3]
  baseline: simple
