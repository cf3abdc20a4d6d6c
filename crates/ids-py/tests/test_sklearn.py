"""scikit-learn's own checks, and its tools."""

import json
import pickle
from collections.abc import Callable

import ids_elm
import numpy as np
import pandas as pd
import pytest
from ids_elm import BaseClassifier, Detector, ELMClassifier, WeightedELMClassifier, _engine
from ids_elm._estimators import BY_ALGORITHM
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

ESTIMATORS = [
    ELMClassifier(hidden=40),
    WeightedELMClassifier(hidden=40),
    ids_elm.OnlineSequentialELMClassifier(hidden=40),
    ids_elm.IncrementalELMClassifier(hidden=40),
    ids_elm.ErrorMinimisedELMClassifier(hidden=40),
    ids_elm.PrunedELMClassifier(hidden=40),
    ids_elm.KernelELMClassifier(),
    ids_elm.TunedKernelELMClassifier(iterations=2),
    ids_elm.KrillHerdELMClassifier(hidden=20, population=5, iterations=2),
    Detector(hidden=40, false_alarm_rate=None),
    # The checks have a handful of normal rows, which is too few for any lower rate.
    Detector(hidden=40, false_alarm_rate=0.5),
    ids_elm.Classifier(settings={"first.hidden": 40, "second.trees": 10}),
]


WEIGHTS = "check_sample_weight_equivalence_on_dense_data"
WITHOUT_NORMAL_LABEL = [
    "check_classifier_data_not_an_array",
    "check_classifiers_classes",
    "check_estimators_dtypes",
    "check_fit2d_1feature",
    "check_sample_weights_not_an_array",
    "check_sample_weights_not_overwritten",
    "check_sample_weights_pandas_series",
    "check_sample_weights_shape",
]


def expected_failures(estimator: BaseClassifier) -> dict[str, str]:
    if estimator.false_alarm_rate is not None:
        return {
            **dict.fromkeys(WITHOUT_NORMAL_LABEL, "a budget will not guess which label is normal"),
            "check_classifiers_train": "this budget spends half the normal rows on false alarms",
            WEIGHTS: "rows are held out by their place, which the check shuffles",
        }
    match estimator:
        case Detector() | ids_elm.IncrementalELMClassifier() | ids_elm.KrillHerdELMClassifier():
            return {WEIGHTS: "it allows 1e-7, which is below the rounding of float32 products"}
        case ids_elm.Classifier():
            return {WEIGHTS: "a forest's random draws differ between weights and copies"}
    return {}


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_check_estimator(estimator: BaseClassifier) -> None:
    expected = expected_failures(estimator)
    results = check_estimator(
        estimator, expected_failed_checks=expected, on_fail=None, on_skip=None
    )
    failed = {it["check_name"]: it["exception"] for it in results if it["status"] == "failed"}
    assert not failed
    assert sum(it["status"] == "passed" for it in results) > 40


def test_every_estimator_is_checked() -> None:
    exported = {getattr(ids_elm, name) for name in ids_elm.__all__ if name[0].isupper()}
    assert {type(estimator) for estimator in ESTIMATORS} == exported - {BaseClassifier}


@pytest.mark.parametrize("kind", dict.fromkeys(BY_ALGORITHM.values()))
def test_parameters_and_defaults_are_the_engines(kind: Callable[[], BaseClassifier]) -> None:
    engines = json.loads(_engine.default_settings(kind()._name()))
    assert kind()._settings() == {"false_alarm_rate": None} | engines


def test_grid_search_over_a_pipeline(X: pd.DataFrame, y: pd.Series, later: pd.DataFrame) -> None:
    prepare = make_column_transformer((OneHotEncoder(), ["service"]), remainder=StandardScaler())
    grid = {"elmclassifier__hidden": np.array([1, 60]), "elmclassifier__ridge": [1e-3, "auto"]}
    search = GridSearchCV(make_pipeline(prepare, ELMClassifier()), grid, cv=3).fit(X, y)
    assert search.best_params_["elmclassifier__hidden"] == 60
    assert search.score(later[X.columns], later["label"]) > 0.9


def test_grid_search_in_other_processes_on_text_columns(X: pd.DataFrame, y: pd.Series) -> None:
    def scores(n_jobs: int) -> list[float]:
        grid = {"false_alarm_rate": [0.01, 0.2]}
        search = GridSearchCV(Detector(hidden=40), grid, cv=2, n_jobs=n_jobs, error_score="raise")
        return list(search.fit(X, y).cv_results_["mean_test_score"])

    strict, lax = scores(2)
    assert [strict, lax] == scores(1)
    assert strict > 0.95 > lax


def test_bagging_may_give_a_class_no_weight(X: pd.DataFrame, y: pd.Series) -> None:
    numbers = X.drop(columns="service")
    bag = BaggingClassifier(ELMClassifier(hidden=10), 20, max_samples=30, random_state=0)
    assert bag.fit(numbers, y).score(numbers, y) > 0.9


def test_a_pickle_scores_and_learns_as_the_original(X: pd.DataFrame, y: pd.Series) -> None:
    original = Detector(hidden=40).fit(X[:2000], y[:2000])
    copy = pickle.loads(pickle.dumps(original))
    for estimator in original, copy:
        estimator.partial_fit(X[2000:], y[2000:])
    assert np.array_equal(copy.decision_function(X), original.decision_function(X))
    assert not hasattr(clone(copy), "classes_")
