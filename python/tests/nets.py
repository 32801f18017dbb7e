import torch
from torch import nn

TINY = {"algorithm": "fedavg", "servers": 2, "rounds": 2}


class Net(nn.Module):
    """A module of the given layers, whose forward is forward(self, x)."""

    def __init__(self, forward, **layers):
        super().__init__()
        self.function = forward
        for name, layer in layers.items():
            setattr(self, name, layer)

    def forward(self, x):
        return self.function(self, x)


def cnn(channels, side):
    return nn.Sequential(
        nn.Conv2d(channels, 4, 3, padding=1),
        nn.BatchNorm2d(4),
        nn.ReLU(),
        nn.Dropout2d(0.2),
        nn.Flatten(),
        nn.Linear(4 * side * side, 3),
    )


def rows(count=24):
    return torch.randn(count, 4), torch.arange(count) % 3
