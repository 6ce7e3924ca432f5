"""How often the default 95% intervals hold the truth, and how often `compare` finds a difference where none is.

    python -m benchmarks.coverage [simulations]

Negatives score as N(0, 1) and positives as N(mean, spread²). Rows are drawn independently, so the number of positives
varies about the one named. With the default of 2,000 simulations the result is written to docs/performance.md.
"""

import itertools
import sys
import warnings

import numpy as np
from scipy.stats import norm

import fastmetrics as fm

from . import publish

SIMULATIONS = 2000
NEGATIVES = {30: 3000, 100: 3000, 1000: 10_000}  # by the number of positives
AREAS, RECALLS, SPREADS = (0.75, 0.9, 0.98), (0.5, 0.9, 0.99), (1, 2, 0.5)


class Population:
    def __init__(self, positives, area, spread):
        self.size, self.spread = positives + NEGATIVES[positives], spread
        self.prevalence, self.mean = positives / self.size, norm.ppf(area) * np.hypot(1, spread)

    def labels(self, rng):
        return rng.random(self.size) < self.prevalence

    def scores(self, y, noise):
        return np.where(y, self.mean + self.spread * noise, noise)

    def threshold(self, recall):
        return self.mean + self.spread * norm.isf(recall)

    def precision(self, recall):
        found = self.prevalence * recall
        return found / (found + (1 - self.prevalence) * norm.sf(self.threshold(recall)))


def covers(interval, truth):
    return interval.low <= truth <= interval.high


def coverage(positives, area, spread, simulations):
    """The coverage of each metric, by its worst recall, and the width of ROC AUC's interval over plain DeLong's."""
    population, rng = (
        Population(positives, area, spread),
        np.random.default_rng([positives, int(area * 100), int(spread * 2)]),
    )
    average_precision = population.precision((np.arange(10**5) + 0.5) / 10**5).mean()
    ranked, decided, widths = [], [], []
    for _ in range(simulations):
        y = population.labels(rng)
        scores = population.scores(y, rng.normal(size=len(y)))
        auto, plain = (fm.confidence_interval(fm.roc_auc_score, y, scores, method=m) for m in ("auto", "delong"))
        precision = fm.confidence_interval(fm.average_precision_score, y, scores)
        ranked.append([covers(plain, area), covers(auto, area), covers(precision, average_precision)])
        widths.append([auto.high - auto.low, plain.high - plain.low])
        for recall in RECALLS:
            flagged, p = scores >= population.threshold(recall), population.precision(recall)
            truths = {fm.recall_score: recall, fm.precision_score: p, fm.f1_score: 2 * p * recall / (p + recall)}
            decided.append([covers(fm.confidence_interval(m, y, flagged), truth) for m, truth in truths.items()])
    worst = np.reshape(decided, (simulations, len(RECALLS), 3)).mean(axis=0).min(axis=0)
    return [*np.mean(ranked, axis=0), *worst], np.divide(*np.mean(widths, axis=0))


def rejections(positives, simulations):
    """Two equally good models, whose noise is correlated."""
    population, rng, found = Population(positives, 0.9, 1), np.random.default_rng(positives), []
    for _ in range(simulations):
        y, (shared, *own) = population.labels(rng), rng.normal(size=(3, population.size))
        a, b = (population.scores(y, (shared + noise) / np.sqrt(2)) for noise in own)
        cut = {"threshold": population.threshold(0.5)}
        tests = [(fm.roc_auc_score, {}), (fm.accuracy_score, cut), (fm.average_precision_score, {}), (fm.f1_score, cut)]
        found.append(
            [fm.compare(m, y, a, b, n_resamples=500, rng=rng, **options).p_value < 0.05 for m, options in tests]
        )
    return np.mean(found, axis=0)


def main(simulations):
    rows, met = [], True
    allowance = 2 * np.sqrt(0.93 * 0.07 / simulations)
    for positives, area, spread in itertools.product(NEGATIVES, AREAS, SPREADS):
        shares, width = coverage(positives, area, spread, simulations)
        met &= min(shares[1:]) >= 0.93 - allowance and (area > 0.95 or width <= 1.35)
        rows.append([f"{positives:,}", str(area), str(spread), *(f"{share:.1%}" for share in shares), f"{width:.2f}×"])
    header = ["Positives", "AUC", "Spread", "Plain DeLong", "ROC AUC", "Average precision", "Recall", "Precision", "F1"]
    text = publish.table([*header, "AUC width over DeLong's"], rows)
    sizes = {positives: rejections(positives, simulations) for positives in (30, 100)}
    met &= max(map(max, sizes.values())) <= 0.06
    rows = [[str(positives), *(f"{share:.1%}" for share in shares)] for positives, shares in sizes.items()]
    text += "\n\n" + publish.table(["Positives", "False alarms: ROC AUC", "Accuracy", "Average precision", "F1"], rows)
    print(text)
    if simulations == SIMULATIONS:
        publish.replace("coverage", text)
    return 0 if met else 1


if __name__ == "__main__":
    warnings.simplefilter("ignore", fm.UndefinedMetricWarning)
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else SIMULATIONS))
