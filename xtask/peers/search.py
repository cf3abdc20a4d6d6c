"""Peers that fit one candidate hidden layer and judge it on held-out rows, on one thread."""

from collections.abc import Callable

import numpy as np
import scipy.linalg
from common import Array, Reply, dataset, fastest, targets
from intelelm.model.base_elm import MultiLayerELM
from threadpoolctl import threadpool_limits


def time_candidates(error: Callable[[Array], float], dimensions: int, candidates: int) -> Reply:
    points = np.random.default_rng(1).uniform(-1, 1, (candidates, dimensions))
    with threadpool_limits(1):
        return {"seconds": fastest(lambda: [error(point) for point in points])[0]}


def intelelm(nodes: int, candidates: int) -> Reply:
    """The two calls that its own objective function makes, without its metric's overhead."""
    (rows, labels), (judged, truth) = dataset("fitting"), dataset("judged")
    wanted, expected = targets(labels), targets(truth)
    network = MultiLayerELM(layer_sizes=(nodes,), act_name="sigmoid")
    network.input_size = rows.shape[1]

    def error(point: Array) -> float:
        network.decode(point, rows, wanted)
        return float(np.mean((network.predict(judged) - expected) ** 2))

    return time_candidates(error, network.get_ndim(), candidates)


def numpy(nodes: int, candidates: int) -> Reply:
    """Gram and Cholesky in f32, in place, and spared the row weights that ours applies."""
    (rows, labels), (judged, truth) = dataset("fitting"), dataset("judged")
    wanted, expected, both = targets(labels), targets(truth), np.vstack([rows, judged])
    ridge = np.eye(nodes, dtype=np.float32)

    def error(point: Array) -> float:
        negated = -point.astype(np.float32).reshape(-1, nodes)
        outputs = both @ negated[1:]
        outputs += negated[0]
        np.exp(outputs, out=outputs)
        outputs += 1
        np.reciprocal(outputs, out=outputs)
        hidden = outputs[: len(rows)]
        factor = scipy.linalg.cho_factor(hidden.T @ hidden + ridge, check_finite=False)
        output = scipy.linalg.cho_solve(factor, hidden.T @ wanted, check_finite=False)
        return float(np.mean((outputs[len(rows) :] @ output - expected) ** 2))

    return time_candidates(error, (rows.shape[1] + 1) * nodes, candidates)
