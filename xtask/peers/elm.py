"""Peers of the ELM and of the reader. Imports are outside the timed part."""

import hpelm
import lightgbm
import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv
import scipy.linalg
from common import THREADS, Array, Reply, dataset, fastest, load, targets


def hpelm_model(rows: Array, labels: Array, nodes: int, ridge: float) -> hpelm.ELM:
    model = hpelm.ELM(rows.shape[1], int(labels.max()) + 1, precision="single", norm=ridge)
    model.add_neurons(nodes, "tanh")
    model.train(rows, targets(labels))
    return model


def fit_hpelm(nodes: int, ridge: float) -> Reply:
    rows, labels = dataset("train")
    return {"seconds": fastest(lambda: hpelm_model(rows, labels, nodes, ridge))[0]}


def fit_numpy(nodes: int, ridge: float) -> Reply:
    """The same algorithm as ours, in place and through BLAS's triangular product."""
    rows, labels = dataset("train")

    def fit(block: int) -> Array:
        random = np.random.default_rng(1)
        weights = 0.2 * random.standard_normal((rows.shape[1], nodes), dtype=np.float32)
        biases = random.standard_normal(nodes, dtype=np.float32)
        wanted = targets(labels)
        gram, right = ridge * np.eye(nodes), np.zeros((nodes, wanted.shape[1]))
        for start in range(0, len(rows), block):
            hidden = rows[start : start + block] @ weights
            hidden += biases
            np.tanh(hidden, out=hidden)
            gram += hidden.T @ hidden
            right += hidden.T @ wanted[start : start + block]
        output: Array = scipy.linalg.solve(gram, right, assume_a="pos", check_finite=False)
        return output

    def seconds(block: int) -> float:
        return fastest(lambda: fit(block))[0]

    return {"seconds": min(map(seconds, (2048, 4096, 8192)))}


def square_product(side: int) -> Reply:
    square = np.random.default_rng(1).random((side, side), dtype=np.float32)
    other = square.copy()
    return {"seconds": fastest(lambda: square @ other)[0]}


def train_pandas_hpelm(path: str, nodes: int, ridge: float) -> Reply:
    def train() -> None:
        frame = pd.read_csv(path, header=None)
        numbers = np.log1p(frame.drop(columns=[1, 2, 3, 41, 42]).to_numpy(np.float32))
        numbers = ((numbers - numbers.mean(0)) / (numbers.std(0) + 1e-9)).clip(-4, 4)
        rows = np.hstack([numbers, pd.get_dummies(frame[[1, 2, 3]]).to_numpy(np.float32)])
        # Five classes, as ours has. Which attack is in which makes no difference to the time.
        labels = pd.factorize(frame[41])[0] % 5
        hpelm_model(rows, labels, nodes, ridge).save("hpelm.model")

    return {"seconds": fastest(train)[0]}


def read_pyarrow(path: str) -> Reply:
    pyarrow.set_cpu_count(THREADS)
    options = pyarrow.csv.ReadOptions(autogenerate_column_names=True)
    return {"seconds": fastest(lambda: pyarrow.csv.read_csv(path, read_options=options))[0]}


def score_lightgbm() -> Reply:
    rows, labels = dataset("train")
    model = lightgbm.LGBMClassifier(n_jobs=THREADS, verbose=-1).fit(rows, labels)
    return {"seconds": fastest(lambda: model.booster_.predict(rows, num_threads=THREADS))[0]}


def weighted_reference(ridge: float) -> Reply:
    """Weighted ELM as its paper writes it, in f64, with H held whole."""
    (rows, labels), (test, _) = dataset("train"), dataset("test")
    weights, biases = load("weights").astype(np.float64), load("biases").astype(np.float64)
    counts = np.bincount(labels)
    roots = np.sqrt(len(labels) / len(counts) / counts)[labels, None]
    hidden = roots * np.tanh(rows @ weights + biases)
    gram = hidden.T @ hidden + ridge * np.eye(hidden.shape[1])
    output = np.linalg.solve(gram, hidden.T @ (roots * targets(labels)))
    return {"verdicts": (np.tanh(test @ weights + biases) @ output).argmax(1).tolist()}
