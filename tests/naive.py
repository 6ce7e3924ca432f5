"""Slow, obvious versions of the metrics, in exact arithmetic where that is possible."""

from decimal import Decimal, localcontext
from fractions import Fraction


def _weighted(y_true, values, weights):
    weights = [1] * len(y_true) if weights is None else weights
    return [(y, value, Fraction(w)) for y, value, w in zip(y_true, values, weights, strict=True)]


def roc_auc(y_true, scores, weights=None):
    rows = _weighted(y_true, scores, weights)
    pairs = [(a, b, v * w) for y, a, v in rows if y for z, b, w in rows if not z]
    return sum(w * Fraction(2 * (a > b) + (a == b), 2) for a, b, w in pairs) / sum(w for *_, w in pairs)


def average_precision(y_true, scores, weights=None):
    rows = [row for row in _weighted(y_true, scores, weights) if row[2]]

    def precision(threshold):
        return sum(w for y, s, w in rows if y and s >= threshold) / sum(w for _, s, w in rows if s >= threshold)

    return sum(w * precision(s) for y, s, w in rows if y) / sum(w for y, _, w in rows if y)


def outcomes(y_true, y_pred, label, weights=None):
    """tn, fp, fn, tp"""
    rows = _weighted(y_true, y_pred, weights)
    return [sum(w for y, p, w in rows if (y == label, p == label) == (a, b)) for a in (0, 1) for b in (0, 1)]


def r2(y_true, y_pred):
    truth, prediction = ([Fraction(x) for x in column] for column in (y_true, y_pred))
    mean = sum(truth) / len(truth)
    return 1 - sum((y - p) ** 2 for y, p in zip(truth, prediction, strict=True)) / sum((y - mean) ** 2 for y in truth)


def tweedie_deviance(y_true, y_pred, power):
    def unit(y, mean, p):
        if p == 1:
            return y * (y / mean).ln() - y + mean
        if p == 2:
            return (mean / y).ln() + y / mean - 1
        return y ** (2 - p) / ((1 - p) * (2 - p)) - y * mean ** (1 - p) / (1 - p) + mean ** (2 - p) / (2 - p)

    with localcontext(prec=60):
        units = [unit(Decimal(y), Decimal(mean), Decimal(power)) for y, mean in zip(y_true, y_pred, strict=True)]
        return float(2 * sum(units) / len(units))
