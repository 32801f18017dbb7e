"""Writes the results of d-psgd, epidemic, fedbn and given: PYTHONPATH=bench python testdata/oracle/own-models.py"""

import copy
import json
from pathlib import Path

import numpy as np
import onnx
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch_models import build
from torch_score import read_split

HERE = Path(__file__).parent
Round = dict[str, float | list[list[float]]]

# Whom each server hears in each round. These are Starling's draws under seed 1, so the draw itself is not checked here.
EPIDEMIC_SENDERS = [
    [[2], [0, 3], [1, 3], [0, 1, 2]],
    [[1, 3], [2], [0, 1, 3], [0, 2]],
    [[1, 3], [0, 2, 3], [0], [1, 2]],
]

images, labels = read_split(HERE / "data", train=True)
test_images, test_labels = read_split(HERE / "data", train=False)
shards = [torch.tensor(shard) for shard in json.loads((HERE / "partition.json").read_text())]
servers = range(len(shards))


def train(model: nn.Module, server: int, rate: float, epochs: int, batch_size: int) -> None:
    optimizer = torch.optim.SGD(model.train().parameters(), rate)
    for batch in epochs * shards[server].split(batch_size):
        optimizer.zero_grad()
        cross_entropy(model(images[batch].double()), labels[batch]).backward()
        optimizer.step()


def mean_test_loss(models: list[nn.Module]) -> float:
    return sum(cross_entropy(model.eval()(test_images.double()), test_labels).item() for model in models) / len(models)


def gossip(matrices: list[Tensor], steps: int = 1, absent: tuple[int, int] | None = None) -> list[Round]:
    """Mixes by one matrix a round. absent is a round, from 1, and the server that misses it."""
    first = build("cnn", (1, 28, 28), 10).double()
    first.load_state_dict(load_file(HERE / "first.safetensors"))
    models = [copy.deepcopy(first) for _ in servers]
    rounds: list[Round] = []
    for number, matrix in enumerate(matrices, 1):
        present = [i for i in servers if (number, i) != absent]
        weights = matrix[present][:, present]
        weights += torch.diag(1 - weights.sum(1))
        for i in present:
            train(models[i], i, rate=0.05, epochs=3, batch_size=256)
        trained = torch.stack([parameters_to_vector(models[i].parameters()).detach() for i in present])
        for i, mixed in zip(present, weights.matrix_power(steps) @ trained, strict=True):
            vector_to_parameters(mixed.clone(), models[i].parameters())
        rounds.append({"test_loss": mean_test_loss([models[i] for i in present])})
        if len(present) == len(shards):
            rounds[-1]["weights"] = weights.tolist()
    return rounds


def metropolis() -> Tensor:
    """Leaves the diagonal to gossip."""
    edges = np.loadtxt(HERE / "graph.edgelist", int)
    degrees, matrix = np.bincount(edges.ravel()), np.zeros((len(shards), len(shards)))
    for a, b in edges:
        matrix[a, b] = matrix[b, a] = 1 / (1 + max(degrees[a], degrees[b]))
    return torch.tensor(matrix)


def plain_means(senders: list[list[int]]) -> Tensor:
    heard = torch.tensor([[j == i or j in senders[i] for j in servers] for i in servers]).double()
    return heard / heard.sum(1, keepdim=True)


class Residual(nn.Module):
    """The network in onnx-residual.onnx, with its weights."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(1, 8, 7, 2, 3, bias=False), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(3, 2, 1)
        )
        self.block = nn.Sequential(
            nn.Conv2d(8, 16, 3, 2, 1, bias=False),
            nn.BatchNorm2d(16),
            nn.ReLU(),
            nn.Conv2d(16, 16, 3, padding=1, bias=False),
            nn.BatchNorm2d(16),
        )
        self.skip = nn.Conv2d(8, 16, 1, 2)
        self.fc = nn.Linear(16, 10)
        stored = onnx.load(HERE / "onnx-residual.onnx").graph.initializer
        self.load_state_dict({tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in stored})

    def forward(self, x: Tensor) -> Tensor:
        x = self.stem(x)
        return self.fc((self.block(x) + self.skip(x)).relu().mean((2, 3)))


def fedbn(absent: tuple[int, int]) -> list[Round]:
    models: list[nn.Module] = [Residual().double() for _ in servers]
    shared = [
        name for name, _ in models[0].named_parameters() if not name.startswith(("stem.1.", "block.1.", "block.4."))
    ]
    rounds: list[Round] = []
    for number in range(1, 4):
        present = [i for i in servers if (number, i) != absent]
        for i in present:
            train(models[i], i, rate=0.15, epochs=2, batch_size=16)
        total = sum(len(shards[i]) for i in present)
        mean = {name: sum(models[i].state_dict()[name] * len(shards[i]) / total for i in present) for name in shared}
        for model in models:
            model.load_state_dict(mean, strict=False)
        rounds.append({"test_loss": mean_test_loss(models)})
    return rounds


def main() -> None:
    results = {
        "d-psgd": gossip(3 * [metropolis()]),
        "epidemic": gossip([plain_means(senders) for senders in EPIDEMIC_SENDERS]),
        "fedbn": fedbn(absent=(2, 1)),
        "given": gossip(3 * [torch.tensor(np.loadtxt(HERE / "given.txt"))], steps=2, absent=(2, 3)),
    }
    for name, rounds in results.items():
        (HERE / f"{name}.expected.json").write_text("[\n" + ",\n".join(map(json.dumps, rounds)) + "\n]\n")


if __name__ == "__main__":
    main()
