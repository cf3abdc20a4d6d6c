"""What is learned: weights, batches, labels and the budget."""

import numpy as np
import pandas as pd
import pytest
from ids_elm import Detector, ELMClassifier, IncrementalELMClassifier, KernelELMClassifier
from numpy.testing import assert_allclose
from sklearn.kernel_ridge import KernelRidge


def test_the_kernel_elm_is_kernel_ridge_regression() -> None:
    random = np.random.default_rng(1)
    X, y = random.normal(size=(80, 3)), random.integers(3, size=80)
    plain = {"log": False, "scaling": "none"}
    ours = KernelELMClassifier(kernel="linear", width=1, offset=0, ridge=0.5, encoding=plain)
    theirs = KernelRidge(kernel="linear", alpha=0.5).fit(X, 2 * np.eye(3)[y] - 1)
    assert_allclose(ours.fit(X, y).decision_function(X), theirs.predict(X), atol=1e-5)


def test_weights_are_copies(X: pd.DataFrame, y: pd.Series) -> None:
    weights = np.random.default_rng(1).integers(4, size=len(X))
    copies = X.index.repeat(weights)
    weighted = ELMClassifier(hidden=50).fit(X, y, weights).decision_function(X)
    copied = ELMClassifier(hidden=50).fit(X.loc[copies], y[copies]).decision_function(X)
    assert_allclose(weighted, copied, atol=1e-3)
    assert abs(weighted - ELMClassifier(hidden=50).fit(X, y).decision_function(X)).max() > 0.05


def test_batches_add_up_whatever_their_cuts(X: pd.DataFrame, y: pd.Series) -> None:
    def learned(*cuts: int) -> np.ndarray:
        elm = ELMClassifier(hidden=50)
        for start, stop in zip((0, *cuts), (*cuts, len(X)), strict=True):
            elm.partial_fit(X[start:stop], y[start:stop])
        return elm.decision_function(X)

    assert_allclose(learned(500), learned(500, 501, 2000), atol=1e-3)
    first = ELMClassifier(hidden=50).fit(X[:500], y[:500]).decision_function(X)
    assert abs(learned(500) - first).max() > 0.05


@pytest.mark.parametrize("first", ["normal", "flood"])
def test_the_first_batch_may_hold_one_class(X: pd.DataFrame, y: pd.Series, first: str) -> None:
    elm = ELMClassifier(hidden=50, ridge=0.1)
    elm.partial_fit(X[y == first], y[y == first], classes=y.unique())
    assert list(elm.classes_) == sorted(y.unique())
    assert set(elm.predict(X)) == {first}
    assert elm.partial_fit(X[y != first], y[y != first]).score(X, y) > 0.9


def test_a_later_batch_may_bring_a_class(X: pd.DataFrame, y: pd.Series) -> None:
    elm = ELMClassifier(hidden=50).fit(X[y != "flood"], y[y != "flood"])
    assert elm.partial_fit(X[y == "flood"], y[y == "flood"]).score(X, y) > 0.95
    assert not hasattr(IncrementalELMClassifier(), "partial_fit")


def test_forgetting_lets_new_labels_win(X: pd.DataFrame, y: pd.Series) -> None:
    swapped = y.replace({"flood": "scan", "scan": "flood"})
    elm = ELMClassifier(hidden=50).fit(X, y).partial_fit(X[:1000], swapped[:1000], forget=0.01)
    assert elm.score(X, swapped) > 0.95


def test_the_budget_holds_on_later_rows(X: pd.DataFrame, y: pd.Series, later: pd.DataFrame) -> None:
    detector = Detector(hidden=60, false_alarm_rate=0.05).fit(X, y)
    alerts, is_normal = detector.predict(later) != "normal", later["label"] == "normal"
    assert 0.025 < alerts[is_normal].mean() < 0.075
    assert alerts[~is_normal].mean() > 0.95
    assert np.array_equal(detector.p_values(later) <= 0.05, alerts)


def test_normal_rows_alone_are_enough(X: pd.DataFrame, y: pd.Series) -> None:
    normal = X[y == "normal"]
    detector = Detector(hidden=60).fit(normal)
    assert list(detector.classes_) == ["anomaly", "normal"]
    assert (detector.predict(X[y == "flood"]) == "anomaly").mean() > 0.9
    numbered = Detector(hidden=60).fit(normal, np.zeros(len(normal), int))
    assert np.array_equal(numbered.predict(X) == 1, detector.predict(X) == "anomaly")
    assert list(numbered.partial_fit(normal).classes_) == [0, 1]
    assert list(numbered.fit(normal).classes_) == ["anomaly", "normal"]

    odd = normal[:1].assign(count=1e6)
    (explanation,) = detector.explain(odd)
    assert explanation["reasons"][0]["feature"] == "count"
    assert not explanation["is_known"]


def test_the_normal_class_is_found_by_name_and_never_guessed(X: pd.DataFrame, y: pd.Series) -> None:
    expected = Detector(hidden=30).fit(X, y).predict(X) == "normal"
    assert np.array_equal(
        Detector(hidden=30).fit(X, y.replace("normal", "BENIGN")).predict(X) == "BENIGN", expected
    )
    quiet = y.replace("normal", "quiet")
    with pytest.raises(ValueError, match="name it with normal="):
        Detector().fit(X, quiet)
    with pytest.raises(ValueError, match='labelled "calm"'):
        Detector(normal="calm").fit(X, quiet)
    named = Detector(hidden=30, normal="quiet").fit(X, quiet)
    assert np.array_equal(named.predict(X) == "quiet", expected)


def test_a_seed_gives_one_model_at_any_thread_count(X: pd.DataFrame, y: pd.Series) -> None:
    def scores(**parameters: int) -> np.ndarray:
        return ELMClassifier(hidden=50, **parameters).fit(X, y).decision_function(X)

    assert np.array_equal(scores(n_jobs=1), scores(n_jobs=3))
    assert not np.array_equal(scores(), scores(random_state=2))
