"""What the peers share: the arrays that the Rust side saved, and a clock like its own."""

import os
import time
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import threadpoolctl
from numpy.typing import NDArray

Array = NDArray[Any]
Reply = dict[str, Any]
T = TypeVar("T")

RUNS = 7
SECONDS = 10.0
THREADS = int(os.environ["OMP_NUM_THREADS"])


def load(name: str) -> Array:
    floats = np.fromfile(f"{name}.f32", dtype=np.float32)
    return floats[1:].reshape(-1, int(floats[0])).copy()


def dataset(name: str) -> tuple[Array, Array]:
    return load(name), load(f"{name}-labels").ravel().astype(np.int64)


def targets(labels: Array) -> Array:
    """1 at each row's class, and -1 elsewhere."""
    signs: Array = 2 * np.eye(labels.max() + 1, dtype=np.float32)[labels] - 1
    return signs


def fastest(job: Callable[[], T], seconds: float = SECONDS) -> tuple[float, T]:
    """The seconds of the fastest run of `job`, and its result."""
    times: list[float] = []
    while True:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
        if len(times) == RUNS or sum(times) > seconds:
            return min(times), result


def describe() -> Reply:
    pool = threadpoolctl.threadpool_info()[0]
    return {
        "text": f"NumPy {np.__version__} on {pool['internal_api']} ({pool.get('architecture')})"
    }
