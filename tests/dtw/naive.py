"""Slow, obvious versions of each algorithm."""

import math

import numpy as np


def points(series):
    return np.asarray(series, float).reshape(len(series), -1)


def region(n, m, window=None, itakura=None):
    i, j = np.indices((n, m))
    allowed = np.ones((n, m), bool)
    if window is not None:
        allowed &= (i - j <= window + max(n - m, 0)) & (j - i <= window + max(m - n, 0))
    if itakura is not None:
        steep, gentle = itakura * (n / m), 1 / itakura * (n / m)
        allowed &= (i >= (gentle * j).round(2)) & (i >= (n - 1 - steep * (m - 1) + steep * j).round(2))
        allowed &= (i <= (steep * j).round(2)) & (i <= (n - 1 - gentle * (m - 1) + gentle * j).round(2))
    return allowed


def align(x, y, window=None, itakura=None, cost="squared", step="symmetric1", penalty=0.0, max_distance=None):
    """The distance and the path, or None if no path is admissible."""
    x, y = points(x), points(y)
    local = ((x[:, None] - y[None]) ** 2).sum(2)
    local = (local if cost == "squared" else np.sqrt(local)).tolist()
    table, came_from = {}, {}
    for i, j in np.argwhere(region(len(x), len(y), window, itakura)).tolist():
        here = local[i][j]
        ways = {
            (i - 1, j - 1): table.get((i - 1, j - 1), math.inf) + (here if step == "symmetric2" else 0),
            (i - 1, j): table.get((i - 1, j), math.inf) + penalty,
            (i, j - 1): table.get((i, j - 1), math.inf) + penalty,
        }
        came_from[i, j] = min(ways, key=ways.get)
        table[i, j] = here + (ways[came_from[i, j]] if i or j else 0)
    path = [(len(x) - 1, len(y) - 1)]
    total = table.get(path[0], math.inf)
    if total == math.inf:
        return None
    while path[-1] != (0, 0):
        path.append(came_from[path[-1]])
    distance = math.sqrt(total) if cost == "squared" else total
    return (distance, path[::-1]) if max_distance is None or distance <= max_distance else (math.inf, [])


def dtw(x, y, **options):
    return align(x, y, **options)[0]


def matrix(X, Y, **options):
    return np.array([[dtw(x, y, **options) for y in Y] for x in X])


def neighbors(distances, k, leave_self_out=False):
    distances = distances.copy()
    if leave_self_out:
        np.fill_diagonal(distances, np.inf)
    indices = np.argsort(distances, axis=1, kind="stable")[:, :k]
    nearest = np.take_along_axis(distances, indices, 1)
    return nearest, np.where(np.isinf(nearest), distances.shape[1], indices)


def z_normalised(series):
    centred = points(series) - points(series)[0]
    centred -= centred.mean(0)
    spread = centred.std(0)
    return centred / np.where(spread > 0, spread, 1)


def greedy(matches, k):
    """The best of (distance, start, stop) that do not overlap. Ties go to the earliest end, then the shortest."""
    picked = []
    for distance, start, stop in sorted(matches, key=lambda match: (match[0], match[2], -match[1])):
        if len(picked) < k and distance < math.inf and all(stop <= a or b <= start for _, a, b in picked):
            picked.append((distance, start, stop))
    return picked


def barycenter(X, average, weights, rounds, **options):
    average = points(average)
    for _ in range(rounds):
        sums, totals = np.zeros_like(average), np.zeros((len(average), 1))
        for series, weight in zip(X, weights, strict=True):
            path = align(average, series, **options)[1]
            for before, (i, j) in zip([None, *path], path, strict=False):
                twice = options.get("step") == "symmetric2" and before == (i - 1, j - 1)
                sums[i] += weight * (1 + twice) * points(series)[j]
                totals[i] += weight * (1 + twice)
        average = sums / totals
    return average
