"""Python's values in the form that the engine takes."""

import json
import numbers
import os
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import joblib
import numpy as np
from sklearn.utils import check_random_state

Path: TypeAlias = str | os.PathLike[str]


class Plan(NamedTuple):
    """What is to be fitted. `labels` has each class and the normal one, unless files decide."""

    algorithm: str
    settings: str
    encoding: str
    seed: int
    labels: tuple[str, str] | None


def to_json(value: object) -> str:
    def plain(value: object) -> object:
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        raise TypeError(f"{value!r} is not a number, a text, a list or a dict")

    return json.dumps(value, default=plain, allow_nan=False)


def listed(one_or_more: Path | Iterable[Path] | None) -> list[Any]:
    if isinstance(one_or_more, str | os.PathLike):
        return [one_or_more]
    return [] if one_or_more is None else list(one_or_more)


def seed_of(random_state: object) -> int:
    """A number is the seed of `ids train --seed`. Anything else draws one."""
    if not isinstance(random_state, numbers.Integral):
        return int(check_random_state(random_state).randint(2**31))
    if not 0 <= int(random_state) < 2**64:
        raise ValueError(f"random_state={random_state} must be from 0 to 2**64 - 1")
    return int(random_state)


def threads_of(n_jobs: int | None) -> int:
    return 0 if n_jobs is None else int(joblib.effective_n_jobs(n_jobs))
