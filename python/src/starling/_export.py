"""Writes a module as an ONNX file, and checks sim's outputs against PyTorch's."""

import copy
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch
from safetensors.torch import load_file, save_file

from ._data import Array, to_numpy
from ._sim import NOTES, InputError, StrPath, call
from ._trace import trace

_SAMPLES = 8
_TOLERANCE = 1e-4


def export(model: torch.nn.Module, sample: torch.Tensor | Array, path: StrPath) -> Path:
    """Writes `model` for `model: {name: onnx, path: ...}`, and leaves it unchanged.

    `sample` is a batch of inputs, as `model` takes them. Raises InputError, and writes nothing,
    unless sim accepts the model and computes PyTorch's outputs.
    """
    if isinstance(sample, tuple):
        raise InputError("sample: expected one tensor, not a tuple of arguments; forward may take only one")
    path = Path(path).expanduser()
    export_on(model, [to_numpy(sample)], path, show=NOTES)
    return path


def export_on(model: torch.nn.Module, layouts: Sequence[Array], path: Path, show: tuple[str, ...] = ()) -> torch.dtype:
    """Exports `model` on the first layout of the samples that it takes, and returns the type of its input."""
    if not isinstance(model, torch.nn.Module):
        raise InputError(f"model: expected a torch.nn.Module, got {model!r:.60}")
    # Dropout draws from the user's generator. With gradients on, attention takes the path that training takes.
    with torch.random.fork_rng(devices=[]), torch.inference_mode(False), torch.enable_grad():
        with torch.no_grad():
            twin = copy.deepcopy(model).to("cpu", torch.float32)
        twin.eval()
        x, expected = _evaluate(twin, layouts)
        graph = trace(twin, x[:2])
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        onnx.save(graph, scratch / "model")
        save_file({"x": x.flip(0)}, scratch / "x")  # the order must not matter
        call("predict", "model", "x", "y", show=show, cwd=scratch)
        _compare(load_file(scratch / "y")["y"].flip(0), expected)
        shutil.copyfile(scratch / "model", path)
    return x.dtype


def _evaluate(model: torch.nn.Module, layouts: Sequence[Array]) -> tuple[torch.Tensor, torch.Tensor]:
    """Finds the batch that the model takes, and its output."""
    failures = []
    for x in (batch for layout in layouts for batch in _batches(layout)):
        try:
            y = model(x.clone())
        except Exception as error:
            failures.append((f"{list(x.shape[1:])} of {x.dtype}: {error}", error))
            continue
        if not isinstance(y, torch.Tensor):
            raise InputError(f"model: forward must return one tensor, and returns a {type(y).__name__}")
        return x, y.detach()
    tried = "\n  ".join(text for text, _ in failures)
    raise InputError(f"model: PyTorch cannot run it on a batch of samples shaped\n  {tried}") from failures[-1][1]


def _batches(sample: Array) -> list[torch.Tensor]:
    """Gives whole numbers first as ids, since only the model knows whether they are."""
    if sample.ndim < 2 or sample.size == 0 or sample.dtype.kind not in "biuf":
        raise InputError(f"sample: expected a batch of numbers, got the shape {sample.shape} of {sample.dtype}")
    x = torch.from_numpy(sample[:_SAMPLES].astype("float32", order="C"))
    x = x[torch.arange(_SAMPLES) % len(x)]
    # Half get noise, since a sample of zeros would hide most faults.
    noisy = torch.cat([x, x + torch.rand(x.shape, generator=torch.Generator().manual_seed(0))])
    return [x.long(), noisy] if sample.dtype.kind != "f" and sample.min() >= 0 else [noisy]


def _compare(actual: torch.Tensor, expected: torch.Tensor) -> None:
    scale = float(expected.nan_to_num(0, 0, 0).abs().max())
    try:
        torch.testing.assert_close(actual, expected.float(), rtol=0, atol=_TOLERANCE * scale, equal_nan=True)
    except AssertionError as error:
        raise InputError(
            "model: Starling's outputs differ from PyTorch's. Look for a branch in forward on a tensor's value or on "
            f"self.training, or for samples that mix, as in a recurrent layer without batch_first=True.\n{error}"
        ) from None
