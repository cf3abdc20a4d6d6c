"""The peer of OS-ELM, and a gauge of a command's memory."""

import resource
import subprocess
import sys
import time
from typing import Any

import pyoselm
import threadpoolctl
from common import THREADS, Reply, dataset, targets


def fit_pyoselm(rows: int, nodes: int, initial: int, chunk: int, woodbury: bool) -> Reply:
    """Its regressor on our targets, since its classifier needs every class in the first chunk."""
    features, labels = dataset("train")
    wanted = targets(labels)
    regressor: Any = pyoselm.OSELMRegressor

    def fit(threads: int, rows: int) -> float:
        with threadpoolctl.threadpool_limits(threads):
            began = time.perf_counter()
            model = regressor(nodes, "tanh", use_woodbury=woodbury)
            model.fit(features[:initial], wanted[:initial])
            for start in range(initial, rows, chunk):
                model.partial_fit(features[start : start + chunk], wanted[start : start + chunk])
            return time.perf_counter() - began

    # NumPy's and SciPy's thread pools can fight, and then one thread is many times as fast.
    threads = min((THREADS, 1), key=lambda threads: fit(threads, initial + 5 * chunk))
    return {"seconds": min(fit(threads, rows) for _ in range(3))}


def gauge(command: list[str], piped: list[str]) -> Reply:
    """The seconds and the peak bytes of one run of `command`, with the files `piped` into it."""
    start = time.perf_counter()
    with subprocess.Popen(["cat", "/dev/null", *piped], stdout=subprocess.PIPE) as feed:
        quiet = subprocess.DEVNULL
        subprocess.run(command, stdin=feed.stdout, stdout=quiet, stderr=quiet, check=True)
    seconds = time.perf_counter() - start
    unit = 1 if sys.platform == "darwin" else 1024
    peak = unit * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return {"seconds": seconds, "values": [peak]}
