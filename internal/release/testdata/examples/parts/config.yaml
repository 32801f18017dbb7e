rounds: 3
algorithm: {name: simple, defense: midrange}
topology: wheel
partition: halves
model: cnn
eval: {samples: 500}
