"""Starling's built-in models as PyTorch modules, with the tensor names of model.safetensors.

Each takes the shape of one sample as (channels, height, width); a table's row is (features, 1, 1),
and a sequence of ids is (length, 1, 1).
"""
from collections.abc import Callable, Sequence

import torch
import torch.nn as nn
import torch.nn.functional as F

Norm = Callable[[int], nn.Module]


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


class Linear(nn.Module):
    def __init__(self, shape: Sequence[int], classes: int) -> None:
        super().__init__()
        self.fc = nn.Linear(shape[0] * shape[1] * shape[2], classes)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.fc(x.flatten(1))


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, norm: Norm, projects: bool) -> None:
        super().__init__()
        self.side = (outputs - inputs) // 2
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride=2 if self.side else 1, padding=1, bias=False)
        self.bn1 = norm(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, padding=1, bias=False)
        self.bn2 = norm(outputs)
        self.downsample = nn.Sequential(nn.Conv2d(inputs, outputs, 1, 2, bias=False), norm(outputs)) if self.side and projects else None

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = self.bn2(self.conv2(F.relu(self.bn1(self.conv1(x)))))
        if self.downsample is not None:
            x = self.downsample(x)
        elif self.side:
            x = F.pad(x[:, :, ::2, ::2], (0, 0, 0, 0, self.side, self.side))
        return F.relu(y + x)


class ResNet(nn.Module):
    def __init__(self, shape: Sequence[int], classes: int, depth: int, norm: Norm) -> None:
        super().__init__()
        widths, blocks = ([64, 128, 256, 512], 2) if depth == 18 else ([16, 32, 64], depth // 6)
        self.large = depth == 18 and max(shape[1:]) > 64
        kernel, stride = (7, 2) if self.large else (3, 1)
        self.conv1 = nn.Conv2d(shape[0], widths[0], kernel, stride, kernel // 2, bias=False)
        self.bn1 = norm(widths[0])
        for stage, (inputs, width) in enumerate(zip(widths[:1] + widths, widths), 1):
            self.add_module(f"layer{stage}", nn.Sequential(*(Block(width if i else inputs, width, norm, depth == 18) for i in range(blocks))))
        self.fc = nn.Linear(widths[-1], classes)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = F.relu(self.bn1(self.conv1(x)))
        if self.large:
            x = F.max_pool2d(x, 3, 2, 1)
        for stage in list(self.children())[2:-1]:
            x = stage(x)
        return self.fc(x.mean((2, 3)))


def steps_of(shape: Sequence[int]) -> tuple[int, int]:
    """A sample's steps and features: a row has a step for each value, and an image one for each row."""
    return (shape[0], 1) if shape[1] * shape[2] == 1 else (shape[1], shape[2] * shape[0])


def as_sequence(x: torch.Tensor, steps: int) -> torch.Tensor:
    if x.is_floating_point():
        return (x.permute(0, 2, 3, 1) if x.dim() == 4 else x).reshape(x.size(0), steps, -1)
    return x.flatten(1)


class LSTM(nn.Module):
    def __init__(self, shape: Sequence[int], classes: int, vocabulary: int, each_step: bool, embedding: int, width: int, layers: int) -> None:
        super().__init__()
        (self.steps, features), self.each_step = steps_of(shape), each_step
        self.embed = nn.Embedding(vocabulary, embedding) if vocabulary else nn.Identity()
        self.lstm = nn.LSTM(embedding if vocabulary else features, width, layers, batch_first=True)
        self.fc = nn.Linear(width, classes)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.lstm(self.embed(as_sequence(x, self.steps)))[0]
        return self.fc(x if self.each_step else x[:, -1])


def encoder_layer(width: int, heads: int) -> nn.Module:
    layer = nn.TransformerEncoderLayer(width, heads, 4 * width, 0, batch_first=True, norm_first=True)
    for name in ("norm1", "self_attn", "norm2", "linear1", "linear2"):  # Starling lists them in the order of use
        part = getattr(layer, name)
        delattr(layer, name)
        setattr(layer, name, part)
    return layer


class Transformer(nn.Module):
    def __init__(self, shape: Sequence[int], classes: int, vocabulary: int, each_step: bool, width: int, layers: int, heads: int) -> None:
        super().__init__()
        (self.steps, features), self.each_step = steps_of(shape), each_step
        self.embed = nn.Embedding(vocabulary, width) if vocabulary else nn.Linear(features, width)
        self.place = nn.Embedding(self.steps, width)
        self.layers = nn.ModuleList(encoder_layer(width, heads) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        self.fc = nn.Linear(width, classes)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.embed(as_sequence(x, self.steps)) + self.place.weight
        mask = nn.Transformer.generate_square_subsequent_mask(self.steps, dtype=x.dtype)
        for layer in self.layers:
            x = layer(x, mask, is_causal=True)
        return self.fc(self.norm(x if self.each_step else x[:, -1]))


def build(
    name: str, shape: Sequence[int], classes: int, hidden: Sequence[int] = (128,), *, norm: str = "batch", groups: int = 2,
    vocabulary: int = 0, each_step: bool = False, embedding: int = 8, width: int = 0, layers: int = 2, heads: int = 4,
) -> nn.Module:
    """The module for a config's model section. Give a vocabulary for ids, and each_step if every one has a next token."""
    if name.startswith("resnet"):
        return ResNet(shape, classes, int(name[6:]), nn.BatchNorm2d if norm == "batch" else lambda channels: nn.GroupNorm(groups, channels))
    builders: dict[str, Callable[[], nn.Module]] = {
        "lenet": lambda: LeNet(shape, classes),
        "cnn": lambda: CNN(shape, classes),
        "linear": lambda: Linear(shape, classes),
        "mlp": lambda: MLP(shape, classes, hidden),
        "lstm": lambda: LSTM(shape, classes, vocabulary, each_step, embedding, width or 256, layers),
        "transformer": lambda: Transformer(shape, classes, vocabulary, each_step, width or 128, layers, heads),
    }
    return builders[name]()
