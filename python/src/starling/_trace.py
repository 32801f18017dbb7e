"""Traces a module into an ONNX graph that trains as the module would, which PyTorch's exporter alone does not."""

import io
import json
import math
import sys
import warnings
from collections.abc import Callable
from typing import Any

import onnx
import torch
from torch.nn import functional
from torch.nn.modules.batchnorm import _BatchNorm
from torch.overrides import TorchFunctionMode

from ._data import to_numpy
from ._sim import InputError

_TIED_KEY = "starling.tied"
_FROZEN_KEY = "starling.frozen"
_PADDING_KEY = "starling.padding"
_INPUT = "starling.input"


def trace(model: torch.nn.Module, x: torch.Tensor) -> onnx.ModelProto:
    """Changes the model, so give it a copy."""
    state = model.state_dict(keep_vars=True)
    first = {name: to_numpy(tensor).copy() for name, tensor in state.items()}
    model.train()
    _freeze_what_gets_no_gradient(model, x)
    with _Watch() as watch:
        model(x.clone())
    _warn_of_differences(model, watch)
    graph = _export(model, x)

    # The exporter keeps one name of a tied weight, drops what forward does not use, and moves batch norm's statistics.
    exported = {tensor.name: tensor for tensor in graph.graph.initializer}
    kept = {id(state[name]): name for name in exported if name in state}
    tied = {}
    for name, tensor in state.items():
        if name not in exported and name.endswith("num_batches_tracked"):  # load_state_dict does without
            continue
        if name not in exported and kept.setdefault(id(tensor), name) != name:
            tied[name] = kept[id(tensor)]
        else:
            slot = exported[name] if name in exported else graph.graph.initializer.add()
            slot.CopyFrom(onnx.numpy_helper.from_array(first[name], name))
    frozen = [name for name, tensor in state.items() if not tensor.requires_grad]
    padding = {kept[weight]: row for weight, row in watch.padding.items() if weight in kept and row is not None}
    metadata = {_FROZEN_KEY: frozen, _TIED_KEY: tied, _PADDING_KEY: padding}
    onnx.helper.set_model_props(graph, {key: json.dumps(value) for key, value in metadata.items()})
    return graph


def _export(model: torch.nn.Module, x: torch.Tensor) -> onnx.ModelProto:
    file: Any = io.BytesIO()
    with warnings.catch_warnings(), _SpelledOut():
        # These speak of the options below.
        warnings.simplefilter("ignore", DeprecationWarning)
        warnings.simplefilter("ignore", UserWarning)
        # These take each test of a shape for one of a value. _Watch tells the two apart.
        warnings.filterwarnings("ignore", "Converting a tensor to a Python")
        warnings.filterwarnings("ignore", "torch.tensor results are registered as constants")
        try:
            torch.onnx.export(
                model,
                (x.clone(),),
                file,
                dynamo=False,
                opset_version=18,
                do_constant_folding=False,
                training=torch.onnx.TrainingMode.TRAINING,
                autograd_inlining=False,  # it would replace a torch.autograd.Function's own backward
                input_names=[_INPUT],
                dynamic_axes={_INPUT: {0: "batch"}},
            )
        except (RuntimeError, ValueError) as error:
            cause = str(error).partition("\n")[0].partition("[Caused by")[0]  # the whole graph follows
            raise InputError(f"model: PyTorch cannot export it: {cause}") from error
    return onnx.load_from_string(file.getvalue())


def _freeze_what_gets_no_gradient(model: torch.nn.Module, x: torch.Tensor) -> None:
    """ONNX has neither detach nor no_grad."""
    model.zero_grad()
    y = model(x.clone())
    if y.requires_grad:
        y.sum().backward()
    for parameter in model.parameters():
        parameter.requires_grad_(parameter.grad is not None)


def _warn_of_differences(model: torch.nn.Module, watch: "_Watch") -> None:
    """Finds what would train differently, which no comparison of outputs can show."""
    found = sorted(watch.found)
    for name, layer in model.named_modules():
        if isinstance(layer, _BatchNorm) and layer.momentum is None:
            layer.momentum = 0.1
            found.append(f"{name} has momentum=None, and gets 0.1")
        if isinstance(layer, _BatchNorm) and not layer.training:
            found.append(f"{name} stays in evaluation mode, and Starling trains every batch norm")
    for difference in found:
        warnings.warn(f"the model may not train as in PyTorch: {difference}", stacklevel=2)


class _Watch(TorchFunctionMode):
    """Notes what forward does that a graph cannot hold."""

    _CUTS = (torch.detach, torch.Tensor.detach)
    _READS = ("__bool__", "__int__", "__float__", "item", "tolist")

    def __init__(self) -> None:
        self.found: set[str] = set()
        self.padding: dict[int, int | None] = {}  # by the id of an embedding's weight

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        cuts = isinstance(result, torch.Tensor) and (func in self._CUTS or not torch.is_grad_enabled())
        if cuts and any(isinstance(arg, torch.Tensor) and arg.requires_grad for arg in args):
            self.found.add("forward stops a gradient part of the way, and Starling lets it pass")
        if func is functional.embedding and args[1].requires_grad:
            self._embedding(args[1], **kwargs)
        caller = sys._getframe(1)
        if func.__name__ in self._READS and not caller.f_globals.get("__name__", "").startswith("torch."):
            place = f"{caller.f_code.co_filename}:{caller.f_lineno}"
            self.found.add(f"{place} reads a tensor's value, and Starling keeps the one that it had for the sample")
        return result

    def _embedding(self, weight: torch.Tensor, padding_idx: int | None, **_: Any) -> None:
        row = None if padding_idx is None else padding_idx % len(weight)
        if self.padding.setdefault(id(weight), row) != row or (row is not None and not weight.is_leaf):
            self.found.add("a padding_idx holds for all lookups in a parameter, or for none")


class _SpelledOut(TorchFunctionMode):
    """Puts plainer operations in place of those that the exporter refuses."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in (functional.dropout1d, functional.dropout2d) and args[0].dim() > 2:
            return _drop_channels(*args, **kwargs)
        if func in (torch.lstm, torch.gru, torch.rnn_tanh, torch.rnn_relu) and isinstance(args[3], bool) and args[5]:
            return _layer_by_layer(func, *args)
        if func in (functional.adaptive_avg_pool1d, functional.adaptive_avg_pool2d):
            return _adaptive_mean(func, *args, **(kwargs or {}))
        if func is functional.rms_norm:
            return _rms_norm(*args, **kwargs)
        return func(*args, **(kwargs or {}))


def _adaptive_mean(func: Callable[..., torch.Tensor], x: torch.Tensor, output_size: Any) -> torch.Tensor:
    """Windows of unequal sizes become a matrix for each axis."""
    axes = [-1] if func is functional.adaptive_avg_pool1d else [-2, -1]
    sizes = output_size if isinstance(output_size, tuple | list) else [output_size] * len(axes)
    lengths = [(axis, int(x.size(axis)), int(size or x.size(axis))) for axis, size in zip(axes, sizes, strict=True)]
    if all(length % size == 0 for _, length, size in lengths):
        return func(x, output_size)
    for axis, length, size in lengths:
        windows = [range(i * length // size, math.ceil((i + 1) * length / size)) for i in range(size)]
        shares = torch.tensor([[(at in window) / len(window) for window in windows] for at in range(length)])
        x = (x.transpose(axis, -1) @ shares).transpose(axis, -1)
    return x


def _rms_norm(x: torch.Tensor, shape: list[int], weight: torch.Tensor | None, eps: float | None) -> torch.Tensor:
    square = (x * x).mean(list(range(-len(shape), 0)), keepdim=True)
    y = x * torch.rsqrt(square + (torch.finfo(x.dtype).eps if eps is None else eps))
    return y if weight is None else y * weight


def _drop_channels(x: torch.Tensor, p: float, training: bool, inplace: bool) -> torch.Tensor:
    ones = torch.ones_like(x[:, :, :1, :1] if x.dim() == 4 else x[:, :, :1])
    mask = functional.dropout(ones, p, training)
    return x.mul_(mask) if inplace else x * mask


def _layer_by_layer(
    func: Callable[..., Any],
    x: torch.Tensor,
    start: Any,
    weights: Any,
    biased: bool,
    layers: int,
    p: float,
    *rest: bool,
) -> tuple[torch.Tensor, ...]:
    training, bidirectional, _ = rest
    each, directions, ends = len(weights) // layers, 1 + bidirectional, []
    for i in range(layers):
        rows = slice(i * directions, (i + 1) * directions)
        own = [state[rows] for state in start] if func is torch.lstm else start[rows]
        x = functional.dropout(x, p, training) if i else x
        x, *end = func(x, own, weights[i * each : (i + 1) * each], biased, 1, 0.0, *rest)
        ends.append(end)
    return x, *(torch.cat(states) for states in zip(*ends, strict=True))
