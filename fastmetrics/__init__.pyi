from ._runtime.threads import get_num_threads as get_num_threads
from ._runtime.threads import set_num_threads as set_num_threads
from ._undefined import UndefinedMetricWarning as UndefinedMetricWarning
