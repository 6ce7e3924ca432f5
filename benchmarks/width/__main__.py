"""Every function over sizes, dtypes and containers, weighted and not, ranked by the ratio to the fastest peer.

python -m benchmarks.width            everything; the slowest cases go to docs/performance.md
python -m benchmarks.width PATTERN    the functions whose names match, printed only
"""

import contextlib
import itertools
import re
import sys
import warnings
from collections import defaultdict

import numpy as np

from tests.registry import weights

from .. import publish
from ..publish import Result
from ..timing import best_time
from .forms import FORMS
from .subjects import SUBJECTS

NEGLIGIBLE, WORTH_SKIPPING = 20e-6, 2e-3  # of a peer's seconds
FAR_BEHIND, CLOSE = 5, 1.3  # ratios: beyond the first a peer is not timed, and below the second both are timed again
MOST_WITH_BOTH_WEIGHTINGS = 10**4  # rows; above that, the forms take turns at being weighted
MOST_IN_EVERY_FORM = 10**7  # values in an array; a larger one is timed only as it is


class Contest:
    """A subject, and how long its peers took on the most plain rows that they have been given."""

    def __init__(self, subject):
        self.subject, self.plain = subject, {}

    def _far_behind(self, library, size, ours):
        rows, seconds = self.plain.get(library, (size, 0))
        expected = seconds if rows == size else (seconds - WORTH_SKIPPING) * size / rows
        return expected > max(FAR_BEHIND * ours, WORTH_SKIPPING)

    def _time_peers(self, peers, data, **budget):
        times = {}
        for library, peer in peers.items():
            with contextlib.suppress(Exception):  # peers refuse many of the forms
                times[library] = best_time(peer, data, **budget)
        return times

    def run(self, name, size, data, plain):
        subject = self.subject
        subject.ours(*data)
        ours = best_time(subject.ours, data)
        peers = {library: peer for library, peer in subject.peers.items() if not self._far_behind(library, size, ours)}
        outcome = Result(name, ours, self._time_peers(peers, data))
        if outcome.peers and outcome.ratio < CLOSE:
            outcome = Result(name, best_time(subject.ours, data, 0.05), self._time_peers(peers, data, seconds=0.05))
            print(f"Close: {outcome}", file=sys.stderr)
        if plain:
            self.plain |= {library: (size, seconds) for library, seconds in outcome.peers.items()}
        return outcome


def sweep(contests):
    """Subjects that share their data are timed together, so that it is made and converted once."""
    for size in contests[0].subject.sizes:
        rng = np.random.default_rng(size)
        arrays = (*contests[0].subject.data(rng, size), weights(rng, size))
        for turn, (form, hold) in enumerate(FORMS.items()):
            if turn and max(array.size for array in arrays) > MOST_IN_EVERY_FORM:
                break
            held = [hold(array) for array in arrays]
            for (number, contest), weighted in itertools.product(enumerate(contests), (False, True)):
                subject, name = contest.subject, f"{contest.subject.name}, {size:,}, {form}{', weighted' * weighted}"
                takes_turns = subject.weighted and size > MOST_WITH_BOTH_WEIGHTINGS and turn > 0
                if weighted > subject.weighted or (takes_turns and (turn + number) % 2 != weighted):
                    continue
                yield contest.run(name, size, held if weighted else held[:-1], turn == 0 and not weighted)


def main(pattern=""):
    by_data = defaultdict(list)
    for subject in SUBJECTS:
        if re.search(pattern, subject.name):
            by_data[subject.data, subject.sizes].append(Contest(subject))
    outcomes = [outcome for contests in by_data.values() for outcome in sweep(contests)]
    ranked = [each for each in outcomes if each.peers and min(each.peers.values()) >= NEGLIGIBLE]
    ranked.sort(key=lambda each: each.ratio)
    rows = [
        [
            each.case,
            publish.duration(each.ours),
            f"{min(each.peers, key=each.peers.get)} {publish.duration(min(each.peers.values()))}",
            publish.times(each.ratio),
        ]
        for each in ranked
    ]
    header, slower = ["Case", "fastmetrics", "Fastest peer", "Ratio"], sum(each.ratio < 1 for each in ranked)
    summary = f"Of {len(outcomes):,} cases, {len(ranked):,} are ranked, and {slower} of those are slower than a peer."
    print(summary, publish.table(header, rows[: slower + 30]), sep="\n\n")
    if not pattern:
        publish.replace("width", f"{summary}\n\n{publish.table(header, rows[:10])}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*sys.argv[1:])
