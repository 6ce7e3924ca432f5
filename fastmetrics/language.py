"""How well a language model predicts text."""

import numpy as np

from ._inputs import checks
from ._inputs.columns import ArrayLike
from ._plan import Plan, metric
from ._rows.tokens import TokenSums, chosen_tokens, predicted_tokens
from ._undefined import Undefined, warn


def _exp_of_mean_loss(sums: TokenSums, undefined: Undefined) -> np.ndarray:
    if np.count_nonzero(sums.totals[:, 1:]):
        warn(
            "The probabilities at some tokens do not sum to 1. They are used as they are; "
            "pass raw model outputs as logits=.",
            UserWarning,
        )
    values = np.exp(sums.totals[:, 0] / sums.weight)
    return undefined.replace(values, np.isnan(values), "Perplexity is undefined when every token is ignored")


@metric("tokens")
def perplexity(
    y_true: ArrayLike,
    *,
    logits: ArrayLike | None = None,
    probs: ArrayLike | None = None,
    log_probs: ArrayLike | None = None,
    ignore_index: int | None = None,
    mask: ArrayLike | None = None,
) -> Plan[float]:
    """The exponential of the mean loss per token, where the loss is −ln of the true token's probability.

    Nothing is shifted: for a causal model pass ``ids[:, 1:]`` and ``logits[:, :-1]``. Such views are read in place,
    as are float16 and bfloat16. The relative error is under 1e-6 for float32 and narrower, and 1e-12 for float64.
    For groups and resampling, a row is an item of the first axis: in a batch, a whole sequence.

    Parameters
    ----------
    y_true : array-like of any shape
        The tokens that occurred, numbered from 0.
    logits, probs, log_probs : array-like of shape ``y_true.shape + (vocabulary,)``
        Exactly one of them: unnormalised scores, probabilities, or their natural logarithms. −inf is a valid logit
        or log-probability. There is a warning if probabilities do not sum to 1.
    ignore_index : int, optional
        Tokens with this value in `y_true` do not count, such as −100 for padding.
    mask : array-like of the shape of `y_true`, optional
        1 or True where a token counts, as in an attention mask. Ignored positions may hold anything, even NaN.

    Returns
    -------
    float
        From 1 up; the size of the vocabulary for uniform guessing. It is inf if a true token has probability 0.

    Examples
    --------
    >>> import fastmetrics as fm
    >>> round(fm.perplexity([0, 1], probs=[[0.5, 0.5], [0.875, 0.125]]), 6)
    4.0
    >>> round(fm.perplexity([2, -100], logits=[[0, 0, 0], [9, 1, 1]], ignore_index=-100), 6)
    3.0
    """
    if ignore_index is not None:
        ignore_index = checks.integer(ignore_index, "ignore_index", -(2**63))
    return Plan(predicted_tokens, (y_true, logits, probs, log_probs, mask), (ignore_index,), _exp_of_mean_loss)


@metric("tokens")
def token_perplexity(log_probs: ArrayLike, *, mask: ArrayLike | None = None) -> Plan[float]:
    """Perplexity from the log-probability of each token that occurred, as model APIs return them.

    Parameters
    ----------
    log_probs : array-like of any shape
        Natural logarithms, from −inf to 0. For groups and resampling, a row is an item of the first axis.
    mask : array-like of the same shape, optional
        1 or True where a token counts. Ignored positions may hold anything, even NaN or None.

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> round(fm.token_perplexity([None, -0.5, -1.5], mask=[0, 1, 1]), 4)
    2.7183
    """
    return Plan(chosen_tokens, (log_probs, mask), (), _exp_of_mean_loss)
