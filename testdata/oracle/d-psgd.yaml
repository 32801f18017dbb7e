seed: 1
servers: 4
rounds: 3
algorithm: {name: d-psgd}
data: {name: idx, path: data}
partition: {name: file, path: partition.json}
model: {name: cnn, weights: first.safetensors}
train: {optimizer: sgd, learning_rate: 0.05, local_epochs: 3, batch_size: 256}
eval: {every: 1}
topology: {name: file, path: graph.edgelist}
