"""Extreme learning machines for intrusion detection, as scikit-learn classifiers.

The work is done by the engine of the `ids` command, and the two share their model files.
`ids_elm.dask` fits and scores on a cluster.
"""

from ._base import BaseClassifier
from ._engine import VERSION
from ._estimators import (
    Classifier,
    Detector,
    ELMClassifier,
    ErrorMinimisedELMClassifier,
    IncrementalELMClassifier,
    KernelELMClassifier,
    KrillHerdELMClassifier,
    OnlineSequentialELMClassifier,
    PrunedELMClassifier,
    TunedKernelELMClassifier,
    WeightedELMClassifier,
    load,
)
from ._read import read, read_like

__version__ = VERSION
__all__ = [
    "BaseClassifier",
    "Classifier",
    "Detector",
    "ELMClassifier",
    "ErrorMinimisedELMClassifier",
    "IncrementalELMClassifier",
    "KernelELMClassifier",
    "KrillHerdELMClassifier",
    "OnlineSequentialELMClassifier",
    "PrunedELMClassifier",
    "TunedKernelELMClassifier",
    "WeightedELMClassifier",
    "load",
    "read",
    "read_like",
]
