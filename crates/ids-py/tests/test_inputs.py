"""Arrays and frames of every kind, and mistakes."""

import tracemalloc
from collections.abc import Callable

import numpy as np
import pandas as pd
import pytest
from ids_elm import Classifier, Detector, ELMClassifier


def scores(X: object, y: object, **parameters: object) -> np.ndarray:
    return ELMClassifier(hidden=20, **parameters).fit(X, y).decision_function(X)


def unaligned(X: np.ndarray) -> np.ndarray:
    return np.frombuffer(b"\0" + X.tobytes(), X.dtype, offset=1).reshape(X.shape)


LAYOUTS = {
    "float32": lambda X: X.astype(np.float32),
    "fortran": np.asfortranarray,
    "backwards": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "strided": lambda X: X.repeat(2, axis=1)[:, ::2],
    "int16": lambda X: X.astype(np.int16),
    "uint64": lambda X: X.astype(np.uint64),
    "unaligned": unaligned,
}
CONVERTED = {
    "float16": lambda X: X.astype(np.float16),
    "big-endian": lambda X: X.astype(">f8"),
    "objects": lambda X: X.astype(object),
    "texts": lambda X: X.astype(str),
    "lists": np.ndarray.tolist,
    "frame": pd.DataFrame,
    "nullable": lambda X: pd.DataFrame(X).astype("Int64"),
    "arrow": lambda X: pd.DataFrame(X).astype("float64[pyarrow]"),
}


@pytest.mark.parametrize("name", LAYOUTS | CONVERTED)
def test_every_layout_gives_the_same_model(name: str) -> None:
    X = np.random.default_rng(1).integers(100, size=(5000, 12)).astype(float)
    y = X[:, 0] + X[:, 11] > 100
    assert np.array_equal(scores((LAYOUTS | CONVERTED)[name](X), y), scores(X, y))


@pytest.mark.parametrize("lay_out", [*LAYOUTS.values(), pd.DataFrame], ids=[*LAYOUTS, "frame"])
def test_numbers_are_not_copied(lay_out: Callable[[np.ndarray], object]) -> None:
    plain = np.random.default_rng(1).integers(100, size=(10_000, 200)).astype(float)
    X, y = lay_out(plain), plain[:, 0] > 50
    tracemalloc.start()
    try:
        scores(X, y)
        assert tracemalloc.get_traced_memory()[1] < plain.size
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", [object, "category", "string[python]", "string[pyarrow]"])
def test_text_of_any_type_is_categories(X: pd.DataFrame, y: pd.Series, kind: object) -> None:
    X.loc[::7, "service"] = None
    assert np.array_equal(scores(X.astype({"service": kind}), y.astype(kind)), scores(X, y))
    assert ELMClassifier(hidden=20).fit(X[["service"]], y).score(X, y) > 0.7


def test_columns_are_found_by_name(X: pd.DataFrame, y: pd.Series) -> None:
    X = X.rename(columns={"received": "SENT"})
    elm = ELMClassifier(hidden=20).fit(X, y)
    shuffled = X[X.columns[::-1]].assign(extra=[{}] * len(X))
    assert np.array_equal(elm.decision_function(shuffled), elm.decision_function(X))
    with pytest.raises(ValueError, match='there is no column "count"'):
        elm.predict(X.drop(columns="count"))


def test_gaps_get_the_mean_and_new_categories_are_no_error(X: pd.DataFrame, y: pd.Series) -> None:
    elm = ELMClassifier(hidden=20, encoding={"log": False}).fit(X, y)
    rows = X.loc[[0, 0, 0]].assign(sent=[X["sent"].mean(), np.nan, np.inf], service="gopher")
    mean, *gaps = elm.decision_function(rows)
    np.testing.assert_allclose(gaps, [mean, mean], atol=1e-5)


def test_leaks_are_left_out_with_a_warning(X: pd.DataFrame, y: pd.Series) -> None:
    leaky = X.assign(src_ip=np.where(y == "normal", "10.0.0.1", "10.6.6.6"), label=y)
    with pytest.warns(UserWarning, match=r"'src_ip' \(an address\)"):
        assert np.array_equal(scores(leaky, y), scores(X, y))
    assert np.array_equal(scores(leaky, y, ignore=["src_ip"]), scores(X, y))
    kept = scores(leaky, y, keep=["src_ip"], categorical=["src_ip"])
    assert not np.array_equal(kept, scores(X, y))


def test_with_times_the_latest_rows_set_the_threshold(X: pd.DataFrame, y: pd.Series) -> None:
    times = pd.date_range("2024-01-01", periods=len(X), freq="s")
    by_index = Detector(hidden=20).fit(X.set_index(times), y)
    by_column = Detector(hidden=20, ignore=["seen"]).fit(X.assign(seen=times), y)
    assert by_index.findings_["held_out"].endswith("from the latest period")
    assert np.array_equal(by_index.p_values(X), by_column.p_values(X))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (ELMClassifier(hidden=0), "hidden=0 is not allowed"),
        (ELMClassifier(hidden=2.5), "setting hidden: invalid type"),
        (ELMClassifier(activation="step up"), "unknown variant `step up`"),
        (ELMClassifier(encoding={"logs": True}), 'has no setting "logs"'),
        (ELMClassifier(encoding={"classes": "binary"}), "y gives the classes"),
        (ELMClassifier(keep=["nothing"]), 'there is no column "nothing"'),
        (ELMClassifier(random_state=-1), "random_state=-1"),
        (Detector(false_alarm_rate=0.0001), "normal rows"),
        (Classifier(model="oak"), 'there is no model "oak"'),
    ],
    ids=repr,
)
def test_bad_parameters(estimator: Classifier, message: str, X: pd.DataFrame, y: pd.Series) -> None:
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, y)


def test_bad_data_is_named_and_the_model_stays(X: pd.DataFrame, y: pd.Series) -> None:
    elm = ELMClassifier(hidden=20).fit(X, y)
    before = elm.decision_function(X)
    typo = X.astype({"sent": object})
    typo.loc[17, "sent"] = "12x"
    mistakes = {
        'row 17: column "sent" holds "12x"': (typo, y, None),
        "row 3 has no label": (X, y.mask(y.index == 3), None),
        '"Flood" and "flood" are both the class': (X, y.mask(y.index == 0, "Flood"), None),
        "X has 4000 rows, and y has 10": (X, y[:10], None),
        "row 0 has weight -1": (X, y, -np.ones(len(X))),
    }
    for message, (rows, labels, weights) in mistakes.items():
        for learn in elm.fit, elm.partial_fit:
            with pytest.raises(ValueError, match=message):
                learn(rows, labels, sample_weight=weights)
    with pytest.raises(MemoryError, match="lower hidden"):
        elm.set_params(hidden=10**10).fit(X[["sent"]], y)
    assert np.array_equal(elm.decision_function(X), before)
