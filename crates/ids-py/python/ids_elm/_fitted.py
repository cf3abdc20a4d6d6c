"""A model of the engine, with the labels and the columns that Python knows it by."""

import json
from typing import Any

import numpy as np

from . import _engine
from ._labels import Array
from ._plan import to_json

# The score of a class that the model has no row of, as in the engine.
LOWEST_SCORE = np.finfo(np.float32).min


def features_of(recipe: dict[str, Any]) -> list[str]:
    """The features of a recipe: in the data set's own order, if it is a known one."""
    names = recipe["numbers"] + recipe["categories"]
    published = [name for name in (recipe["schema"] or {}).get("features", []) if name in names]
    return list(dict.fromkeys(published + names))


class Fitted:
    """The engine puts the normal class first, and scikit-learn sorts the labels."""

    def __init__(self, model: _engine.Model, classes: Array | None = None) -> None:
        self.model = model
        self.description: dict[str, Any] = json.loads(model.describe())
        self.recipe: dict[str, Any] = self.description["recipe"]
        self.findings = {name: it.popitem()[1] for name, it in self.description.pop("findings")}
        saved = self.findings.pop("labels", None)
        if classes is None and saved is not None:
            classes = np.array(json.loads(saved))

        names: list[str] = self.description["classes"]
        owned = [] if classes is None else model.classes_of(to_json(classes))
        # `ids update` may have added classes that the saved labels do not cover.
        if classes is None or not set(owned) >= set(range(len(names))):
            classes = np.array(sorted(names), dtype=object)
            owned = [names.index(name) for name in classes]
        self.classes = classes
        self.places = np.array([owned.index(at) for at in range(len(names))])
        self.labels: Array = classes[self.places]

    def predict(self, rows: _engine.Rows, threads: int) -> Array:
        return self.labels.take(np.frombuffer(self.model.verdicts(rows, threads), np.uint32))

    def predict_proba(self, rows: _engine.Rows, threads: int) -> Array:
        return self._by_label(np.frombuffer(self.model.probabilities(rows, threads)), 0.0)

    def decision_function(self, rows: _engine.Rows, threads: int) -> Array:
        scores = np.frombuffer(self.model.scores(rows, threads), np.float32)
        scores = self._by_label(scores, float(LOWEST_SCORE))
        return scores[:, 1] - scores[:, 0] if len(self.classes) == 2 else scores

    def p_values(self, rows: _engine.Rows, threads: int) -> Array:
        return np.frombuffer(self.model.p_values(rows, threads))

    def _by_label(self, values: Array, absent: float) -> Array:
        values = values.reshape(-1, len(self.places))
        table = np.full((len(values), len(self.classes)), absent)
        table[:, self.places] = values
        return table
