"""Starts and continues runs."""

import json
import os
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file

from ._data import Array, Data, arrays
from ._export import export_on
from ._result import Result
from ._sim import EVERYTHING, NOTES, InputError, StrPath, call

SOURCES = "sources"
MODEL_SOURCE = Path(SOURCES, "model.onnx")


def run(
    config: Mapping[str, Any] | StrPath,
    model: torch.nn.Module | StrPath | None = None,
    data: Data | None = None,
    *,
    out: StrPath | None = None,
    progress: bool = True,
) -> Result:
    """Runs an experiment or a sweep.

    Args:
        config: A config's keys, or the path of its YAML file.
        model: A module, which stays unchanged, or the path of an ONNX file. It replaces the config's network.
        data: `(x, y)`, `(x, y, site)`, a Dataset of either, or a dict of those under "train", "test" and
            "validation". It replaces the config's data.name and data.path.
        out: The folder for results, which must be new or empty. By default, a new one under runs/.
        progress: Whether to show more than notes and warnings.

    Raises:
        InputError: sim refused the config, the model or the data.
        RunError: The run failed or diverged.
    """
    if isinstance(config, Mapping):
        name, stdin, args = "run", _json(config), ["--config=-"]
    else:
        name, stdin, args = Path(config).stem, "", [f"--config={Path(config).expanduser()}"]
    folder = Path(out or f"runs/{name}-{datetime.now():%Y%m%d-%H%M%S-%f}").expanduser().absolute()
    with ExitStack() as stack:
        _make_sources(folder, stack)
        args += _write_sources(folder, model, data, args, stdin)
        call(*args, f"--out={folder}", stdin=stdin, show=EVERYTHING if progress else NOTES, folder=folder)
    return Result(folder)


def resume(folder: StrPath, changes: Mapping[str, Any] | None = None, *, progress: bool = True) -> Result:
    """Continues a run or a sweep, as `sim resume` does. `changes={"rounds": 40}` extends it."""
    folder = Path(folder).expanduser().absolute()
    call("resume", folder, *_sets(changes or {}), show=EVERYTHING if progress else NOTES, folder=folder)
    return Result(folder)


def _make_sources(folder: Path, stack: ExitStack) -> None:
    """Makes the folder that keeps the model and data for a resume. It is removed again unless a run starts."""
    sources, existed = folder / SOURCES, folder.exists()
    try:
        sources.mkdir(parents=True)
    except FileExistsError:
        raise InputError(f"{folder} is not empty: choose another folder, or continue its run with resume") from None
    before = set(folder.iterdir())

    @stack.callback
    def tidy() -> None:
        started = (folder / "config.yaml") in set(folder.iterdir()) - before
        if not started or not any(sources.iterdir()):
            shutil.rmtree(sources)
        if not existed:
            with suppress(OSError):  # it holds a run
                folder.rmdir()


def _write_sources(
    folder: Path, model: torch.nn.Module | StrPath | None, data: Data | None, config: list[str], stdin: str
) -> list[str]:
    """Saves the model and the data, and returns the settings that name them."""
    named = None if data is None else arrays(data)
    settings, takes = [], None
    if isinstance(model, str | os.PathLike):
        settings = _sets({"model.name": "onnx", "model.path": model})
    elif model is not None:
        settings = _sets({"model.name": "onnx", "model.path": folder / MODEL_SOURCE})
        layouts = [named["x_train"]] if named else _config_samples(config + settings, stdin, folder / SOURCES / "x")
        takes = export_on(model, layouts, folder / MODEL_SOURCE)
    if named:
        settings += _save_data(named if model is None else _as_tensors(named, takes), folder / SOURCES / "data.npz")
    return settings


def _as_tensors(named: dict[str, Array], takes: torch.dtype | None) -> dict[str, Array]:
    """Renames the samples, so that sim guesses neither their layout nor their scale."""
    entries = {name: array for name, array in named.items() if not name.startswith("x_")}
    for name in named.keys() - entries.keys():
        x = named[name]
        # sim holds ids in rows, and nothing of over four axes. It gives a row the shape that the model takes.
        entries[name.replace("x_", "tensors_")] = x.reshape(len(x), -1) if takes == torch.int64 or x.ndim > 4 else x
    return entries


def _save_data(entries: dict[str, Any], path: Path) -> list[str]:
    np.savez(path, **entries)
    keys = ["data.path", "data.validation"] if "y_val" in entries else ["data.path"]
    return _sets({"data.name": "npz", **dict.fromkeys(keys, path)})


def _config_samples(args: list[str], stdin: str, scratch: Path) -> list[Array]:
    """Gives samples of the config's own data, in each layout in which sim can pass them to a model."""
    call("sample", *args, scratch, stdin=stdin, show=EVERYTHING)  # it may download
    x = load_file(scratch)["x"]
    scratch.unlink()
    layouts = [x, x.reshape(len(x), -1), x.squeeze(1) if x.shape[1] == 1 and x.ndim > 2 else x]
    return list({layout.shape: layout for layout in layouts}.values())


def _sets(values: Mapping[str, Any]) -> list[str]:
    return [f"--set={key}={_json(value)}" for key, value in values.items()]


def _json(value: Any) -> str:
    """JSON is YAML, but for the escapes that it uses outside ASCII."""
    return json.dumps(value, default=_plain, ensure_ascii=False)


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}s"
    if hasattr(value, "tolist"):  # NumPy's and PyTorch's numbers and arrays
        return value.tolist()
    raise InputError(f"config: cannot hold a {type(value).__name__}; give a module as model=, and samples as data=")
