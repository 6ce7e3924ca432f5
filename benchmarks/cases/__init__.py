"""The table of cases."""

from . import decisions, drop_in, dtw, headline, models, reports, streaming

CASES = [case for module in (headline, drop_in, decisions, reports, streaming, models, dtw) for case in module.CASES]
