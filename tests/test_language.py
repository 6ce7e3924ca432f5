import os
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import special

import fastmetrics as fm
from fastmetrics._plan import unwrapped
from fastmetrics._undefined import Undefined, UndefinedMetricWarning

TOLERANCE = {np.float16: 1e-6, np.float32: 1e-6, np.float64: 1e-12}


def losses(targets, logits):
    log_probs = special.log_softmax(np.asarray(logits, np.float64), axis=-1)
    return -np.take_along_axis(log_probs, np.asarray(targets)[..., None], -1)[..., 0]


def expected(targets, logits, counted=...):
    return np.exp(losses(targets, logits)[counted].mean())


def batch(rng, *shape, dtype=np.float32):
    return rng.integers(shape[-1], size=shape[:-1]), rng.normal(0, 3, shape).astype(dtype)


def plan_of(function, *data, **options):
    return unwrapped(function, {})[0].plan(*data, **options)


@pytest.mark.parametrize(
    ("targets", "logits", "right"),
    [
        ([1, 0], np.float16([[12, 0], [0, 12]]), 162755.79141900392),
        ([0], [[1000.0, 999.0]], 1.3678794411714423),
        ([1], [[0.0, -800.0]], np.inf),
        ([0, 1, -100], [[0.0] * 4, [0.0] * 4, [np.nan] * 4], 4.0),
        ([0], np.float32([[0, -np.inf, 0]]), 2.0),
        ([1], np.float32([[0, -np.inf] * 40]), np.inf),
        ([0], np.float32([[0, -np.inf] * 40]), 40.0),
        ([0], [[-1e308, 1e308]], np.inf),
        ([0], [[5]], 1.0),
    ],
)
def test_hard_inputs(targets, logits, right):
    tolerance = 1e-12 if len(logits[0]) < 8 else 1e-6
    assert fm.perplexity(targets, logits=logits, ignore_index=-100) == pytest.approx(right, rel=tolerance)


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize("vocabulary", [2, 7, 8, 15, 16, 17, 32, 33, 128, 129, 1000, 50257])
def test_each_token_is_accurate(rng, dtype, vocabulary):
    for centre, scale in [(0, 0), (0, 1), (0, 12), (-120, 5), (2000, 3), (-3000, 3), (30000, 20), (0, 60)]:
        line = rng.normal(centre, scale, (1, vocabulary)).astype(dtype)
        for target in {0, vocabulary - 1, line.argmax(), line.argmin()}:
            right = expected([target], line)
            assert fm.perplexity([target], logits=line) == pytest.approx(right, rel=TOLERANCE[dtype])


def test_float32_is_accurate_at_every_gap():
    """Equal logits make every rounding error point the same way."""
    for gap in np.linspace(-95, 30, 700):
        line = np.full((1, 300), 3.3 - gap, np.float32)
        line[0, 20] = 3.3
        result = fm.perplexity([20], logits=line)
        assert result >= 1
        assert result == pytest.approx(expected([20], line), rel=1e-6)


@pytest.mark.parametrize("cpu", [None, "generic"])
def test_every_16_bit_float_is_read_exactly(cpu):
    script = """
import numpy as np
import fastmetrics as fm
from fastmetrics._kernels.widening import widened
from fastmetrics._runtime.jit import kernel

def widen(bits, out):
    for i in range(len(bits)):
        out[i] = widened(bits[i])

bits, out, widen = np.arange(1 << 16).astype(np.uint16), np.empty(1 << 16), kernel(widen)
widen(bits, out)
assert np.array_equal(out, bits.view(np.float16), equal_nan=True)
widen(bits.view(np.int16), out)
assert np.array_equal(out, (bits.astype(np.uint32) << 16).view(np.float32), equal_nan=True)
line = np.r_[np.linspace(-9, 9, 99), 1e-6, -np.inf].astype(np.float16)
right = np.exp(line.astype(float) - float(line[3])).sum()
assert abs(fm.perplexity([3], logits=line[None]) / right - 1) < 1e-6
"""
    environment = {**os.environ, "NUMBA_CPU_NAME": cpu} if cpu else None
    subprocess.run([sys.executable, "-c", script], check=True, env=environment)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_three_forms_and_chosen_tokens_agree(rng, dtype):
    targets, logits = batch(rng, 3, 20, 70, dtype=np.float64)
    log_probs, right = special.log_softmax(logits, axis=-1), pytest.approx(expected(targets, logits), TOLERANCE[dtype])
    assert fm.perplexity(targets, log_probs=log_probs.astype(dtype)) == right
    assert fm.perplexity(targets, probs=np.exp(log_probs).astype(dtype)) == right
    assert fm.token_perplexity(-losses(targets, logits).astype(dtype)) == right


def test_a_token_that_was_ruled_out():
    assert fm.perplexity([1], probs=[[1, 0]]) == np.inf
    assert fm.perplexity([1], log_probs=[[0, -np.inf]]) == np.inf
    assert fm.token_perplexity([-1, -np.inf]) == np.inf


@pytest.mark.parametrize("form", [{"probs": [[0.2, 0.2]]}, {"log_probs": [[-90.0, -95.0]]}])
def test_warns_of_what_is_no_distribution(form):
    with pytest.warns(UserWarning, match="do not sum to 1"):
        fm.perplexity([0], **form)


def test_ignored_positions_may_hold_anything(rng):
    targets, logits = batch(rng, 4, 9, 40)
    padded, masked = rng.random((2, 4, 9)) < 0.3
    right = pytest.approx(expected(targets, logits, ~(padded | masked)), rel=1e-6)
    chosen = np.where(padded | masked, np.nan, -losses(targets, logits))
    logits[padded], logits[masked], targets[padded], targets[masked] = np.nan, np.inf, -100, 10**9
    assert fm.perplexity(targets, logits=logits, ignore_index=-100, mask=~masked) == right
    assert fm.perplexity(np.where(masked, np.nan, targets), logits=logits, mask=1 - (padded | masked)) == right
    assert fm.token_perplexity(chosen, mask=1.0 - (padded | masked)) == right
    assert fm.token_perplexity([None, -1.0], mask=[False, True]) == pytest.approx(np.e)


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x[:, :-1],
        lambda x: x[::2, 1:],
        lambda x: x[::-1],
        lambda x: x.swapaxes(0, 1),
        lambda x: np.broadcast_to(x[:1], x.shape),
        lambda x: x[0],
        lambda x: x[None],
        np.asfortranarray,
        lambda x: x.astype(x.dtype.newbyteorder()),
        lambda x: x.tolist(),
    ],
)
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int8])
def test_any_layout(rng, view, dtype):
    targets, logits = map(view, batch(rng, 5, 6, 50, dtype=dtype))
    assert fm.perplexity(targets, logits=logits) == pytest.approx(expected(targets, logits), rel=1e-6)


def test_any_container(rng, tmp_path):
    pd, pl, pa = map(pytest.importorskip, ["pandas", "polars", "pyarrow"])
    targets, logits = batch(rng, 70_000, 3, dtype=np.float64)
    np.save(tmp_path / "logits.npy", logits)
    right = pytest.approx(expected(targets, logits), rel=1e-12)
    chunked = pa.chunked_array([targets[:100], targets[100:]])
    assert fm.perplexity(chunked, logits=pl.DataFrame(logits)) == right
    assert fm.perplexity(pd.Series(targets, dtype="Int8"), logits=pd.DataFrame(logits)) == right
    assert fm.perplexity(targets[:, None] * 1.0, logits=np.load(tmp_path / "logits.npy", mmap_mode="r")) == right
    assert fm.token_perplexity(pl.Series(-losses(targets, logits)), mask=pd.Series([True] * 70_000)) == right


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_large_shifted_view_on_threads_without_a_copy(rng, threads, dtype):
    ids, logits = batch(rng, 2, 101, 50257, dtype=dtype)
    targets, shifted = ids[:, 1:], logits[:, :-1]
    threads(1)
    alone = fm.perplexity(targets, logits=shifted)
    threads(3)
    tracemalloc.start()
    together = fm.perplexity(targets, logits=shifted)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert together == alone == pytest.approx(expected(targets, shifted), rel=1e-6)
    assert peak < 500_000
    shifted[1, 90, 7] = shifted[1, 95, 3] = np.nan
    with pytest.raises(ValueError, match=r"logits must be finite or -inf, but has NaN at position \(1, 90, 7\)"):
        fm.perplexity(targets, logits=shifted)


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize("bad", [np.nan, -np.nan, np.inf])
def test_a_bad_logit_is_seen_in_every_column(dtype, bad):
    for column in range(150):
        line = np.zeros((1, 150), dtype)
        line[0, column] = bad
        with pytest.raises(ValueError, match=rf"logits must be finite or -inf, .* \(0, {column}\)"):
            fm.perplexity([5], logits=line)


@pytest.mark.parametrize(
    ("targets", "arguments", "message"),
    [
        ([-1], {"logits": [[0.0, 1.0]]}, "y_true must hold whole numbers from 0 to 1.* -1 at position 0"),
        ([0, 2], {"logits": [[0, 1]] * 2}, "y_true .* 2 at position 1"),
        ([0.5], {"logits": [[0, 1]]}, "y_true .* 0.5 at position 0"),
        ([np.nan], {"logits": [[0, 1]]}, "y_true .* NaN at position 0"),
        (np.uint64([2**64 - 100]), {"logits": [[0, 1]], "ignore_index": -100}, "y_true must hold"),
        ([-100], {"logits": [[0.0, 1.0]], "ignore_index": -100}, "Every token is ignored"),
        ([0], {"logits": [[0, 1]], "mask": [0]}, "Every token is ignored"),
        ([0], {"logits": [[0, 1]], "mask": [0.5]}, "mask must hold 1 or True.* 0.5 at position 0"),
        ([0], {"logits": [[0, 1]], "mask": [1, 1]}, "mask has 2"),
        ([0], {"logits": [[-np.inf] * 2]}, "-inf throughout the vocabulary at position 0"),
        ([0], {"probs": [[0.5, 1.5]]}, r"probs must hold probabilities.* \(0, 1\)"),
        ([0], {"log_probs": [[-1, 0.5]]}, r"log_probs must hold log-probabilities.* \(0, 1\)"),
        ([0, 1], {"logits": [0, 1]}, "an axis for the vocabulary"),
        ([], {"logits": np.empty((0, 3))}, "y_true is empty"),
        ([0], {"logits": [[]]}, "logits is empty"),
        ([0], {}, "exactly one .* got none"),
        ([0], {"logits": [[0]], "probs": [[1]]}, "got logits and probs"),
        ([0], {"logits": [[0]], "ignore_index": 1.5}, "ignore_index must be an integer"),
    ],
)
def test_bad_input(targets, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fm.perplexity(targets, **arguments)


@pytest.mark.parametrize(
    ("log_probs", "mask", "message"),
    [
        ([[-1, -1], [0.2, -1]], None, r"log_probs must hold log-probabilities.* 0.2 at position \(1, 0\)"),
        ([np.nan, np.nan], [0, 1], "NaN at position 1"),
        ([None, -1], [1, 1], "missing value at position 0"),
        ([-1], [0], "Every token is ignored"),
        ([], None, "empty"),
    ],
)
def test_bad_chosen_tokens(log_probs, mask, message):
    with pytest.raises(ValueError, match=message):
        fm.token_perplexity(log_probs, mask=mask)


def test_batches_of_any_shape_merge(rng):
    plan = plan_of(fm.perplexity, None, ignore_index=-100)
    batches = [batch(rng, 2, 5, 30), batch(rng, 7, 30), batch(rng, 3, 2, 30)]
    padding = plan_of(fm.perplexity, [-100], logits=np.zeros((1, 30)), ignore_index=-100).rows()
    total, layout = padding.summarize(), padding.layout()
    with pytest.raises(ValueError, match="Every token is ignored"):
        total.merge(total).require_weight()
    for targets, logits in batches:
        rows = plan_of(fm.perplexity, targets, logits=logits).rows()
        total, layout = pickle.loads(pickle.dumps(total.merge(rows.summarize()))), layout.merge(rows.layout())
    right = np.exp(np.concatenate([losses(*each).ravel() for each in batches]).mean())
    assert plan.finish(total, Undefined()) == pytest.approx(right, rel=1e-6)
    with pytest.raises(ValueError, match="vocabulary of 2"):
        layout.merge(plan_of(fm.perplexity, [0], logits=[[0, 0]]).rows().layout())


@pytest.mark.parametrize("chosen", [False, True])
def test_segments_and_resamples_hold_whole_sequences(rng, chosen):
    targets, logits = batch(rng, 6, 5, 30, dtype=np.float64)
    mask = rng.random((6, 5)) < 0.8
    mask[5] = False
    if chosen:
        plan = plan_of(fm.token_perplexity, -losses(targets, logits), mask=mask)
    else:
        plan = plan_of(fm.perplexity, targets, logits=logits, mask=mask)
    rows, undefined = plan.rows(), Undefined(as_nan=True)

    def check(summary, *segments):
        right = [expected(targets[at], logits[at], mask[at]) if mask[at].any() else np.nan for at in segments]
        np.testing.assert_allclose(plan.evaluate(summary, undefined), right, rtol=1e-12)

    check(rows.reduce(slice(1, 6), np.array([0, 2, 2, 4, 5])), [1, 2], [], [3, 4], [5])
    check(rows.take(np.array([4, 0, 0])).summarize_segments(np.array([0, 1, 3])), [4], [0, 0])
    check(rows.for_groups().take(np.array([], int)).summarize_segments(np.array([0, 0])), [])
    check(rows.resampler()(np.array([[2, 0, 1, 0, 0, 3], [0, 6, 0, 0, 0, 0]])), [0, 0, 2], [1])
    with pytest.warns(UndefinedMetricWarning, match="every token is ignored"):
        undefined.warn()


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "float8_e5m2"])
def test_torch_tensors(rng, dtype):
    torch = pytest.importorskip("torch")
    ids, logits = map(torch.from_numpy, batch(rng, 3, 40, 5000))
    logits, ids[0, 30:] = logits.requires_grad_().to(getattr(torch, dtype)), -100
    loss = torch.nn.functional.cross_entropy(logits.double()[:, :-1].transpose(1, 2), ids[:, 1:])
    for view in (logits, logits.transpose(1, 2).contiguous().transpose(1, 2)):
        result = fm.perplexity(ids[:, 1:], logits=view[:, :-1], ignore_index=-100)
        assert result == pytest.approx(loss.exp().item(), rel=1e-6)
    broken = logits.detach().float()
    broken[2, 3, 4] = torch.nan
    with pytest.raises(ValueError, match=r"NaN at position \(2, 3, 4\)"):
        fm.perplexity(ids, logits=broken.to(logits.dtype), ignore_index=-100)


@pytest.mark.parametrize(
    "hold",
    [list, pa.array, pl.Series, pd.array, lambda items: np.ma.masked_invalid(np.array(items, float))],
)
def test_nulls_where_masked_out(hold):
    assert fm.token_perplexity(hold([None, -1.0]), mask=[0, 1]) == pytest.approx(np.e)
    assert fm.perplexity(hold([None, 1]), logits=np.zeros((2, 3)), mask=[0, 1]) == pytest.approx(3)
    with pytest.raises(ValueError, match="missing value at position 0"):
        fm.token_perplexity(hold([None, -1.0]), mask=[1, 1])


@pytest.mark.parametrize("hold", [list, pa.array, pl.Series, pd.Series])
def test_a_column_of_sequences_with_a_mask(hold):
    mask = hold([[0, 1], [0, 1]])
    assert fm.token_perplexity(hold([[None, -1.0], [None, -1.0]]), mask=mask) == pytest.approx(np.e)
    assert fm.perplexity(hold([[7, 1], [7, 2]]), logits=np.zeros((2, 2, 3)), mask=mask) == pytest.approx(3)
