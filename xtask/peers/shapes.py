"""Each kind of model's usual peer, with settings like our defaults."""

import warnings
from collections.abc import Callable
from functools import partial

from baselines import classifier
from common import Array, Reply, dataset, fastest, targets
from detector import Peer
from elm import hpelm_model, read_pyarrow
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

SECONDS = 0.5
EXACT_ROWS = 5000


def fit(name: str, rows: Array, labels: Array) -> Callable[[Array], Array]:
    """What scores rows, once it is fitted."""
    if name == "detector":
        return Peer(rows, labels, True, 0.05, 1).verdicts
    if name == "elm":
        model = hpelm_model(rows, labels, 512, 1.0)
    elif name == "kelm":
        exact = len(rows) <= EXACT_ROWS
        landmarks = make_pipeline(Nystroem(n_components=1000), Ridge())
        model = KernelRidge(kernel="rbf") if exact else landmarks
        model.fit(rows.astype(float), targets(labels))
    else:
        model = classifier(name, 1).fit(rows, labels)
    predict: Callable[[Array], Array] = model.predict
    return predict


def run(models: list[str], path: str) -> Reply:
    """The seconds to read the file, and each model's to fit and then to score."""
    warnings.simplefilter("ignore")
    (rows, labels), values = dataset("shape"), []
    for name in models:
        seconds, predict = fastest(partial(fit, name, rows, labels), SECONDS)
        values += [seconds, fastest(partial(predict, rows), SECONDS)[0]]
    return {"seconds": read_pyarrow(path)["seconds"], "values": values}
