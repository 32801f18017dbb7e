rounds: 10
algorithm: fedavg
data: quadrants
model: {name: mlp, hidden: [16]}
train: {optimizer: signum, optimizer_options: {beta: 0.8}, loss: smoothed, learning_rate: 0.01}
adversary: {servers: [0, 1], attack: free-ride}
