"""Starling's built-in models as PyTorch modules, with the tensor names of model.safetensors.

Each takes the shape of one sample as (channels, height, width); a table's row is (features, 1, 1).
"""
import torch.nn as nn
import torch.nn.functional as F


class LeNet(nn.Module):
    def __init__(self, shape, classes):
        super().__init__()
        height, width = (((side - 2) // 2 - 2) // 2 for side in shape[1:])
        self.conv1 = nn.Conv2d(shape[0], 32, 3)
        self.conv2 = nn.Conv2d(32, 64, 3)
        self.fc1 = nn.Linear(64 * height * width, 128)
        self.fc2 = nn.Linear(128, classes)

    def forward(self, x):
        x = F.max_pool2d(F.relu(self.conv1(x)), 2)
        x = F.max_pool2d(F.relu(self.conv2(x)), 2)
        return self.fc2(F.relu(self.fc1(x.flatten(1))))


class CNN(nn.Module):
    def __init__(self, shape, classes):
        super().__init__()
        self.conv1 = nn.Conv2d(shape[0], 16, 3, padding=1)
        self.conv2 = nn.Conv2d(16, 12, 3, padding=1)
        self.conv3 = nn.Conv2d(12, 10, 3, padding=1)
        self.fc = nn.Linear(10 * (shape[1] // 4) * (shape[2] // 4), classes)

    def forward(self, x):
        x = F.max_pool2d(F.relu(self.conv1(x)), 2)
        x = F.max_pool2d(F.relu(self.conv2(x)), 2)
        return self.fc(F.relu(self.conv3(x)).flatten(1))


class MLP(nn.Module):
    def __init__(self, shape, classes, hidden):
        super().__init__()
        widths = [shape[0] * shape[1] * shape[2], *hidden, classes]
        for i in range(1, len(widths)):
            self.add_module(f"fc{i}", nn.Linear(widths[i - 1], widths[i]))

    def forward(self, x):
        *hidden, last = self.children()
        x = x.flatten(1)
        for layer in hidden:
            x = F.relu(layer(x))
        return last(x)


class Block(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.side = (outputs - inputs) // 2
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride=2 if self.side else 1, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)

    def forward(self, x):
        shortcut = F.pad(x[:, :, ::2, ::2], (0, 0, 0, 0, self.side, self.side)) if self.side else x
        return F.relu(self.bn2(self.conv2(F.relu(self.bn1(self.conv1(x))))) + shortcut)


class ResNet(nn.Module):
    def __init__(self, shape, classes, depth):
        super().__init__()

        def stage(inputs, width):
            return nn.Sequential(*(Block(width if i else inputs, width) for i in range(depth // 6)))

        self.conv1 = nn.Conv2d(shape[0], 16, 3, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(16)
        self.layer1, self.layer2, self.layer3 = stage(16, 16), stage(16, 32), stage(32, 64)
        self.fc = nn.Linear(64, classes)

    def forward(self, x):
        x = F.relu(self.bn1(self.conv1(x)))
        return self.fc(self.layer3(self.layer2(self.layer1(x))).mean((2, 3)))


def build(name, shape, classes, hidden=(128,)):
    """The module for a config's model.name and model.hidden."""
    return {
        "lenet": lambda: LeNet(shape, classes),
        "cnn": lambda: CNN(shape, classes),
        "mlp": lambda: MLP(shape, classes, hidden),
        "resnet20": lambda: ResNet(shape, classes, 20),
        "resnet56": lambda: ResNet(shape, classes, 56),
    }[name]()
