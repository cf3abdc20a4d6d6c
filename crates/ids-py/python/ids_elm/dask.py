"""One model from a Dask DataFrame or from many files, and scoring over their partitions.

Rows stay where they are. Each partition gives a few megabytes of counts, sample rows and sums,
which are added up in a tree. Dask schedules all of it, and repeats the work of a lost worker.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias, TypeVar

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.delayed import Delayed, delayed
from sklearn.utils.validation import check_is_fitted

from . import _columns, _engine
from ._base import BaseClassifier, _can_merge
from ._fitted import Fitted
from ._labels import Array, Labels, name_of, text_of
from ._plan import Path, Plan, listed, threads_of, to_json
from ._read import Level

__all__ = ["decision_function", "fit", "fit_files", "p_values", "predict", "predict_proba"]

Estimator = TypeVar("Estimator", bound=BaseClassifier)
Data: TypeAlias = dd.DataFrame | Path | Iterable[Path]

# How many results one task adds up. It holds them all at once.
FAN_IN = 8
# The rows that a frame's columns are judged by.
HEAD_ROWS = 200
# The columns in which labels and weights travel with their rows.
LABEL, WEIGHT = "__ids_label__", "__ids_weight__"


@dataclass
class _Frame:
    """A partition of a DataFrame."""

    frame: pd.DataFrame
    label: str

    def features(self) -> pd.DataFrame:
        return self.frame.drop(columns=[LABEL, WEIGHT], errors="ignore")

    def labels(self) -> Labels:
        return Labels.of(self.frame[LABEL])._replace(name=self.label)

    def rows(self) -> _engine.Rows:
        X = self.features()
        columns = _columns.columns_of(X, _columns.own_names(X) or _columns.numbered(X.shape[1]))
        weights = self.frame[WEIGHT].to_numpy(np.float64) if WEIGHT in self.frame else None
        return _columns.labelled_rows(X, columns, self.labels(), weights)


@dataclass
class _File:
    path: str
    labels: str | None

    def rows(self) -> _engine.Rows:
        return _engine.Rows.of_files([self.path], self.labels)


# Each is a file, or gives a frame.
Parts: TypeAlias = "Sequence[_File | Delayed]"


def fit(
    estimator: Estimator,
    X: dd.DataFrame,
    y: dd.Series | str | None = None,
    sample_weight: dd.Series | str | None = None,
) -> Estimator:
    """Fits `estimator` as `estimator.fit` would on all of `X`, and returns it.

    `y` and `sample_weight` are series, or the names of columns, which are then no features.
    """
    _check(estimator)
    if not isinstance(X, dd.DataFrame):
        raise TypeError(f"X is a {type(X).__name__}, not a Dask DataFrame; files go to fit_files")
    given = {LABEL: y, WEIGHT: sample_weight}
    extra = {
        key: X[it] if isinstance(it, str) else it for key, it in given.items() if it is not None
    }
    if y is None:
        (extra[LABEL],) = estimator._labels(
            np.empty((1, 1)), None, estimator.normal
        ).values.tolist()
    frame = X.assign(**extra).drop(columns=[it for it in given.values() if isinstance(it, str)])
    label = name_of(extra[LABEL])

    partitions = frame.to_delayed()
    heads = (partition.head(HEAD_ROWS).compute() for partition in partitions)
    head = _Frame(next((rows for rows in heads if len(rows)), frame._meta), label)
    features = head.features()
    estimator._labels(features, head.frame[LABEL], None)
    recipe = estimator._recipe(features, head.rows(), label)
    parts = [delayed(_Frame)(partition, label) for partition in partitions]
    threads = _task_threads(estimator)
    summary, labels = _summary(parts, recipe, estimator._plan(None), threads)
    classes = estimator._classes_for(labels)
    model = _fit(estimator, parts, summary, estimator._plan(classes))
    return estimator._adopt_new(Fitted(model, classes), features)


def fit_files(
    estimator: Estimator,
    paths: Path | Iterable[Path],
    *,
    label: str | None = None,
    classes: Level = "family",
    labels: Path | None = None,
    only: Sequence[str] = (),
    schema: Path | None = None,
    normal_only: bool = False,
) -> Estimator:
    """Fits `estimator` as `ids train` would on `paths`, which every worker must be able to open.

    Each path is a partition. The other arguments are that command's flags.
    """
    _check(estimator)
    # As in `ids train`, a file that is given twice counts once.
    once = dict.fromkeys(map(os.path.abspath, listed(paths)))
    parts, threads = _files(once, labels), _task_threads(estimator)
    schemas = list(map(os.path.abspath, listed(schema)))
    more = {"label": label, "only": listed(only), "schemas": schemas, "normal_only": normal_only}
    options = to_json(estimator._options(**more))
    recipes = [delayed(_recipe)(part, options, threads) for part in parts]
    recipe = _tree(_join_recipes, recipes).compute()
    normal = None if estimator.normal is None else text_of(estimator.normal)
    plan = estimator._plan(None, classes=classes, normal=normal)
    summary, _ = _summary(parts, recipe, plan, threads)
    return estimator._adopt_new(Fitted(_fit(estimator, parts, summary, plan)), None)


def predict(estimator: BaseClassifier, data: Data) -> dd.Series:
    """The class of each row of a Dask DataFrame or of some files, not yet computed."""
    return _map("predict", estimator, data)


def predict_proba(estimator: BaseClassifier, data: Data) -> dd.DataFrame:
    """As `predict`, with a column of probabilities for each class."""
    return _map("predict_proba", estimator, data)


def decision_function(estimator: BaseClassifier, data: Data) -> dd.DataFrame | dd.Series:
    """As `predict`, with a column of scores for each class, or one for two classes."""
    return _map("decision_function", estimator, data)


def p_values(estimator: BaseClassifier, data: Data) -> dd.Series:
    """As `predict`, with the chance that a normal row scores as high."""
    return _map("p_values", estimator, data)


def _check(estimator: BaseClassifier) -> None:
    if not _can_merge(estimator):
        name = estimator._name()
        raise ValueError(f"{name} models cannot be fitted in parts; those with partial_fit can")


def _task_threads(estimator: BaseClassifier) -> int:
    """Dask runs a task on each of a worker's threads, so by default a task takes only one."""
    return threads_of(estimator.n_jobs) or 1


def _files(paths: Path | Iterable[Path], labels: Path | None = None) -> list[_File]:
    rules = None if labels is None else os.path.abspath(labels)
    if not (files := listed(paths)):
        raise ValueError("no file was given")
    return [_File(os.path.abspath(path), rules) for path in files]


def _tree(join: Callable[..., Any], results: list[Delayed], *shared: Delayed) -> Delayed:
    """Joins neighbours in order, so that the total does not depend on which finish first."""
    while len(results) > 1:
        groups = (results[at : at + FAN_IN] for at in range(0, len(results), FAN_IN))
        results = [delayed(join)(*shared, group) for group in groups]
    return results[0]


def _summary(parts: Parts, recipe: str, plan: Plan, threads: int) -> tuple[bytes, Array]:
    summarise = delayed(partial(_summarise, recipe, plan, threads))
    summary, labels = _tree(_join_summaries, [summarise(part) for part in parts]).compute()
    is_text = any(isinstance(label, str) for label in labels)
    return summary, np.array(sorted(labels), object if is_text else None)


def _fit(estimator: BaseClassifier, parts: Parts, summary: bytes, plan: Plan) -> _engine.Model:
    """The passes are computed one by one, or Dask would hold every partition from first to last."""
    alone = _engine.Job.of(summary, plan, threads_of(estimator.n_jobs))
    job = delayed(_engine.Job.of(summary, plan, _task_threads(estimator)))
    draws: Sequence[bytes | None] = [None] * len(parts)
    if estimator.false_alarm_rate is not None:
        draws = alone.draws(dask.compute(*(delayed(_survey)(job, part) for part in parts)))
    each = list(zip(parts, draws, strict=True))
    sample = _tree(_engine.Job.join_samples, [delayed(_sample)(job, *it) for it in each], job)
    sample, layer = dask.persist(sample, delayed(_engine.Job.layer)(alone, sample))
    delayed(len)(layer).compute()
    sums = _tree(_engine.Job.join_sums, [delayed(_sum)(job, *it, layer) for it in each], job, layer)
    model: _engine.Model = delayed(_engine.Job.finish)(alone, plan, layer, sample, sums).compute()
    return model


def _recipe(part: _File, options: str, threads: int) -> str:
    return part.rows().recipe(options, "null", threads)


def _join_recipes(recipes: list[str]) -> str:
    return _engine.join_recipes(recipes[0], recipes[1:])


def _summarise(
    recipe: str, plan: Plan, threads: int, part: _Frame | _File
) -> tuple[bytes, set[Any]]:
    labels = set(part.labels().values.tolist()) if isinstance(part, _Frame) else set()
    return _engine.summarise(part.rows(), recipe, plan, threads), labels


def _join_summaries(results: list[tuple[bytes, set[Any]]]) -> tuple[bytes, set[Any]]:
    summaries, labels = zip(*results, strict=True)
    return _engine.join_summaries(summaries), set().union(*labels)


def _survey(job: _engine.Job, part: _Frame | _File) -> bytes:
    return job.survey(part.rows())


def _sample(job: _engine.Job, part: _Frame | _File, draws: bytes | None) -> bytes:
    return job.sample(part.rows(), draws)


def _sum(job: _engine.Job, part: _Frame | _File, draws: bytes | None, layer: bytes) -> bytes:
    return job.sum(part.rows(), draws, layer)


def _map(method: str, estimator: BaseClassifier, data: Data) -> Any:  # noqa: ANN401
    check_is_fitted(estimator)
    shared = delayed(estimator, traverse=False)
    if isinstance(data, dd.DataFrame):
        return data.map_partitions(
            _score, shared, method, meta=_score(data._meta, estimator, method)
        )
    recipe = estimator._fitted.recipe
    meta = _score(pd.DataFrame(columns=recipe["numbers"] + recipe["categories"]), estimator, method)
    return dd.from_delayed([delayed(_score)(part, shared, method) for part in _files(data)], meta)


def _score(
    part: pd.DataFrame | _File, estimator: BaseClassifier, method: str
) -> pd.Series | pd.DataFrame:
    rows, index = (
        (part.rows(), None) if isinstance(part, _File) else (estimator._rows(part), part.index)
    )
    values = getattr(estimator._fitted, method)(rows, _task_threads(estimator))
    if values.ndim == 1:
        return pd.Series(values, index, values.dtype, name=method)
    return pd.DataFrame(values, index, estimator.classes_)
