rounds: 2
servers: 3
model: {name: mlp, hidden: [8]}
algorithm: {name: centralized}
data: {name: images, path: t, site: folder}
