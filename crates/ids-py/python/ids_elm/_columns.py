"""Arrays and frames as columns that the engine reads in place."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api import types
from sklearn.utils import check_array

from . import _engine
from ._labels import Array, Labels, text_of

# The key in `DataFrame.attrs` under which `read` leaves the data set's description.
SCHEMA = "ids_schema"
NUMERIC = {"integer", "floating", "mixed-integer-float", "decimal", "boolean"}


class Column(NamedTuple):
    """Numbers, or for text each row's place among the `values`."""

    name: str
    cells: Array
    values: Sequence[str] | None = None


def checked(X: object) -> Any:  # noqa: ANN401
    """A frame as it is, and anything else as an array of two axes."""
    if isinstance(X, pd.DataFrame):
        return X
    return check_array(X, dtype=None, ensure_all_finite=False, input_name="X")


def own_names(X: pd.DataFrame | Array) -> list[str] | None:
    names = list(X.columns) if isinstance(X, pd.DataFrame) else []
    return names if names and all(isinstance(name, str) for name in names) else None


def numbered(count: int) -> list[str]:
    """Names for columns that have none, padded so that they sort in order."""
    digits = len(str(count - 1))
    return [f"x{at:0{digits}}" for at in range(count)]


def columns_of(
    X: pd.DataFrame | Array,
    names: Sequence[str],
    *,
    wanted: Collection[str] | None = None,
    categories: Collection[str] = (),
) -> list[Column]:
    """The `wanted` columns of `X`, under `names`. A model takes its `categories` as text."""
    if isinstance(X, np.ndarray):
        if X.dtype.kind in "biuf":
            return list(map(Column, names, _plain(X).T))
        X = pd.DataFrame(X)
    return [
        _column(name, series, name in categories)
        for name, (_, series) in zip(names, X.items(), strict=True)
        if wanted is None or name in wanted
    ]


def labelled_rows(
    X: pd.DataFrame | Array, columns: list[Column], labels: Labels, weights: Array | None
) -> _engine.Rows:
    """Rows to learn from. A column of `X` with the labels' name gives way to them."""
    if len(labels.codes) != len(X):
        raise ValueError(f"X has {len(X)} rows, and y has {len(labels.codes)} labels")
    texts = [text_of(label) for label in labels.values.tolist()]
    features = [column for column in columns if column.name != labels.name]
    index = getattr(X, "index", None)
    times = _seconds(index) if isinstance(index, pd.DatetimeIndex) else None
    return _engine.Rows.of_columns([(labels.name, labels.codes, texts), *features], times, weights)


def declared_categories(X: pd.DataFrame | Array, names: Sequence[str]) -> list[str]:
    if not isinstance(X, pd.DataFrame):
        return []
    kinds = zip(names, X.dtypes, strict=True)
    return [name for name, kind in kinds if isinstance(kind, pd.CategoricalDtype)]


def _column(name: str, series: pd.Series, is_category: bool) -> Column:
    kind = series.dtype
    if isinstance(kind, pd.CategoricalDtype):
        return Column(name, series.array.codes, list(map(str, kind.categories.tolist())))
    if types.is_datetime64_any_dtype(kind):
        return Column(name, _seconds(pd.DatetimeIndex(series)))
    if types.is_timedelta64_dtype(kind):
        return Column(name, series.dt.total_seconds().to_numpy())
    if types.is_complex_dtype(kind):
        raise ValueError(f"Complex data not supported: column {name!r} holds it")
    is_numeric = types.is_numeric_dtype(kind) or types.infer_dtype(series) in NUMERIC
    if is_numeric and not is_category:
        if isinstance(kind, np.dtype) and kind.kind in "biuf":
            return Column(name, _plain(series.to_numpy()))
        return Column(name, series.to_numpy(np.float64, na_value=np.nan))
    try:
        codes, values = pd.factorize(series)
    except TypeError as error:
        message = f"each cell of the argument must be a string or a number, but in {name!r}"
        raise TypeError(f"{message} is an {error}") from None
    return Column(name, codes, list(map(str, values.tolist())))


def _plain(numbers: Array) -> Array:
    is_odd_float = numbers.dtype.kind == "f" and numbers.itemsize not in (4, 8)
    return numbers if numbers.dtype.isnative and not is_odd_float else numbers.astype(np.float64)


def _seconds(times: pd.DatetimeIndex) -> Array:
    seconds: Array = (times - pd.Timestamp(0, tz=times.tz)).total_seconds().to_numpy()
    return seconds
