"""Peers of the kernel ELM, in f64."""

import numpy as np
from common import Array, Reply, dataset, fastest, load, targets
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline, make_pipeline


def problem(name: str) -> tuple[Array, Array]:
    rows, labels = dataset(name)
    return rows.astype(np.float64), targets(labels).astype(np.float64)


def kernel_ridge(width: float, ridge: float) -> Reply:
    rows, wanted = problem("part")
    model = KernelRidge(alpha=ridge, kernel="rbf", gamma=0.5 / width**2)
    seconds, _ = fastest(lambda: model.fit(rows, wanted))
    return {"seconds": seconds, "values": model.predict(problem("test")[0]).ravel().tolist()}


def nystroem_ridge(width: float, ridge: float) -> Reply:
    """On our landmarks, so that the verdicts can be compared too."""
    (rows, wanted), landmarks = problem("train"), load("landmarks").astype(np.float64)

    def fit() -> Pipeline:
        features = Nystroem(gamma=0.5 / width**2, n_components=len(landmarks)).fit(landmarks)
        output = Ridge(alpha=ridge, fit_intercept=False, copy_X=False)
        return make_pipeline(features, output.fit(features.transform(rows), wanted))

    seconds, model = fastest(fit)
    return {"seconds": seconds, "verdicts": model.predict(problem("test")[0]).argmax(1).tolist()}
