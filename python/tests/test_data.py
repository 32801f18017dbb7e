import numpy as np
import pandas as pd
import pytest
import torch
from nets import TINY, Net, cnn, rows
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset, Subset, TensorDataset

import starling
from starling._data import arrays


def embedding():
    return Net(lambda net, x: net.fc(net.embed(x).flatten(1)), embed=nn.Embedding(256, 2), fc=nn.Linear(8, 3))


def scaling_cnn():
    return Net(lambda net, x: net.cnn(x / 255), cnn=cnn(3, 6))


@pytest.mark.parametrize(
    ("build", "shape", "dtype", "as_input"),
    [
        pytest.param(lambda: cnn(6, 6), (6, 6, 6), torch.float64, lambda x: x.float(), id="whole numbers in a cube"),
        pytest.param(lambda: cnn(3, 6), (3, 6, 6), torch.uint8, lambda x: x / 255, id="pixels"),
        pytest.param(scaling_cnn, (3, 6, 6), torch.uint8, lambda x: x, id="pixels that the model scales"),
        pytest.param(embedding, (2, 2), torch.uint8, lambda x: x.long(), id="ids"),
        pytest.param(lambda: nn.Linear(4, 3), (4,), torch.int32, lambda x: x.float(), id="counts"),
    ],
)
def test_pytorch_gets_the_test_score(build, shape, dtype, as_input):
    model, x, y = build(), torch.randint(17, (36, *shape)).to(dtype), torch.arange(36) % 3
    result = starling.run(TINY, model, {"train": (x[:24], y[:24]), "test": (x[24:], y[24:])})
    model.load_state_dict(result.state_dict())
    loss = functional.cross_entropy(model.eval()(as_input(x[24:])), y[24:])
    assert result.summary["test_loss"] == pytest.approx(loss.item(), rel=1e-5)


def test_sites_and_validation_reach_a_regression():
    x, y, model = torch.randn(36, 4), torch.randn(36, 2), nn.Linear(4, 2)
    sites = pd.Series(["north", "süd", "west"] * 12)
    parts = {"train": slice(0, 24), "test": slice(24, 30), "validation": slice(30, 36)}
    config = {"algorithm": "fedavg", "rounds": 1, "partition": "site", "data": {"task": "regression"}}
    result = starling.run(config, model, {name: (x[at], y[at], sites[at]) for name, at in parts.items()})
    model.load_state_dict(result.state_dict())
    assert [site["site"] for site in result.summary["sites"]] == ["north", "süd", "west"]
    assert result.summary["validation_mae"] == pytest.approx(functional.l1_loss(model(x[30:]), y[30:]).item(), rel=1e-5)


def test_every_form_gives_the_same_arrays():
    x, y = rows()
    x = x.bfloat16().float()

    class Stream(IterableDataset):
        def __iter__(self):
            buffer = torch.empty(4)
            return ((buffer.copy_(sample), int(label)) for sample, label in zip(x, y, strict=True))

    for form in [
        (x.bfloat16().requires_grad_(), y),
        (np.asfortranarray(x.numpy().astype(">f8")), y.tolist()),
        (pd.DataFrame(x.numpy()).astype(object), pd.Series(y.numpy(), dtype="Int64")),
        (list(x), list(y)),
        Subset(TensorDataset(x.flip(0), y.flip(0)), range(23, -1, -1)),
        Stream(),
        list(zip(x, y, strict=True)),
        {"X_train": x, "y_train": y},
    ]:
        named = arrays(form)
        assert named.keys() == {"x_train", "y_train"}
        np.testing.assert_array_equal(named["x_train"], x.numpy())
        np.testing.assert_array_equal(named["y_train"], y.numpy())


X, Y = rows()
SET = TensorDataset(X, Y)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (DataLoader(SET), "DataLoader's .dataset"),
        ((SET, SET), '"train": ...'),
        (TensorDataset(X), "item 0 is"),
        ({"train": SET, "tset": SET}, "unknown key 'tset'"),
        ({"test": SET}, "no training samples"),
        ("data.npz", "data.path"),
        ([(torch.zeros(2), 0), (torch.zeros(3), 1)], "x_train must be values of one shape"),
        ([((X[0], Y[0]), 0)], "each part of item 0 must be one array"),
        (pd.DataFrame(X.numpy()), "cannot read a DataFrame"),
        ((X, Y, pd.Series(["a", None] * 12)), "site_train .* some are missing"),
        ((X[:0], Y[:0]), "x_train has the shape"),
        ((X, Y[:5]), "has 24 samples, but .* has 5 labels"),
        ((X, X[:, 0]), "set data.task: regression"),
    ],
)
def test_bad_data_is_refused(data, message, tmp_path):
    with pytest.raises(starling.InputError, match=message):
        starling.run(TINY, data=data, out="out")
    assert not any(tmp_path.iterdir())
