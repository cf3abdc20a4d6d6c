"""One estimator for each kind of ELM. Their settings are those that `ids models` lists."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from . import _engine
from ._base import BaseClassifier
from ._fitted import Fitted
from ._plan import Path

Ridge: TypeAlias = float | Literal["auto"]
Weighting: TypeAlias = Literal["none", "w1", "balanced", "w2"]
Method: TypeAlias = Literal["auto", "exact", "landmarks"]


@dataclass(kw_only=True, eq=False, repr=False)
class Detector(BaseClassifier):
    """A weighted ELM and a novelty score, within a false-alarm budget: the default of `ids`.

    It also learns from normal rows alone, with `fit(X)`, and then calls all else "anomaly".
    """

    false_alarm_rate: float | None = 0.01
    hidden: int = 512
    init: str = "sparse"
    margin: float = 3.0
    floor: float = -0.5
    novelty: float = 1.0

    _algorithm = "detector"
    _takes_one_class = True


@dataclass(kw_only=True, eq=False, repr=False)
class _RandomNodes(BaseClassifier):
    hidden: int = 512
    activation: str = "tanh"
    init: str = "centred"
    weighting: Weighting = "none"


@dataclass(kw_only=True, eq=False, repr=False)
class ELMClassifier(_RandomNodes):
    """The extreme learning machine: `hidden` random nodes, and one least-squares solve."""

    ridge: Ridge = "auto"
    precision: Literal["auto", "f64"] = "auto"

    _algorithm = "elm"


@dataclass(kw_only=True, eq=False, repr=False)
class WeightedELMClassifier(ELMClassifier):
    """The ELM in which rare classes count as much as common ones."""

    weighting: Weighting = "w1"

    _algorithm = "welm"


@dataclass(kw_only=True, eq=False, repr=False)
class OnlineSequentialELMClassifier(_RandomNodes):
    """OS-ELM: it learns the rows in order, a `chunk` at a time."""

    hidden: int = 256
    initial: int = 1000
    chunk: int = 100
    ridge: float = 1.0

    _algorithm = "os-elm"


@dataclass(kw_only=True, eq=False, repr=False)
class IncrementalELMClassifier(_RandomNodes):
    """I-ELM, which adds a node at a time; CI-ELM if `convex`; EI-ELM with more `candidates`."""

    target_error: float = 0.0
    candidates: int = 1
    convex: bool = False

    _algorithm = "i-elm"


@dataclass(kw_only=True, eq=False, repr=False)
class ErrorMinimisedELMClassifier(_RandomNodes):
    """EM-ELM: it adds nodes, and keeps all weights at the least-squares solution."""

    target_error: float = 0.0
    rows_per_node: int = 10
    ridge: float = 0.0

    _algorithm = "em-elm"


@dataclass(kw_only=True, eq=False, repr=False)
class PrunedELMClassifier(_RandomNodes):
    """OP-ELM: it keeps the nodes that give the lowest leave-one-out error."""

    rows_per_node: int = 10
    ridge: float = 0.0

    _algorithm = "op-elm"


@dataclass(kw_only=True, eq=False, repr=False)
class _KernelNodes(BaseClassifier):
    weighting: Weighting = "none"
    ridge: Ridge = "auto"
    method: Method = "auto"
    landmarks: int = 1000


@dataclass(kw_only=True, eq=False, repr=False)
class KernelELMClassifier(_KernelNodes):
    """The kernel ELM: exact on few rows, and against `landmarks` on many."""

    kernel: str = "gaussian"
    width: float | Sequence[float] | Literal["auto"] = "auto"
    degree: int = 3
    offset: float = 1.0

    _algorithm = "kelm"


@dataclass(kw_only=True, eq=False, repr=False)
class TunedKernelELMClassifier(_KernelNodes):
    """The Gaussian kernel ELM with a width for each feature, tuned by Levenberg-Marquardt."""

    tuner: Literal["analytic", "paper"] = "analytic"
    sample: int = 1000
    iterations: int = 20
    components: int = 5

    _algorithm = "kelm-lm"


@dataclass(kw_only=True, eq=False, repr=False)
class KrillHerdELMClassifier(BaseClassifier):
    """A weighted ELM whose nodes are found by a krill herd, or by another `optimiser`."""

    optimiser: str = "krill"
    hidden: int = 250
    population: int = 50
    iterations: int = 300
    range: float = 1.0
    activation: str = "sigmoid"
    weighting: Weighting = "w2"
    ridge: Ridge = "auto"
    fitness: Literal["held_out", "training"] = "held_out"
    fitting_rows: int = 2000
    held_out_rows: int = 1000

    _algorithm = "kho-welm"


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(BaseClassifier):
    """Any `model` that `ids models` lists, such as "elm-forest", with changes to its `settings`."""

    model: str = "elm-forest"
    settings: Mapping[str, Any] | None = None

    def _name(self) -> str:
        return self.model

    def _settings(self) -> dict[str, Any]:
        return {**(self.settings or {}), "false_alarm_rate": self.false_alarm_rate}


BY_ALGORITHM: dict[str, type[BaseClassifier]] = {
    "detector": Detector,
    "elm": ELMClassifier,
    "welm": WeightedELMClassifier,
    "os-elm": OnlineSequentialELMClassifier,
    "i-elm": IncrementalELMClassifier,
    "ci-elm": IncrementalELMClassifier,
    "ei-elm": IncrementalELMClassifier,
    "em-elm": ErrorMinimisedELMClassifier,
    "op-elm": PrunedELMClassifier,
    "kelm": KernelELMClassifier,
    "kelm-lm": TunedKernelELMClassifier,
    "kho-welm": KrillHerdELMClassifier,
    "foa-welm": KrillHerdELMClassifier,
}


def load(path: Path) -> BaseClassifier:
    """The fitted estimator in a model file of `ids train`, or of `save`."""
    fitted = Fitted(_engine.Model.load(path))
    name, settings = fitted.description["algorithm"], dict(fitted.description["settings"])
    usual = json.loads(_engine.default_encoding())
    encoding = {
        key: it for key, it in fitted.description["encoding"].items() if it != usual.get(key)
    }
    encoding.pop("classes", None)
    shared = {
        "false_alarm_rate": settings.pop("false_alarm_rate", None),
        "normal": encoding.pop("normal", None),
        "encoding": encoding or None,
        "random_state": fitted.description["seed"],
    }
    if name in BY_ALGORITHM:
        return BY_ALGORITHM[name](**shared, **settings)._adopt_new(fitted, None)
    return Classifier(model=name, settings=settings, **shared)._adopt_new(fitted, None)
