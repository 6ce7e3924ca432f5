"""Metrics and DTW over Dask collections, on whichever Dask scheduler is active."""

try:
    import dask.array as _  # noqa: F401
except ImportError as error:
    raise ImportError('fastmetrics.dask needs Dask: pip install "dask[distributed]"') from error

from .metrics import evaluate
from .warping import dtw_matrix, dtw_neighbors

__all__ = ["dtw_matrix", "dtw_neighbors", "evaluate"]
