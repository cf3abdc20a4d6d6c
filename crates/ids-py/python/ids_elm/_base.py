"""What all the estimators share."""

import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _columns, _engine
from ._fitted import Fitted, features_of
from ._labels import Array, Labels, text_of, usual_normal, weights_of, with_anomaly
from ._plan import Path, Plan, listed, seed_of, threads_of, to_json


def _can_merge(estimator: "BaseClassifier") -> bool:
    return _engine.can_merge(estimator._name())


@dataclass(kw_only=True, eq=False, repr=False)
class BaseClassifier(ClassifierMixin, BaseEstimator):
    """The parameters and methods of every estimator here.

    Parameters
    ----------
    false_alarm_rate : float or None
        The share of normal rows that may be called attacks. Some are held out to set the threshold.
    normal : label or None
        The label of normal traffic, if it is not "normal", "benign", 0 or False.
    encoding : dict or None
        Settings of the encoder, as for `ids train --encode`, such as {"log": False}.
    keep, ignore, categorical : column names or None
        Columns to use although they look like leaks, to leave out, and to take as categories.
    random_state : int, RandomState or None
        The seed. It gives one model at any `n_jobs`.
    n_jobs : int or None
        How many threads to use; all, for None.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.
    ignored_ : dict
        Each column that was left out, and why.
    findings_ : dict
        What the fit chose or measured, such as its "ridge".
    """

    false_alarm_rate: float | None = None
    normal: str | int | bool | None = None
    encoding: Mapping[str, Any] | None = None
    keep: Sequence[str] | None = None
    ignore: Sequence[str] | None = None
    categorical: Sequence[str] | None = None
    random_state: int | np.random.RandomState | None = 1
    n_jobs: int | None = None

    _algorithm: ClassVar[str]
    _takes_one_class: ClassVar[bool] = False

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learns the rows of `X`. A row of weight 3 counts as three such rows."""
        return self._train(_columns.checked(X), y, sample_weight, None)

    @available_if(_can_merge)
    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        forget: float = 1.0,
    ) -> Self:
        """Learns more rows, which may hold new classes, after scaling the old by `forget`.

        The first rows fix the encoder, the nodes and the ridge. They need not hold all `classes`.
        """
        X, declared = _columns.checked(X), None if classes is None else np.unique(classes)
        if not self.__sklearn_is_fitted__():
            return self._train(X, y, sample_weight, declared)
        labels = self._labels(X, y, self._fitted.labels[0])
        labels = labels._replace(name=self._fitted.recipe["label"])
        rows = _columns.labelled_rows(X, self._columns(X), labels, weights_of(sample_weight))
        if isinstance(labels.values[0], str) != isinstance(self.classes_[0], str):
            raise ValueError(f"y holds {labels.values[0]!r}, and the classes are {self.classes_}")
        known = np.union1d(self.classes_, labels.values)
        model = self._fitted.model.update(rows, to_json(known), forget, threads_of(self.n_jobs))
        return self._adopt(Fitted(model, known))

    def predict(self, X: ArrayLike) -> Array:
        """The likeliest class of each row. With a budget, an attack must pass its threshold."""
        rows = self._rows(X)
        return self._fitted.predict(rows, threads_of(self.n_jobs))

    def predict_proba(self, X: ArrayLike) -> Array:
        """The softmax of the scores. It ranks rows well, and is not calibrated."""
        rows = self._rows(X)
        return self._fitted.predict_proba(rows, threads_of(self.n_jobs))

    def decision_function(self, X: ArrayLike) -> Array:
        """A score for each row and class; of two classes, the second's lead over the first."""
        rows = self._rows(X)
        return self._fitted.decision_function(rows, threads_of(self.n_jobs))

    def p_values(self, X: ArrayLike) -> Array:
        """The chance that a normal row scores as high as each row. It needs a budget."""
        rows = self._rows(X)
        return self._fitted.p_values(rows, threads_of(self.n_jobs))

    def explain(self, X: ArrayLike) -> list[dict[str, Any]]:
        """For each row, whether it `is_known` as an attack, and the `reasons` for its score."""
        rows = self._rows(X)
        return list(json.loads(self._fitted.model.explain(rows, threads_of(self.n_jobs))))

    def save(self, path: Path) -> None:
        """Writes a model file, for the `ids` command or for `load`."""
        check_is_fitted(self)
        if self.normal is None and usual_normal(self.classes_) is None:
            first = text_of(self._fitted.labels.tolist()[0])
            message = f"`ids` will take the class {first!r} for normal traffic; say so with normal="
            warnings.warn(message, stacklevel=2)
        self._fitted.model.save(path)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = not self._takes_one_class
        return tags

    def _name(self) -> str:
        return self._algorithm

    def _settings(self) -> dict[str, Any]:
        shared = {field.name for field in fields(BaseClassifier)} - {"false_alarm_rate"}
        return {key: value for key, value in self.get_params().items() if key not in shared}

    def _plan(self, classes: Array | None, /, **encoding: object) -> Plan:
        for key in {"classes", "normal"}.intersection(self.encoding or ()):
            raise ValueError(f"encoding cannot set {key!r}: y gives the classes, with normal=")
        labels = None if classes is None else (to_json(classes), self._normal_among(classes))
        settings, changes = (
            to_json(self._settings()),
            to_json({**(self.encoding or {}), **encoding}),
        )
        return Plan(self._name(), settings, changes, seed_of(self.random_state), labels)

    def _normal_among(self, classes: Array) -> str:
        normal = usual_normal(classes) if self.normal is None else text_of(self.normal)
        if normal is None and (self.false_alarm_rate is not None or len(classes) < 2):
            found = "one class" if len(classes) == 1 else "the classes"
            raise ValueError(
                f"y has {found} {classes[:10].tolist()}, and normal traffic is not there as "
                "normal, benign, 0 or False; name it with normal="
            )
        return text_of(classes.tolist()[0]) if normal is None else normal

    def _classes_for(self, labels: Array) -> Array:
        """The classes of a fit on `labels`: from normal rows alone, one more for anomalies."""
        if self._takes_one_class and len(labels) == 1:
            self._normal_among(labels)
            return with_anomaly(labels)
        return np.unique(labels)

    def _options(self, **more: object) -> dict[str, Any]:
        names = {"keep": self.keep, "ignore": self.ignore, "categorical": self.categorical}
        return {key: listed(value) for key, value in names.items()} | more

    def _labels(self, X: pd.DataFrame | Array, y: ArrayLike | None, normal: object) -> Labels:
        """The labels `y`. Where they may be absent, every row then has the label `normal`."""
        if 0 in X.shape:
            raise ValueError(f"X has the shape {X.shape}, so there is nothing to learn from")
        if y is not None:
            return Labels.of(y)
        if not self._takes_one_class:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")
        return Labels.all_normal(normal, len(X))

    def _recipe(self, X: pd.DataFrame | Array, rows: _engine.Rows, label: str) -> str:
        """Which columns of `X` are features. Those that have no names cannot look like leaks."""
        names, options = _columns.own_names(X), self._options(label=label)
        if names is None:
            names = options["keep"] = _columns.numbered(X.shape[1])
        options["categorical"] += _columns.declared_categories(X, names)
        schema = X.attrs.get(_columns.SCHEMA, "null") if isinstance(X, pd.DataFrame) else "null"
        return rows.recipe(to_json(options), schema, threads_of(self.n_jobs))

    def _train(
        self,
        X: pd.DataFrame | Array,
        y: ArrayLike | None,
        sample_weight: ArrayLike | None,
        declared: Array | None,
    ) -> Self:
        labels, weights = self._labels(X, y, self.normal), weights_of(sample_weight)
        if declared is not None and len(strays := np.setdiff1d(labels.values, declared)):
            raise ValueError(f"y holds {strays.tolist()}, which classes does not list")
        classes = self._classes_for(labels.values if declared is None else declared)
        names = _columns.own_names(X) or _columns.numbered(X.shape[1])
        rows = _columns.labelled_rows(X, _columns.columns_of(X, names), labels, weights)
        recipe = self._recipe(X, rows, labels.name)

        present = len(labels.values)
        if weights is not None and len(weights) == len(X):
            present = int(np.count_nonzero(np.bincount(labels.codes, weights)))
        may_lack = declared is not None or present > 1 or len(classes) > len(labels.values)
        is_partial = bool(present < len(classes) and may_lack and _can_merge(self))
        plan = self._plan(classes)
        model = _engine.Model.train(rows, recipe, plan, is_partial, threads_of(self.n_jobs))
        if declared is None:
            model.check_ready()
        return self._adopt_new(Fitted(model, classes), X)

    def _adopt_new(self, fitted: Fitted, X: pd.DataFrame | Array | None) -> Self:
        """Takes a model that was fitted on the columns of `X`, or on files."""
        if X is None:
            names = features_of(fitted.recipe)
            is_named = names != _columns.numbered(len(names))
            columns = pd.DataFrame(columns=names if is_named else range(len(names)))
        validate_data(self, columns if X is None else X, skip_check_array=True)
        self._adopt(fitted)
        asked = listed(self.ignore)
        leaks = [f"{name!r} ({why})" for name, why in self.ignored_.items() if name not in asked]
        if leaks and X is not None:
            message = f"left out {', '.join(leaks)}; drop them, or name them in ignore= or keep="
            warnings.warn(message, stacklevel=4)
        return self

    def _adopt(self, fitted: Fitted) -> Self:
        self._fitted: Fitted = fitted
        self.classes_: Array = fitted.classes
        self.findings_ = fitted.findings
        self.ignored_: dict[str, str] = dict(fitted.recipe["ignored"])
        return self

    def _columns(self, X: pd.DataFrame | Array) -> list[_columns.Column]:
        """The model's columns in `X`: by name if both have names, and otherwise by place."""
        names, known = _columns.own_names(X), list(getattr(self, "feature_names_in_", ()))
        if not (names and known):
            validate_data(self, X, reset=False, skip_check_array=True)
            names = known or _columns.numbered(X.shape[1])
        places = {name: at for at, name in enumerate(known) if name not in self.ignored_}
        # Where some are spelt otherwise, the engine looks for them among all.
        wanted = places if places and set(places) <= set(names) else None
        categories = self._fitted.recipe["categories"]
        columns = _columns.columns_of(X, names, wanted=wanted, categories=categories)
        # It tells names such as "x" and "X" apart by their order.
        return sorted(columns, key=lambda column: places.get(column.name, len(known)))

    def _rows(self, X: ArrayLike) -> _engine.Rows:
        check_is_fitted(self)
        return _engine.Rows.of_columns(self._columns(_columns.checked(X)), None, None)
