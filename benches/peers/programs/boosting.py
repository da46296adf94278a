"""LightGBM trains a few trees. Each training builds its kernels anew."""

from typing import Any

import lightgbm
import numpy as np

from .jobs import job

FEATURES = np.random.default_rng(0).random((50000, 16), np.float32)
LABELS = np.sin(6 * FEATURES[:, 0]) + FEATURES[:, 1] * FEATURES[:, 2]


def train(device: str) -> Any:
    options = {"device": device, "max_bin": 63, "num_leaves": 15, "verbose": -1, "num_threads": 1}
    options |= {"gpu_platform_id": 0, "gpu_device_id": 0}
    return lightgbm.train(options, lightgbm.Dataset(FEATURES, LABELS), 5).predict(FEATURES[:1000])


job("train", lambda: train("gpu"), train("cpu"), 1e-2)
