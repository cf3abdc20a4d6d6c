"""scikit-learn's classifiers, with the settings that ours have by default."""

import warnings

from common import THREADS, Reply, dataset, fastest
from sklearn.base import ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC


def classifier(name: str, seed: int) -> ClassifierMixin:
    return {
        "logistic": LogisticRegression(max_iter=1000),
        "mlp": MLPClassifier((64, 64), max_iter=10, random_state=seed),
        "knn": KNeighborsClassifier(n_jobs=THREADS),
        "svm": SVC(),
        "forest": RandomForestClassifier(n_jobs=THREADS, random_state=seed),
    }[name]


def run(name: str, seeds: int) -> Reply:
    # Ten epochs is the setting, not a failure.
    warnings.simplefilter("ignore", ConvergenceWarning)
    (rows, labels), (test, truth) = dataset("train"), dataset("test")
    seconds, model = fastest(lambda: classifier(name, 1).fit(rows, labels))
    score_seconds, verdicts = fastest(lambda: model.predict(test))
    others = (classifier(name, seed).fit(rows, labels) for seed in range(2, seeds + 1))
    return {
        "seconds": seconds,
        "score_seconds": score_seconds,
        "verdicts": verdicts.tolist(),
        "values": [float((verdicts == truth).mean()), *(m.score(test, truth) for m in others)],
    }
