"""Turns arrays and data sets into the .npz file that sim reads."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch.utils.data import DataLoader, Dataset, IterableDataset

from ._sim import InputError

Array = NDArray[Any]
Samples = tuple[Any, Any] | tuple[Any, Any, Any] | Dataset[Any] | Sequence[Any]
Data = Samples | Mapping[str, Any]

_COLUMNS = ("x", "y", "site")
_SPLITS = {"train": "train", "test": "test", "validation": "val", "val": "val"}
_FORMS = 'give (x, y), (x, y, site), a Dataset of either, or {"train": ..., "test": ..., "validation": ...}'


def arrays(data: Data) -> dict[str, Array]:
    """Names the arrays as Keras does: x_train, y_train, x_test and so on."""
    named: dict[str, Any] = {}
    for key, value in (data if isinstance(data, Mapping) else {"train": data}).items():
        column, _, split = str(key).lower().partition("_")
        if key in _SPLITS:
            named |= {f"{name}_{_SPLITS[key]}": part for name, part in zip(_COLUMNS, _columns(value), strict=False)}
        elif column in _COLUMNS and (split or "train") in _SPLITS:
            named[f"{column}_{_SPLITS[split or 'train']}"] = value
        else:
            raise InputError(f"data: unknown key {key!r}; {_FORMS}")
    if "x_train" not in named:
        raise InputError(f"data: has no training samples; {_FORMS}")
    return {name: _column(name, values) for name, values in named.items()}


def to_numpy(values: Any) -> Array:
    if isinstance(values, torch.Tensor):
        return (values.float() if values.dtype == torch.bfloat16 else values).numpy(force=True)
    if isinstance(values, list | tuple):
        return np.stack([to_numpy(value) for value in values])
    return np.asarray(values)


def _columns(samples: Any) -> Sequence[Any]:
    if isinstance(samples, DataLoader):
        raise InputError("data: give the DataLoader's .dataset; the config's train.batch_size makes the batches")
    if isinstance(samples, str | os.PathLike):
        raise InputError("data: takes samples; a file or a published set is the config's data.name and data.path")
    if isinstance(samples, tuple):
        if len(samples) not in (2, 3) or any(isinstance(part, Dataset | tuple) for part in samples):
            raise InputError(f"data: a tuple holds two or three arrays; {_FORMS}")
        return samples
    if isinstance(samples, pd.DataFrame) or not (isinstance(samples, IterableDataset) or hasattr(samples, "__len__")):
        raise InputError(f"data: cannot read a {type(samples).__name__}; {_FORMS}")
    items = samples if isinstance(samples, IterableDataset) else (samples[i] for i in range(len(samples)))
    rows: list[list[Array]] = []
    for item in items:
        if not isinstance(item, tuple | list) or len(item) not in (2, 3) or (rows and len(item) != len(rows[0])):
            raise InputError(f"data: item {len(rows)} is {item!r:.60}; {_FORMS}")
        try:
            rows.append([to_numpy(part).copy() for part in item])  # a data set may fill one buffer again and again
        except (TypeError, ValueError) as error:
            raise InputError(f"data: each part of item {len(rows)} must be one array: {error}") from error
    return [list(column) for column in zip(*rows, strict=True)]


def _column(name: str, values: Any) -> Array:
    try:
        array = to_numpy(values)
        if array.dtype == object:  # as from pandas
            if pd.isna(array).any():
                raise ValueError("some are missing")
            array = array.astype(str if name.startswith("site") else np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"data: {name} must be values of one shape and type: {error}") from error
    if array.ndim == 0 or array.size == 0:
        raise InputError(f"data: {name} has the shape {array.shape}, and needs an entry for each sample")
    return array[:, None] if array.ndim == 1 and name.startswith("x") else array
