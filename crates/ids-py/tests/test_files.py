"""The readers, and model files to and from the `ids` command."""

import json
from collections.abc import Callable
from pathlib import Path

import ids_elm
import numpy as np
import pandas as pd
import pytest
from ids_elm import Detector, ELMClassifier, WeightedELMClassifier, load, read, read_like
from sklearn.base import clone

Command = Callable[..., str]


@pytest.fixture
def csv(flows: pd.DataFrame, tmp_path: Path) -> Path:
    flows.to_csv(tmp_path / "flows.csv", index=False)
    return tmp_path / "flows.csv"


def detected(ids: Command, model: Path, data: Path) -> list[str]:
    return [json.loads(line)["class"] for line in ids("detect", model, data, "--all").splitlines()]


@pytest.mark.parametrize("name", ["flows.csv.gz", "flows.parquet", "flows.jsonl"])
def test_read_gives_back_what_pandas_wrote(flows: pd.DataFrame, tmp_path: Path, name: str) -> None:
    flows.loc[::9, ["sent", "service"]] = None
    written, path = flows.assign(src_ip="10.0.0.1"), tmp_path / name
    match path.suffix:
        case ".gz":
            written.to_csv(path, index=False)
        case ".parquet":
            written.to_parquet(path)
        case _:
            written.to_json(path, orient="records", lines=True)
    X, y = read(path)
    assert X.attrs["ignored"] == {"src_ip": "an address"}
    found = X.assign(label=y).astype(flows.dtypes.to_dict())
    pd.testing.assert_frame_equal(found, flows, check_like=True)
    assert set(read([path], classes="binary")[1]) == {"attack", "normal"}


@pytest.mark.parametrize(
    ("model", "setting", "kind"),
    [
        ("detector", "hidden=40", Detector),
        ("welm", "hidden=40", WeightedELMClassifier),
        ("ci-elm", "hidden=40", ids_elm.IncrementalELMClassifier),
        ("kelm", "width=2", ids_elm.KernelELMClassifier),
        ("forest", "trees=5", ids_elm.Classifier),
    ],
)
def test_the_command_and_python_make_one_model(
    ids: Command, csv: Path, flows: pd.DataFrame, model: str, setting: str, kind: type
) -> None:
    flows[:1500].to_csv(csv, index=False)
    theirs, ours = csv.with_name("theirs.ids"), csv.with_name("ours.ids")
    flags = "--model", model, "--set", setting, "--seed", 7, "--encode", "clip=3"
    ids("train", csv, "-o", theirs, *flags)
    loaded = load(theirs)
    assert type(loaded) is kind
    assert list(loaded.predict(flows[:1500])) == detected(ids, theirs, csv)

    refitted = clone(loaded).fit(flows[:1500].drop(columns="label"), flows["label"][:1500])
    assert np.array_equal(refitted.decision_function(flows), loaded.decision_function(flows))
    refitted.save(ours)
    assert detected(ids, ours, csv) == detected(ids, theirs, csv)


def test_labels_and_arrays_survive_a_file(tmp_path: Path) -> None:
    X = np.random.default_rng(1).normal(size=(300, 12))
    elm = ELMClassifier(hidden=20).fit(X, (X[:, 2] > 0) * 10 + (X[:, 10] > 0))
    elm.save(tmp_path / "model.ids")
    loaded = load(tmp_path / "model.ids")
    assert loaded.classes_.tolist() == [0, 1, 10, 11]
    assert np.array_equal(loaded.predict_proba(X), elm.predict_proba(X))


def test_updates_may_take_turns(ids: Command, csv: Path, X: pd.DataFrame, y: pd.Series) -> None:
    path = csv.with_name("model.ids")
    elm = ELMClassifier(hidden=40).fit(X, y)
    elm.save(path)
    ids("update", path, csv, "-o", path)
    scores = load(path).partial_fit(X, y).decision_function(X)
    assert np.array_equal(scores, elm.partial_fit(X, y).partial_fit(X, y).decision_function(X))


def test_file_errors_are_pythons_own(csv: Path, X: pd.DataFrame, y: pd.Series) -> None:
    for open_it in read, load:
        with pytest.raises(FileNotFoundError, match="absent"):
            open_it(csv.with_name("absent"))
    with pytest.raises(ValueError, match="not a model file"):
        load(csv)
    elm = ELMClassifier(hidden=5).fit(X, y)
    with pytest.raises(FileExistsError, match="would destroy it"):
        elm.save(csv)
    with pytest.warns(UserWarning, match="take the class 'exfiltration' for normal"):
        elm.fit(X, y.replace("normal", "quiet")).save(csv.with_name("model.ids"))
    csv.write_text("sent,label\n1,normal\n2,normal\n12x,flood\n")
    with pytest.raises(ValueError, match='line 4: column "sent" holds "12x"'):
        read(csv)


def test_nsl_kdd_from_python_to_ids_eval(ids: Command, mirror: Path, tmp_path: Path) -> None:
    test = mirror / "nsl-kdd/KDDTest+.txt"
    X, y = read(mirror / "nsl-kdd/KDDTrain+_20Percent.txt")
    assert X.shape == (25_192, 41)
    elm = WeightedELMClassifier(hidden=100).fit(X, y)
    elm.save(tmp_path / "model.ids")
    report = json.loads(ids("eval", tmp_path / "model.ids", test, "--json"))
    assert report["accuracy"] == pytest.approx(elm.score(*read_like(elm, test)))
    assert report["accuracy"] > 0.7


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_model_of_a_capture_scores_captures(ids: Command, mirror: Path, tmp_path: Path) -> None:
    X, y = read(mirror / "iot-23/CTU-Honeypot-Capture-4-1.conn.log.labeled")
    assert set(y) == {"normal"}
    detector, scan = Detector(hidden=60).fit(X), mirror / "captures/synscan.pcapng"
    detector.save(tmp_path / "model.ids")
    connections, labels = read_like(detector, scan, labelled=False)
    assert labels is None
    assert list(detector.predict(connections)) == detected(ids, tmp_path / "model.ids", scan)
    assert set(detector.predict(connections)) >= {"anomaly"}
