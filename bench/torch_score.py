#!/usr/bin/env python3
"""Loads a run's model.safetensors into PyTorch and scores it on a whole test set, of IDX or CIFAR files.

Prints one JSON line. Its accuracy is the saved_model_accuracy of the run's summary.json,
unless eval.samples held the run to part of the test set.
Needs torch, numpy and safetensors.
"""
import argparse
import gzip
import json
import re
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file

from torch_models import build


def read_idx(folder, name):
    path = folder / name
    raw = path.read_bytes() if path.exists() else gzip.decompress((folder / f"{name}.gz").read_bytes())
    return np.frombuffer(raw, np.uint8, offset=4 + 4 * raw[3]).reshape(np.frombuffer(raw, ">u4", raw[3], 4))


def read_cifar(paths, label_bytes):
    records = np.concatenate([np.fromfile(path, np.uint8) for path in paths]).reshape(-1, label_bytes + 3072)
    return records[:, label_bytes:].reshape(-1, 3, 32, 32), records[:, label_bytes - 1]


def read_split(folder, train):
    """Images as (samples, channels, height, width) from 0 to 1, and their labels."""
    if (folder / "test_batch.bin").exists():
        images, labels = read_cifar(sorted(folder.glob("data_batch_*.bin" if train else "test_batch.bin")), 1)
    elif (folder / "test.bin").exists():
        images, labels = read_cifar([folder / ("train.bin" if train else "test.bin")], 2)
    else:
        split = "train" if train else "t10k"
        images, labels = read_idx(folder, f"{split}-images-idx3-ubyte")[:, None], read_idx(folder, f"{split}-labels-idx1-ubyte")
    return torch.tensor(images).float().div(255), torch.tensor(labels).long()


def dense_widths(state):
    """The outputs of each dense layer, in order. The last are the classes."""
    biases = [name for name in state if re.fullmatch(r"fc\d*\.bias", name)]
    return [len(state[name]) for name in sorted(biases, key=lambda name: (len(name), name))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=["lenet", "cnn", "mlp", "resnet20", "resnet56"])
    parser.add_argument("weights", type=Path, help="a model.safetensors")
    parser.add_argument("data", type=Path, help="a folder of MNIST's IDX files or of CIFAR's binary files")
    parser.add_argument("--normalize", action="store_true", help="for a run with data.normalize")
    args = parser.parse_args()

    x, y = read_split(args.data, train=False)
    if args.normalize:
        deviation, mean = torch.std_mean(read_split(args.data, train=True)[0], (0, 2, 3), correction=0, keepdim=True)
        x = (x - mean) / deviation
    state = load_file(args.weights)
    *hidden, classes = dense_widths(state)
    model = build(args.model, x.shape[1:], classes, hidden)
    model.load_state_dict(state)
    model.eval()
    with torch.inference_mode():
        logits = torch.cat([model(batch) for batch in x.split(64)])
    accuracy = (logits.argmax(1) == y).sum().item() / len(y)
    print(json.dumps({"samples": len(y), "accuracy": accuracy, "loss": F.cross_entropy(logits, y).item()}))


if __name__ == "__main__":
    main()
