import copy
from pathlib import Path

import onnx
import pytest
import torch
from nets import Net, cnn, rows
from torch import nn
from torch.nn import functional

import starling


@pytest.mark.parametrize("training", [True, False])
def test_the_model_and_the_generator_stay_as_they_were(training):
    model, x = cnn(3, 6).double().train(training), torch.randn(1, 3, 6, 6)
    model[1].eval()
    before, generator = copy.deepcopy(model), torch.get_rng_state()
    with torch.inference_mode():
        path = starling.export(model, x, "net.onnx")
    torch.testing.assert_close(model.state_dict(), before.state_dict(), rtol=0, atol=0)
    assert [layer.training for layer in model.modules()] == [layer.training for layer in before.modules()]
    assert all(p.grad is None and p.requires_grad for p in model.parameters())
    assert torch.equal(generator, torch.get_rng_state())
    graph = onnx.load(path).graph
    assert {"BatchNormalization", "Dropout"} <= {node.op_type for node in graph.node}
    for tensor in graph.initializer:
        assert (onnx.numpy_helper.to_array(tensor) == before.state_dict()[tensor.name].float().numpy()).all()


def test_training_takes_the_steps_that_pytorch_takes():
    def forward(net, ids):
        with torch.no_grad():
            context = net.no_grad(net.position)
        return net.out(net.lstm(net.frozen(net.embed(ids)) + net.position + context)[0])

    model = Net(
        forward,
        embed=nn.Embedding(7, 4),
        no_grad=nn.Linear(4, 4),
        frozen=nn.Linear(4, 4).requires_grad_(False),
        lstm=nn.LSTM(4, 2, 2, batch_first=True, bidirectional=True, dropout=1e-9),
        out=nn.Linear(4, 7),
        unused=nn.BatchNorm1d(2),
    )
    model.out.weight = model.embed.weight
    model.register_buffer("position", torch.randn(5, 4))
    ids = torch.randint(7, (12, 6))
    samples = (ids[:, :-1], ids[:, 1:])
    train = {"optimizer": "sgd", "learning_rate": 0.5, "weight_decay": 0.1, "batch_size": 12}
    config = {"algorithm": "fedavg", "servers": 1, "rounds": 3, "train": train, "data": {"task": "next-token"}}
    trained = starling.run(config, model, {"train": samples, "test": samples}).state_dict()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5, weight_decay=0.1)
    for _ in range(3):
        optimizer.zero_grad()
        functional.cross_entropy(model(samples[0]).transpose(1, 2), samples[1]).backward()
        optimizer.step()
    expected = model.state_dict()
    del expected["unused.num_batches_tracked"]
    torch.testing.assert_close(trained, dict(expected))


def step_of(model, x):
    """Gives how one step of SGD on the sample x moves each weight."""
    config = {"algorithm": "fedavg", "servers": 1, "rounds": 1, "data.task": "regression", "train.optimizer": "sgd"}
    samples = (torch.stack([x, x]), torch.tensor([5.0, 6.0]))
    trained = starling.run(config, model, {"train": samples, "test": samples}).state_dict()
    return {name: trained[name] - first for name, first in model.state_dict().items()}


@pytest.mark.parametrize(("padding", "moved"), [(None, [True, True, True]), (-1, [True, True, False])])
def test_padding_is_not_guessed(padding, moved):
    model = nn.Sequential(nn.Embedding(3, 2, padding_idx=padding), nn.Flatten(), nn.Linear(6, 1))
    model[0].weight.data = torch.tensor([[0.0, 0], [1, 2], [3, 4]])
    assert step_of(model, torch.arange(3))["0.weight"].any(1).tolist() == moved


def test_dropout2d_drops_whole_channels():
    model = nn.Sequential(nn.Dropout2d(0.5), nn.Flatten(), nn.Linear(64 * 4, 1))
    moved = step_of(model, torch.ones(64, 2, 2))["2.weight"].reshape(64, 4) != 0
    assert torch.equal(moved.all(1), moved.any(1))
    assert 4 < (~moved.any(1)).sum() < 32  # both samples drop a quarter of them


def test_dropout_acts_between_recurrent_layers():
    model = Net(lambda net, x: net.gru(x)[1][-1].sum(1), gru=nn.GRU(2, 64, 2, batch_first=True, dropout=0.5))
    step = step_of(model, torch.ones(1, 2))
    assert 4 < (step["gru.weight_ih_l1"] == 0).all(0).sum() < 32
    assert (step["gru.weight_ih_l0"] != 0).any(0).all()


def test_uneven_pools_and_rms_norm_give_pytorchs_outputs():
    pools = [nn.AdaptiveAvgPool2d((3, 7)), nn.AdaptiveAvgPool2d((None, 4)), nn.Flatten(2), nn.AdaptiveAvgPool1d(5)]
    model = nn.Sequential(nn.Conv2d(2, 3, 1), *pools, nn.RMSNorm(5), nn.AdaptiveAvgPool1d(1), nn.Flatten())
    nn.init.normal_(model[5].weight)
    assert starling.export(model, torch.randn(4, 2, 5, 4), "net.onnx").exists()  # which compares them


class Reversal(torch.autograd.Function):
    forward = staticmethod(lambda _, x: x * 1)
    backward = staticmethod(lambda _, gradient: -gradient)


@pytest.mark.filterwarnings("ignore:the model may not train")
@pytest.mark.parametrize(
    ("forward", "message"),
    [
        (lambda net, x: net.fc(x).sort().values, "not supported: TopK"),
        (lambda net, x: net.fc(x) * (1.001 if net.training else 1), "differ from PyTorch's"),
        (lambda net, x: net.lstm(x[:, None])[0][:, 0], "batch_first=True"),
        (lambda net, x: net.lstm(x[:, None]), "one tensor, and returns a tuple"),
        (lambda net, x: net.fc(x[:, :2]), "cannot run it .*\n.*shapes cannot be multiplied"),
        (lambda net, x: Reversal.apply(net.fc(x)), "cannot export it: .*Reversal"),
    ],
)
def test_a_model_that_would_be_wrong_is_refused(forward, message):
    with pytest.raises(starling.InputError, match=message):
        starling.export(Net(forward, fc=nn.Linear(4, 3), lstm=nn.LSTM(4, 3)), torch.zeros(1, 4), "net.onnx")
    assert not Path("net.onnx").exists()


def test_what_may_train_differently_earns_a_warning():
    class Stubborn(nn.BatchNorm1d):
        def train(self, mode=True):
            return super().train(False)

    def forward(net, x):
        assert x.dim() == 2
        assert x.size(1) == 4  # a shape is no value
        ids = (x > 0).long() if x.abs().max() < 100 else None
        x = (net.embed(ids) + functional.embedding(ids, net.embed.weight)).sum(1)
        return net.kept(net.mean(x * x.detach()))

    model = Net(forward, embed=nn.Embedding(2, 3, padding_idx=0), mean=nn.BatchNorm1d(3, momentum=None))
    model.kept = Stubborn(3)
    with pytest.warns(UserWarning, match="may not train as in PyTorch") as caught:
        starling.export(model, rows()[0], "net.onnx")
    causes = ["reads a tensor's value", "stops a gradient", "a padding_idx holds", "mean has momentum", "kept stays"]
    assert [sum(cause in str(warning.message) for warning in caught) for cause in causes] == [1] * len(caught)
