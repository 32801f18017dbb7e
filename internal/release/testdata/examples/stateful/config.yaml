rounds: 10
algorithm: {name: smoothed, options: {memory: 0.8}}
partition: {name: class-skew, samples_per_class: 80, balanced_every: 4, balanced_samples_per_class: 24}
model: cnn
eval: {every: 5, samples: 500}
