# yaml-language-server: $schema=../schema.json
#
# A check that resnet20 learns, on 3,600 of CIFAR-10's training images: under a minute of one core.
# It tests no claim of either paper. Measure: test accuracy at round 5, where chance is 0.1.
servers: 1
rounds: 5
algorithm: {name: centralized}
data: {name: cifar10, normalize: true}
partition: {name: class-skew, classes: 10, samples_per_class: 360}
model: {name: resnet20}
train: {optimizer: adam, learning_rate: 1e-3, batch_size: 16, schedule: {name: linear, final: 1e-4}}
eval: {samples: 1000}
