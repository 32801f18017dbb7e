seed: 1
servers: 4
rounds: 3
data: {name: idx, path: data}
partition: {name: file, path: partition.json}
model: {name: onnx, path: onnx-residual.onnx}
algorithm: {name: fedbn}
train: {optimizer: sgd, learning_rate: 0.15, batch_size: 16, shuffle: false, local_epochs: 2}
network: {absences: [{server: 1, from: 2, until: 2}]}
