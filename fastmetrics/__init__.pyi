from ._runtime.threads import get_num_threads as get_num_threads
from ._runtime.threads import set_num_threads as set_num_threads
from ._undefined import UndefinedMetricWarning as UndefinedMetricWarning
from .warping.matrix import dtw_matrix as dtw_matrix
from .warping.matrix import dtw_paired as dtw_paired
from .warping.pair import dtw as dtw
from .warping.pair import dtw_path as dtw_path
