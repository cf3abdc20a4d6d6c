"""LightGBM, alone and with an isolation forest, within a budget that is calibrated as ours is."""

import lightgbm
import numpy as np
from common import THREADS, Array, Reply, dataset, fastest
from sklearn.ensemble import IsolationForest

HELD_OUT = 0.25


def p_values(held_out: Array, scores: Array) -> Array:
    """For each score, the share of the sorted `held_out` scores and itself that are as high."""
    shares: Array = (len(held_out) - np.searchsorted(held_out, scores) + 1) / (len(held_out) + 1)
    return shares


class Peer:
    def __init__(self, rows: Array, labels: Array, isolates: bool, rate: float, seed: int) -> None:
        held = (labels == 0) & (np.random.default_rng(seed).random(len(labels)) < HELD_OUT)
        self.rate = rate
        self.trees = lightgbm.LGBMClassifier(
            class_weight="balanced", n_jobs=THREADS, random_state=seed, verbose=-1
        ).fit(rows[~held], labels[~held])
        self.forest = IsolationForest(n_jobs=THREADS, random_state=seed) if isolates else None
        if self.forest is not None:
            self.forest.fit(rows[~held & (labels == 0)])
        scores, _ = self.scores(rows[held])
        self.held_scores = [np.sort(score) for score in scores]
        self.held_joint = np.sort(self.joint(scores))

    def scores(self, rows: Array) -> tuple[list[Array], Array]:
        """The class margin and any novelty, and the likeliest attack class."""
        logits = np.asarray(self.trees.booster_.predict(rows, raw_score=True, num_threads=THREADS))
        if logits.ndim == 1:
            logits = np.column_stack([np.zeros_like(logits), logits])
        scores = [logits[:, 1:].max(1) - logits[:, 0]]
        if self.forest is not None:
            scores.append(-self.forest.score_samples(rows))
        return scores, 1 + logits[:, 1:].argmax(1)

    def joint(self, scores: list[Array]) -> Array:
        """Higher where the smaller of the scores' p-values is lower."""
        each = [p_values(*pair) for pair in zip(self.held_scores, scores, strict=True)]
        lowest: Array = np.min(each, axis=0)
        return -lowest

    def verdicts(self, rows: Array) -> Array:
        scores, families = self.scores(rows)
        return np.where(p_values(self.held_joint, self.joint(scores)) <= self.rate, families, 0)


def run(isolates: bool, rate: float, seeds: int) -> Reply:
    """The times of the first seed, and the verdicts of each seed in turn."""
    (rows, labels), (test, _) = dataset("train"), dataset("test")
    seconds, first = fastest(lambda: Peer(rows, labels, isolates, rate, 1))
    score_seconds, verdicts = fastest(lambda: first.verdicts(test))
    others = (Peer(rows, labels, isolates, rate, seed) for seed in range(2, seeds + 1))
    every = np.concatenate([verdicts, *(peer.verdicts(test) for peer in others)])
    return {"seconds": seconds, "score_seconds": score_seconds, "verdicts": every.tolist()}
