"""Fits on a cluster of separate processes, against the fit of one process."""

import os
import signal
from collections.abc import Iterator
from pathlib import Path

import dask
import dask.dataframe as dd
import ids_elm
import ids_elm.dask
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from ids_elm import BaseClassifier, Detector, ELMClassifier, WeightedELMClassifier, read, read_like
from numpy.testing import assert_allclose
from sklearn.base import clone


@pytest.fixture(scope="module", autouse=True)
def client() -> Iterator[Client]:
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, worker_dashboard_address="127.0.0.1:0", **local
    )
    # By default a killed worker is given up for good if it takes over 15 seconds to start again.
    patient = dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"})
    with patient, cluster, Client(cluster) as client:
        yield client


def sorted_by(flows: pd.DataFrame, column: str) -> pd.DataFrame:
    """So that partitions lack most values of `column`."""
    return flows.sort_values(column, kind="stable", ignore_index=True)


def assert_alike(left: BaseClassifier, right: BaseClassifier, rows: pd.DataFrame) -> None:
    assert list(left.classes_) == list(right.classes_)
    assert_allclose(left.decision_function(rows), right.decision_function(rows), atol=0.02)


@pytest.mark.parametrize("column", ["label", "service"])
def test_a_frame_in_partitions(flows: pd.DataFrame, later: pd.DataFrame, column: str) -> None:
    flows = sorted_by(flows, column)
    frame = dd.from_pandas(flows, npartitions=ids_elm.dask.FAN_IN + 3)
    alone = Detector(hidden=40).fit(flows.drop(columns="label"), flows["label"])
    assert_alike(ids_elm.dask.fit(clone(alone), frame, "label"), alone, later)


def test_weights_numbered_labels_and_empty_partitions(flows: pd.DataFrame) -> None:
    flows = flows.assign(label=flows["label"].factorize()[0], weight=flows.index % 3)
    frame = dd.from_pandas(flows.assign(is_late=flows.index >= 1500), npartitions=4)
    frame, flows = frame[frame["is_late"]], flows[1500:]
    features = ["sent", "service", "received"]
    alone = ELMClassifier(hidden=40).fit(flows[features], flows["label"], flows["weight"])
    spread = ids_elm.dask.fit(clone(alone), frame[features], frame["label"], frame["weight"])
    assert_alike(spread, alone, flows)


def test_normal_rows_alone(X: pd.DataFrame, y: pd.Series) -> None:
    normal = X[y == "normal"]
    spread = ids_elm.dask.fit(Detector(hidden=40), dd.from_pandas(normal, npartitions=3))
    assert_alike(spread, Detector(hidden=40).fit(normal), X)


def test_files_are_partitions(flows: pd.DataFrame, tmp_path: Path) -> None:
    flows = sorted_by(flows.rename(columns={"service": "zone"}), "zone")
    paths = [tmp_path / f"{zone}.csv" for zone in flows["zone"].unique()]
    for path in paths:
        flows[flows["zone"] == path.stem].to_csv(path, index=False)
    alone = Detector(hidden=40).fit(*read(paths))
    spread = ids_elm.dask.fit_files(clone(alone), paths + paths[:1])
    assert_alike(spread, alone, flows)
    assert list(ids_elm.dask.predict(spread, paths).compute()) == list(spread.predict(flows))


@pytest.mark.parametrize("method", ["predict", "predict_proba", "decision_function", "p_values"])
def test_scoring_keeps_partitions_and_index(X: pd.DataFrame, y: pd.Series, method: str) -> None:
    detector = Detector(hidden=40).fit(X, y)
    frame = dd.from_pandas(X.set_index(X.index * 2), npartitions=3)
    scored = getattr(ids_elm.dask, method)(detector, frame)
    assert scored.divisions == frame.divisions
    found, expected = scored.compute(), getattr(detector, method)(X)
    assert list(found.index) == list(X.index * 2)
    if method == "predict":
        assert list(found) == list(expected)
    else:
        assert_allclose(found, expected, atol=2e-3)


def test_errors_reach_the_caller(flows: pd.DataFrame, tmp_path: Path) -> None:
    frame = dd.from_pandas(flows, npartitions=2)
    with pytest.raises(ValueError, match="op-elm models cannot be fitted in parts"):
        ids_elm.dask.fit(ids_elm.PrunedELMClassifier(), frame, "label")
    with pytest.raises(ValueError, match="one class"):
        ids_elm.dask.fit(ELMClassifier(), frame[frame["label"] == "normal"], "label")
    with pytest.raises(FileNotFoundError, match="absent"):
        ids_elm.dask.fit_files(Detector(), [tmp_path / "absent.csv"])


class Crash(WorkerPlugin):
    """Kills the first worker to finish the sums of a partition, and so loses all that it holds."""

    def __init__(self, note: Path) -> None:
        self.note = note

    def transition(self, key: object, start: str, finish: str, **_: object) -> None:
        if str(key).startswith("_sum-") and (start, finish) == ("executing", "memory"):
            try:
                with self.note.open("x") as note:
                    note.write(str(os.getpid()))
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


def test_a_worker_may_die_in_mid_fit(client: Client, flows: pd.DataFrame, tmp_path: Path) -> None:
    frame, note = dd.from_pandas(flows, npartitions=6), tmp_path / "killed"
    calm = ids_elm.dask.fit(Detector(hidden=40), frame, "label")
    workers = set(client.run(os.getpid).values())
    assert len(workers - {os.getpid()}) == 2
    client.register_plugin(Crash(note), name="crash")
    shaken = ids_elm.dask.fit(Detector(hidden=40), frame, "label")
    client.wait_for_workers(2, timeout=300)
    client.unregister_worker_plugin("crash")
    assert int(note.read_text()) in workers - set(client.run(os.getpid).values())
    assert np.array_equal(shaken.decision_function(flows), calm.decision_function(flows))


@pytest.mark.parametrize(
    ("estimator", "column"),
    [
        (Detector(), "label"),
        (Detector(), "protocol_type"),
        (WeightedELMClassifier(), "label"),
        (ELMClassifier(), "service"),
        (ids_elm.KernelELMClassifier(landmarks=300), "label"),
    ],
    ids=str,
)
def test_verdicts_on_kddtest_agree(mirror: Path, estimator: BaseClassifier, column: str) -> None:
    X, y = read(mirror / "nsl-kdd/KDDTrain+.txt")
    flows = sorted_by(X.assign(label=y), column)
    assert flows[column][: len(flows) // 6].nunique() < flows[column].nunique()
    alone = estimator.fit(flows.drop(columns="label"), flows["label"])
    # Workers get their partitions directly, and not through the scheduler.
    partitions = Client.current().scatter([flows.iloc[at] for at in np.array_split(flows.index, 6)])
    spread = ids_elm.dask.fit(clone(alone), dd.from_delayed(partitions, flows[:0]), "label")
    test, _ = read_like(alone, mirror / "nsl-kdd/KDDTest+.txt")
    agreement = np.mean(spread.predict(test) == alone.predict(test))
    print(f"{estimator} by {column}: {agreement:.3%}")
    assert agreement >= 0.999
