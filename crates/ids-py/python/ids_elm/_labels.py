"""Labels of any type, and weights."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from . import _engine
from ._plan import to_json

Array: TypeAlias = NDArray[Any]


class Labels(NamedTuple):
    """The name of a column of labels, its distinct values, and each row's place among them."""

    name: str
    values: Array
    codes: Array

    @classmethod
    def of(cls, y: ArrayLike) -> "Labels":
        codes, values = pd.factorize(y if isinstance(y, pd.Series) else column_or_1d(y, warn=True))
        if (codes < 0).any():
            raise ValueError(f"Input y contains NaN: row {codes.argmin()} has no label")
        values = np.asarray(values)
        # Repeated, or it would warn that labels which never repeat may be a regression's.
        check_classification_targets(values.repeat(3))
        return cls(name_of(y), values, codes)

    @classmethod
    def all_normal(cls, normal: object, rows: int) -> "Labels":
        values = np.array(["normal" if normal is None else normal])
        return cls("label", values, np.zeros(rows, np.uint8))


def name_of(y: object) -> str:
    name = getattr(y, "name", None)
    return name if isinstance(name, str) and name else "label"


def text_of(label: object) -> str:
    return label if isinstance(label, str) else to_json(label)


def usual_normal(classes: Array) -> str | None:
    """The label that says by its name that it is normal traffic."""
    return max(filter(_engine.is_normal, map(text_of, classes.tolist())), default=None)


def with_anomaly(normal: Array) -> Array:
    """The one label `normal`, and one of the same type for all that is unlike it."""
    (label,) = normal.tolist()
    other = "anomaly" if isinstance(label, str) else type(label)(not label)
    return np.union1d(normal, [other])


def weights_of(sample_weight: ArrayLike | None) -> Array | None:
    if sample_weight is None:
        return None
    weights: Array = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.ndim != 1:
        raise ValueError(f"sample_weight has the shape {weights.shape}, and must have one axis")
    if not weights.any():
        raise ValueError("every sample weight is zero, so there is nothing to learn from")
    return weights
