"""Information criteria, perplexity and regret. Where no library has the function, the peer is the formula in NumPy."""

from functools import partial

import numpy as np

import fastmetrics as fm

from ..case import Case, close

CRITERIA, LANGUAGE, BANDITS = "Information criteria", "Language models", "Bandits"
GPT2_VOCABULARY = 50_257


def fits(count):
    def data():
        if count == 1:
            return -120.0, 3, 100
        rng = np.random.default_rng(0)
        return rng.normal(-120, 5, count), rng.integers(1, 20, count), rng.integers(50, 500, count)

    return data


def criterion(name, count):
    def ours(fit, k, n):
        return fm.aic(fit, k) if name == "aic" else getattr(fm, name)(fit, k, n)

    def statsmodels(fit, k, n):
        from statsmodels.tools import eval_measures

        return getattr(eval_measures, name)(fit, n, k)

    def numpy_aicc(fit, k, n):
        return 2 * k * n / (n - k - 1) - 2 * fit

    # The AICc of statsmodels takes one model at a time.
    peers = {"numpy": numpy_aicc} if name == "aicc" and count > 1 else {"statsmodels": statsmodels}
    return Case(CRITERIA, f"{name}, {count:,} model{'s' * (count > 1)}", fits(count), ours, peers)


def gaussian(rows, target):
    def numpy(y, fitted):
        return -len(y) / 2 * (np.log(2 * np.pi * np.mean((y - fitted) ** 2)) + 1)

    def data():
        return tuple(np.random.default_rng(0).normal(size=(2, rows)))

    name = f"gaussian_log_likelihood, {rows:,} rows"
    return Case(CRITERIA, name, data, fm.gaussian_log_likelihood, {"numpy": numpy}, target)


def waic(draws, observations, target=None, order="C"):
    def data():
        rng = np.random.default_rng(0)
        shape = (draws, observations)
        return (rng.normal(-2, 0.3, shape) if order == "C" else rng.normal(-2, 0.3, shape[::-1]).T,)

    def scipy(log_likelihood):
        from scipy.special import logsumexp

        return -2 * (logsumexp(log_likelihood, axis=0) - np.log(draws) - log_likelihood.var(axis=0, ddof=1)).sum()

    name = f"waic, {draws:,} × {observations:,}, {order} order"
    return Case(CRITERIA, name, data, lambda values: fm.waic(values).waic, {"scipy": scipy}, target)


def predictions(shape, dtype):
    import torch

    generator = torch.Generator().manual_seed(0)
    targets = torch.randint(shape[-1], shape[:-1], generator=generator)
    return targets, torch.randn(shape, generator=generator).mul_(3).to(getattr(torch, dtype))


def cross_entropy(targets, logits):
    """Half-precision logits are widened first, as transformers does; otherwise the loss has three digits."""
    import torch

    targets, logits = torch.as_tensor(targets).long(), torch.as_tensor(logits)
    logits = logits.float() if logits.element_size() < 4 else logits
    return torch.nn.functional.cross_entropy(logits.reshape(-1, logits.shape[-1]), targets.reshape(-1)).exp().item()


def perplexity(shape, dtype="float32", target=None, shifted=False):
    def data():
        targets, logits = predictions(shape, dtype)
        return (targets[:, 1:], logits[:, :-1]) if shifted else (targets, logits)

    def ours(targets, logits):
        return fm.perplexity(targets, logits=logits)

    name = f"perplexity, {' × '.join(f'{size:,}' for size in shape)} {dtype}{', shifted view' * shifted}"
    return Case(LANGUAGE, name, data, ours, {"torch": cross_entropy}, target, close(1e-4))


def token_perplexity(tokens):
    def data():
        return (-np.random.default_rng(0).exponential(3, tokens),)

    peers = {"numpy": lambda log_probs: np.exp(-log_probs.mean())}
    return Case(LANGUAGE, f"token_perplexity, {tokens:,} tokens", data, fm.token_perplexity, peers)


def earned(rewards, actions):
    return np.take_along_axis(rewards, actions[:, None], 1)[:, 0]


REGRETS = {
    "regret": (fm.regret, lambda r, a: r.sum(0).max() - earned(r, a).sum()),
    "regret, best per round": (
        partial(fm.regret, against="best_per_round"),
        lambda r, a: (r.max(1) - earned(r, a)).sum(),
    ),
    "regret_curve": (fm.regret_curve, lambda r, a: (r - earned(r, a)[:, None]).cumsum(0).max(1)),
    "pseudo_regret": (fm.pseudo_regret, lambda means, a: (means.max() - means)[a].sum()),
    "pseudo_regret_curve": (fm.pseudo_regret_curve, lambda means, a: (means.max() - means)[a].cumsum()),
}


def regret(name, rounds, arms=10):
    def data():
        rng = np.random.default_rng(0)
        return rng.random(arms if name.startswith("pseudo") else (rounds, arms)), rng.integers(arms, size=rounds)

    ours, numpy = REGRETS[name]
    return Case(BANDITS, f"{name}, {rounds:,} rounds, {arms} arms", data, ours, {"numpy": numpy}, agree=close(1e-8))


CASES = [
    *(criterion(name, count) for name in ("aic", "aicc", "bic") for count in (1, 100_000)),
    gaussian(1000, None),
    gaussian(10_000_000, 3),
    waic(400, 50),
    waic(4000, 50_000, 10),
    waic(4000, 50_000, 10, order="F"),
    perplexity((32, 1000)),
    perplexity((200_000, 65)),
    perplexity((2048, GPT2_VOCABULARY), target=5),
    perplexity((2048, GPT2_VOCABULARY), "float16", 5),
    perplexity((2048, GPT2_VOCABULARY), "bfloat16", 5),
    perplexity((4, 513, GPT2_VOCABULARY), target=5, shifted=True),
    perplexity((512, GPT2_VOCABULARY), "float64"),
    token_perplexity(1000),
    token_perplexity(10_000_000),
    *(regret(name, rounds) for name in REGRETS for rounds in (1000, 2_000_000)),
]
