"""tinygrad's forward passes, checked against NumPy."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from tinygrad import Tensor, TinyJit

from .jobs import job

random = np.random.default_rng(0)


def run(name: str, model: Any, reference: Any, *shapes: tuple[int, ...]) -> None:
    """The first shape is the input's, and the others are those of weights."""
    arrays = [(random.standard_normal(shape) * 0.1).astype(np.float32) for shape in shapes]
    arrays[0] *= 10
    data, *weights = (Tensor(array).realize() for array in arrays)
    step = TinyJit(lambda x: model(x, *weights).realize())
    job(name, lambda: step(data).numpy(), reference(*arrays))


def transformer(x: Any, wq: Any, wk: Any, wv: Any, up: Any, down: Any) -> Any:
    normal = x.layernorm()
    q, k, v = ((normal @ w).reshape(128, 4, 64).transpose(0, 1) for w in (wq, wk, wv))
    x = x + ((q @ k.transpose(1, 2) / 8).softmax() @ v).transpose(0, 1).reshape(128, 256)
    return x + (x.layernorm() @ up).relu() @ down


def transformer_in_numpy(x: Any, wq: Any, wk: Any, wv: Any, up: Any, down: Any) -> Any:
    def normal(a: Any) -> Any:
        return (a - a.mean(-1, keepdims=True)) / np.sqrt(a.var(-1, keepdims=True) + 1e-5)

    q, k, v = ((normal(x) @ w).reshape(128, 4, 64).transpose(1, 0, 2) for w in (wq, wk, wv))
    scores = q @ k.transpose(0, 2, 1) / 8
    scores = np.exp(scores - scores.max(-1, keepdims=True))
    x = x + (scores / scores.sum(-1, keepdims=True) @ v).transpose(1, 0, 2).reshape(128, 256)
    return x + np.maximum(normal(x) @ up, 0) @ down


def convolutions(x: Any, first: Any, second: Any, last: Any) -> Any:
    return x.conv2d(first).relu().max_pool2d().conv2d(second).relu().max_pool2d().flatten(1) @ last


def convolutions_in_numpy(x: Any, first: Any, second: Any, last: Any) -> Any:
    for weights in (first, second):
        windows = sliding_window_view(x, weights.shape[2:], (2, 3))
        x = np.maximum(np.einsum("nchwij,ocij->nohw", windows, weights, optimize=True), 0)
        count, channels, side, _ = x.shape
        x = x.reshape(count, channels, side // 2, 2, side // 2, 2).max((3, 5))
    return x.reshape(32, -1) @ last


block = [(128, 256), *[(256, 256)] * 3, (256, 1024), (1024, 256)]
run("transformer", transformer, transformer_in_numpy, *block)
layers = [(32, 1, 28, 28), (16, 1, 5, 5), (32, 16, 3, 3), (800, 10)]
run("convolutions", convolutions, convolutions_in_numpy, *layers)
run("product", Tensor.matmul, np.matmul, (512, 512), (512, 512))
