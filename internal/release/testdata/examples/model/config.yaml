rounds: 3
algorithm: fedavg
model: {name: gated, options: {width: 64}}
