"""Times a job, whose first call compiles. The program's argument is the seconds for others."""

import json
import sys
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np

LEAST_CALLS = 3


def job(name: str, call: Callable[[], Any], expected: Any, tolerance: float = 1e-3) -> None:
    """`tolerance` is relative to the largest number expected."""
    samples: list[float] = []
    while len(samples) < LEAST_CALLS or sum(samples[1:]) < float(sys.argv[1]):
        start = time.perf_counter()
        result = call()
        samples.append(time.perf_counter() - start)
        if len(samples) == 1:
            is_right = agrees(result, expected, tolerance)
    report(name, samples[0], median(samples[1:]), is_right and agrees(result, expected, tolerance))


def agrees(result: Any, expected: Any, tolerance: float) -> bool:
    result = result.get() if hasattr(result, "get") else result
    result, expected = (np.asarray(array, np.float64) for array in (result, expected))
    return bool(np.abs(result - expected).max() <= tolerance * np.abs(expected).max())


def report(name: str, first: float, warm: float, is_right: bool) -> None:
    print(json.dumps({"job": name, "first": first, "warm": warm, "is_right": is_right}), flush=True)
