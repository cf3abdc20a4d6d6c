"""Simulated flows, the real data if it is there, and the `ids` command."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

CHECKOUT = Path(__file__).parents[3]
# Each label's share of the rows, its usual service, and the centres of its three numbers.
KINDS = {
    "normal": (0.6, "http", (6.0, 8.0, 1.0)),
    "flood": (0.25, "private", (2.0, 1.0, 5.0)),
    "scan": (0.1, "other", (1.0, 3.0, 3.0)),
    "exfiltration": (0.05, "ftp", (10.0, 5.0, 1.0)),
}


def simulate(rows: int, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    shares, services, centres = map(np.array, zip(*KINDS.values(), strict=True))
    kinds = random.choice(len(KINDS), rows, p=shares)
    sent, received, count = np.exp(random.normal(centres[kinds], 0.8)).round().T
    borrowed = np.where(random.random(rows) < 0.3, random.integers(len(KINDS), size=rows), kinds)
    columns = {"sent": sent, "service": services[borrowed], "received": received, "count": count}
    return pd.DataFrame({**columns, "label": np.array(list(KINDS))[kinds]})


@pytest.fixture
def flows() -> pd.DataFrame:
    return simulate(4000, 1)


@pytest.fixture
def X(flows: pd.DataFrame) -> pd.DataFrame:
    return flows.drop(columns="label")


@pytest.fixture
def y(flows: pd.DataFrame) -> pd.Series:
    return flows["label"]


@pytest.fixture
def later() -> pd.DataFrame:
    return simulate(4000, 2)


@pytest.fixture(scope="session")
def mirror() -> Path:
    if not os.environ.get("IDS_DATA_MIRROR"):
        pytest.skip("IDS_DATA_MIRROR does not name the real data")
    return Path(os.environ["IDS_DATA_MIRROR"])


@pytest.fixture(scope="session")
def ids() -> Callable[..., str]:
    """Runs the command that `cargo build` made, and returns its output."""
    binary = os.environ.get("IDS_BINARY", CHECKOUT / "target/debug/ids")
    return lambda *words: subprocess.check_output([binary, *map(str, words)], text=True)
