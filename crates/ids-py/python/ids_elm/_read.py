"""The readers of `ids`: tables, logs and captures as pandas frames."""

import json
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from . import _engine
from ._base import BaseClassifier
from ._columns import SCHEMA
from ._fitted import features_of
from ._plan import Path, listed, threads_of, to_json

if TYPE_CHECKING:
    from ._engine import _Contents

Level: TypeAlias = Literal["binary", "family", "attack"]


def read(
    paths: Path | Iterable[Path],
    *,
    label: str | None = None,
    classes: Level = "family",
    normal: str | None = None,
    labels: Path | None = None,
    ignore: Sequence[str] = (),
    only: Sequence[str] = (),
    keep: Sequence[str] = (),
    categorical: Sequence[str] = (),
    schema: Path | None = None,
    n_jobs: int | None = None,
) -> tuple[pd.DataFrame, pd.Series | None]:
    """The features `X` and the classes `y` that `ids train` would find; no `y` if no labels.

    The arguments are that command's flags, and `only` lists the only columns to use.
    `X.attrs["ignored"]` says which columns were left out, and why. Times become the index.
    """
    names = {"ignore": ignore, "only": only, "keep": keep, "categorical": categorical}
    options = {key: listed(it) for key, it in names.items()}
    flags = to_json({**options, "label": label, "schemas": listed(schema)})
    encoding = to_json({"classes": classes, "normal": normal})
    return _frames(_engine.Rows.read(listed(paths), labels, flags, encoding, threads_of(n_jobs)))


def read_like(
    estimator: BaseClassifier,
    paths: Path | Iterable[Path],
    *,
    labelled: bool = True,
    labels: Path | None = None,
) -> tuple[pd.DataFrame, pd.Series | None]:
    """The features and classes of a fitted `estimator` in other files, as `ids eval` reads them."""
    check_is_fitted(estimator)
    fitted, files = estimator._fitted, _engine.Rows.of_files(listed(paths), labels)
    X, y = _frames(files.read_like(fitted.model, labelled, threads_of(estimator.n_jobs)))
    if y is not None:
        own = dict(zip(fitted.description["classes"], fitted.labels.tolist(), strict=True))
        y = y.cat.rename_categories(own)
    return X, y


def _frames(contents: "_Contents") -> tuple[pd.DataFrame, pd.Series | None]:
    for note in contents["notes"]:
        warnings.warn(note, stacklevel=3)
    recipe, times = json.loads(contents["recipe"]), contents["times"]
    index = None if times is None else pd.to_datetime(np.frombuffer(times), unit="s", utc=True)
    shape = len(recipe["numbers"]), contents["rows"]
    numbers = np.frombuffer(contents["numbers"], np.float32).reshape(shape)
    texts = [_categories(values, codes) for values, codes in contents["texts"]]
    y = None if recipe["label"] is None else pd.Series(texts.pop(), index, name="label")

    names = recipe["numbers"] + recipe["categories"]
    columns = dict(zip(names, [*numbers, *texts], strict=True))
    X = pd.DataFrame({name: columns[name] for name in features_of(recipe)}, index, copy=False)
    X.attrs = {"ignored": dict(recipe["ignored"]), SCHEMA: to_json(recipe["schema"])}
    return X, y


def _categories(values: list[str], codes: bytearray) -> pd.Categorical:
    column = pd.Categorical.from_codes(np.frombuffer(codes, np.int32), values)
    return column.set_categories(sorted(value for value in values if value))
