#!/usr/bin/env python3
"""Writes pytorch.json: what PyTorch gives, in float64, for a few steps of training each model.

Samples and first weights come from a formula that pytorch_test.go repeats, so only results are stored.
A tensor's change is stored as its length and its products with a few of the formula's vectors.
"""
import json
import math
import sys
from pathlib import Path

import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent.parent / "bench"))
from torch_models import build  # noqa: E402

SAMPLE_STREAM, PROBE_STREAMS, FIRST_TENSOR_STREAM = 1, (2, 3, 4), 10
OPTIONS = {"lstm": dict(width=6), "transformer": dict(width=6, heads=2), "resnet18": dict(norm="group")}


def noise(stream, count):
    """Values from -1 to 1 that float32 holds exactly: SplitMix64's mixing of stream and index."""
    z = (np.arange(count, dtype=np.uint64) + np.uint64(stream << 32)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return torch.from_numpy((z >> np.uint64(48)).astype(np.float64) / 32768 - 1)


class Layers(nn.Module):
    """The Builder's layers that no built-in model uses. Its twin is layersNetwork in pytorch_test.go."""

    def __init__(self, shape, classes):
        super().__init__()
        self.gain = nn.Parameter(torch.ones(classes))
        self.conv1 = nn.Conv2d(shape[0], 6, 5, stride=2, padding=2)
        self.group = nn.GroupNorm(3, 6)
        self.conv2 = nn.Conv2d(6, 5, 4, stride=2, padding=3)
        self.fc1 = nn.Linear(5 * 3 * 3, 9)
        self.batch = nn.BatchNorm1d(9)
        self.layer = nn.LayerNorm(9)
        self.fc2 = nn.Linear(9, classes)

    def forward(self, x):
        x = F.avg_pool2d(F.relu(self.group(self.conv1(x))), 2)
        x = torch.tanh(self.conv2(x)).flatten(1)
        if self.training:  # dropout at 0.25, where the test's random source keeps every value
            x = x / 0.75
        x = self.layer(self.batch(torch.sigmoid(self.fc1(x))))
        return self.fc2(x) * self.gain


def first_weights(model):
    """Sets each tensor to centre + spread * noise, and lists how."""
    tensors = []
    for name, value in model.state_dict().items():
        if name.endswith("num_batches_tracked"):
            continue
        if value.dim() > 1:
            centre, spread = 0, 2.0 ** round(math.log2(math.sqrt(3 / value[0].numel())))
        else:
            centre, spread = (0, 0.125) if name.endswith(("bias", "mean")) else (1, 0.25)
        value.copy_(centre + spread * noise(FIRST_TENSOR_STREAM + len(tensors), value.numel()).view(value.shape))
        tensors.append(dict(name=name, shape=list(value.shape), centre=centre, spread=spread))
    return tensors


def rounded(values):
    return [float(f"{value:.8g}") for value in values]


def case(name, network, shape, classes, samples, batch, epochs, rate, optimizer, momentum=0, decay=0):
    height, width, channels = shape
    x = noise(SAMPLE_STREAM, samples * math.prod(shape)).view(samples, *shape).permute(0, 3, 1, 2).contiguous()
    y = torch.arange(samples) * 7 % classes
    torch_shape = (channels, height, width)
    model = (Layers(torch_shape, classes) if network == "layers" else build(network, torch_shape, classes, [12, 7], **OPTIONS.get(network, {}))).double()
    tensors = first_weights(model)
    before = {name: value.clone() for name, value in model.state_dict().items()}
    if optimizer == "adam":
        stepper = torch.optim.Adam(model.parameters(), rate, weight_decay=decay)
    else:
        stepper = torch.optim.SGD(model.parameters(), rate, momentum, weight_decay=decay)

    loss_sum, correct = 0, 0
    for _ in range(epochs):
        for xs, ys in zip(x.split(batch), y.split(batch)):
            stepper.zero_grad()
            logits = model(xs)
            loss = F.cross_entropy(logits, ys)
            loss.backward()
            stepper.step()
            loss_sum += loss.item() * len(ys)
            correct += (logits.argmax(1) == ys).sum().item()
    for tensor in tensors:
        change = (model.state_dict()[tensor["name"]] - before[tensor["name"]]).flatten()
        tensor["length"] = rounded([change.norm().item()])[0]
        tensor["probes"] = rounded((change @ noise(stream, len(change))).item() for stream in PROBE_STREAMS)
    with torch.no_grad():
        logits = model.eval()(x)
    return dict(
        name=name, network=network, shape=dict(height=height, width=width, channels=channels), classes=classes,
        samples=samples, batch=batch, epochs=epochs, rate=rate,
        optimizer=dict(name=optimizer, momentum=momentum, weightDecay=decay),
        trained=dict(samples=samples * epochs, correct=correct, lossSum=loss_sum),
        evaluated=dict(samples=samples, correct=(logits.argmax(1) == y).sum().item(), lossSum=F.cross_entropy(logits, y, reduction="sum").item()),
        lastLogits=rounded(logits[-1].tolist()), tensors=tensors,
    )


CASES = [
    case("lenet adam", "lenet", (28, 28, 1), 10, 21, 8, 2, 1e-3, "adam"),
    case("lenet sgd", "lenet", (28, 28, 1), 10, 21, 8, 2, 0.02, "sgd", 0.9, 0.01),
    case("cnn on odd colour images", "cnn", (13, 18, 3), 4, 9, 4, 2, 0.05, "sgd"),
    case("resnet20", "resnet20", (14, 10, 3), 10, 11, 4, 1, 0.002, "sgd", 0.9, 5e-4),
    case("mlp on a table", "mlp", (1, 1, 11), 3, 19, 6, 3, 0.01, "adam", decay=0.05),
    case("mlp on colour images", "mlp", (4, 5, 3), 5, 13, 6, 2, 0.05, "sgd", 0.5, 0.01),
    case("other layers", "layers", (13, 9, 2), 4, 14, 5, 2, 0.01, "sgd"),
    case("linear", "linear", (3, 2, 2), 3, 7, 4, 2, 0.1, "sgd"),
    case("lstm on the rows of images", "lstm", (5, 3, 2), 4, 9, 4, 2, 0.3, "sgd", 0.5),
    case("transformer on a table", "transformer", (1, 1, 5), 4, 9, 4, 2, 0.05, "sgd"),
    case("resnet18 with group norm", "resnet18", (9, 6, 3), 3, 3, 3, 1, 0.002, "sgd"),
]
text = json.dumps(CASES).replace('{"name": "', '\n{"name": "').replace('"optimizer": \n', '"optimizer": ').replace(" \n", "\n")
(HERE / "pytorch.json").write_text(text + "\n")
