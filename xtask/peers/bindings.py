"""Our own estimators, timed as a peer is, and hpelm on the same rows."""

from typing import Any

import ids_elm
import numpy as np
from common import THREADS, Reply, dataset, fastest
from elm import hpelm_model

CLASSES = ["normal", "dos", "probe", "r2l", "u2r"]


def estimator(source: str, path: str, nodes: int, ridge: float) -> Reply:
    rows: Any
    labels: Any
    rows, labels = dataset("train") if source == "array" else ids_elm.read(path)
    if source == "strings":
        kinds = {name: "str" if kind == "category" else float for name, kind in rows.dtypes.items()}
        rows, labels = rows.astype(kinds), labels.astype("str")
    elm = ids_elm.ELMClassifier(hidden=nodes, ridge=ridge, n_jobs=THREADS)
    seconds, _ = fastest(lambda: elm.fit(rows, labels))
    score_seconds, verdicts = fastest(lambda: elm.predict(rows))
    codes = verdicts if source == "array" else np.vectorize(CLASSES.index)(verdicts)
    return {"seconds": seconds, "score_seconds": score_seconds, "verdicts": codes.tolist()}


def hpelm_on_array(nodes: int, ridge: float) -> Reply:
    rows, labels = dataset("train")
    seconds, model = fastest(lambda: hpelm_model(rows, labels, nodes, ridge))
    return {"seconds": seconds, "score_seconds": fastest(lambda: model.predict(rows).argmax(1))[0]}
