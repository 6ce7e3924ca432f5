"""One pair, cut into tiles that threads share and that Ctrl-C can come between."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._kernels.dtw.band import BOUND_KINDS
from .._kernels.dtw.strips import LAG, Sheet, Tile, lay_out, make_run_tile, plan_layout, scratch_size, trace_tile
from .._runtime.lanes import LANES
from .._runtime.limits import allocate
from .._runtime.progress import Progress
from .._runtime.threads import for_each, get_num_threads
from .problem import Problem

_TILE_SIDE = 4096
_LARGEST_TILE_SIDE = 16384  # for pairs so long that the tiles' borders, which a path needs, would fill the memory
_TILES_PER_SIDE = 24
_LEAST_SHARED_CELLS = 1 << 21  # in a tile that is worth handing to another thread
_TILES_PER_THREAD = 4  # along a row; threads wait for the first and the last
NO_MOVES = np.empty(0, np.uint32)


def in_turn(task: Callable[[Any], None], items: Sequence, collect: Callable[[None], None] = lambda _: None) -> None:
    """`for_each` on this thread. Unlike a plain loop it ends when the job around it is stopped."""
    for item in items:
        for_each(task, [item], collect)


def _useful_threads(n: int, m: int, work: int) -> int:
    side = math.isqrt(_LEAST_SHARED_CELLS)
    if work < 4 * _LEAST_SHARED_CELLS or work // max(n, m) < side:  # small, or so narrow that tiles form a chain
        return 1
    return min(get_num_threads(), 4 * n // side + 1)


class LongPair:
    """The grid of ``problem.X[i]`` and ``problem.Y[j]``. How it is cut changes no bit of any cell."""

    def __init__(self, problem: Problem, i: int = 0, j: int = 0, *, free_start: bool = False) -> None:
        x, y = problem.X[i], problem.Y[j]
        self.n, self.m = n, m = len(x), len(y)
        self.terms = problem.terms
        self.variant = problem.options.variant(self.terms.channels)._replace(free_start=free_start)
        cells = problem.options.cells(n, m)
        self.threads = 1 if free_start else _useful_threads(n, m, cells * self.terms.channels)
        self.layout = layout = plan_layout.py_func(n, m, self.terms.window, self.threads)  # type: ignore[attr-defined]
        size = layout.width * layout.stride
        ys, row = np.empty(size * self.terms.channels), np.full(size, np.inf)
        lay_out(y.ravel(), self.terms, layout, ys)
        edges = np.full(layout.panels * layout.edge_size, np.inf)
        self.sheet = Sheet(x.ravel(), ys, row, edges, *problem.options.band(n, m), np.empty(n))
        self._size_tiles(cells)

    def _size_tiles(self, cells: int) -> None:
        side = min(max(math.isqrt(cells) // _TILES_PER_SIDE, _TILE_SIDE), _LARGEST_TILE_SIDE)
        panel_rows, channels = self.layout.height * LANES, self.terms.channels
        self.tile_panels = max(min(side // panel_rows, self.layout.panels // self.threads), 1)
        per_column = self.tile_panels * panel_rows * channels
        columns = max(side * side // per_column, 1)
        if self.threads > 1:
            columns = min(
                columns, max(self.m // (_TILES_PER_THREAD * self.threads), _LEAST_SHARED_CELLS // per_column, 1)
            )
        self.tile_steps = min(-(-columns // self.layout.width), self.layout.steps + self.layout.panels * LAG)

    def _step_of(self, i: int, j: int) -> int:
        """When cell (i, j) is computed, as panel 0 counts steps."""
        panel, strip = divmod(i // self.layout.height, LANES)
        return (j + self.layout.shift) // self.layout.width + strip + (panel - 1) * LAG

    def _tile(self, down: int, across: int) -> Tile:
        first = down * self.tile_panels
        return Tile(first, min(first + self.tile_panels, self.layout.panels), across * self.tile_steps, self.tile_steps)

    def _tile_of(self, i: int, j: int) -> Tile:
        return self._tile(i // (self.tile_panels * LANES * self.layout.height), self._step_of(i, j) // self.tile_steps)

    def _waves(self) -> list[list[Tile]]:
        """The tiles that touch the band, in sets that depend only on earlier sets."""
        waves, rows = defaultdict(list), self.tile_panels * LANES * self.layout.height
        for down, top in enumerate(range(0, self.n, rows)):
            bottom = min(top + rows, self.n) - 1
            first = self._step_of(top, int(self.sheet.starts[top]) - 1)
            last = self._step_of(bottom, int(self.sheet.stops[bottom]) - 1)
            for across in range(first // self.tile_steps, last // self.tile_steps + 1):
                waves[down + across].append(self._tile(down, across))
        return [waves[index] for index in sorted(waves)]

    def _run(self, tile: Tile, moves: np.ndarray = NO_MOVES) -> None:
        run_tile = make_run_tile(self.variant._replace(traced=moves is not NO_MOVES))
        floats, bounds = (
            np.empty(scratch_size(self.layout, self.terms.channels)),
            np.empty((BOUND_KINDS, self.layout.height), np.int64),
        )
        run_tile(self.sheet, self.terms, self.layout, tile, floats, bounds, moves)

    def _run_waves(self, task: Callable[[Tile], None], waves: list[list[Tile]], progress: bool | None) -> None:
        with Progress(progress, sum(map(len, waves)), "DTW") as bar:
            for wave in waves:
                (for_each if self.threads > 1 else in_turn)(task, wave, lambda _: bar.advance())

    def last_column(self, progress: bool | None = False) -> np.ndarray:
        """The accumulated cost at the end of y, for each row whose band reaches that far."""
        self._run_waves(self._run, self._waves(), progress)
        return self.sheet.last_column

    def _borders(self, tile: Tile) -> tuple[np.ndarray, np.ndarray]:
        """Views of all that a tile reads from its neighbours."""
        first = max(tile.first_step - (tile.last_panel - 1) * LAG, 0)
        last = tile.first_step + tile.steps - (tile.first_panel - 1) * LAG
        edges = self.sheet.edges.reshape(self.layout.panels, -1)[tile.first_panel : tile.last_panel]
        return self.sheet.row.reshape(self.layout.width, -1)[:, first:last], edges

    def path(self, progress: bool | None = False) -> tuple[np.ndarray, np.ndarray]:
        """The cost, as an array of one, and the path backwards.

        Each tile's borders are kept on the way out. On the way back only the tiles that the path crosses are
        computed again, this time with their moves.
        """
        waves, final = self._waves(), self._tile_of(self.n - 1, self.m - 1)
        places = {tile: place for place, tile in enumerate(tile for wave in waves for tile in wave)}
        row_size = self.layout.width * (self.tile_steps + self.tile_panels * LAG)
        shape = (len(places), row_size + self.tile_panels * self.layout.edge_size)
        kept = allocate(shape, np.float64, what="The path's working memory", way_out="Pass a window.")

        def copies(tile: Tile) -> list[tuple[np.ndarray, np.ndarray]]:
            return [
                (border, kept[places[tile], start : start + border.size].reshape(border.shape))
                for border, start in zip(self._borders(tile), (0, row_size), strict=True)
            ]

        def keep_and_run(tile: Tile) -> None:
            for border, copy in copies(tile):
                copy[...] = border
            if tile != final:
                self._run(tile)

        self._run_waves(keep_and_run, waves, progress)
        moves = np.empty(self.tile_panels * self.layout.height * self.tile_steps * self.layout.width, np.uint32)
        path, at = np.empty((self.n + self.m - 1, 2), np.int64), 0
        path[0] = self.n - 1, self.m - 1
        while True:
            tile = self._tile_of(*path[at].tolist())
            for border, copy in copies(tile):
                border[...] = copy
            in_turn(lambda tile: self._run(tile, moves), [tile])
            at = trace_tile(self.layout, tile, moves, path, at)
            if not path[at].any():
                return self.sheet.last_column[-1:], path[: at + 1]
