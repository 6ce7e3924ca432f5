"""Tensors as input. torch is not among the test dependencies, so these run only where it is installed."""

import pytest

import fastmetrics as fm

from .registry import CASES, assert_same

torch = pytest.importorskip("torch")


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("size", [50, 70_000])
@pytest.mark.parametrize("case", CASES, ids=str)
def test_tensor_equals_its_values(case, size, dtype, rng):
    tensors = [torch.as_tensor(column) for column in case.data(rng, size)]
    tensors = [tensor.to(dtype).requires_grad_() if tensor.is_floating_point() else tensor for tensor in tensors]
    arrays = [(tensor.detach().double() if tensor.is_floating_point() else tensor).numpy() for tensor in tensors]
    assert_same(case(*tensors), case(*arrays))


def test_list_of_tensors():
    outputs = list(torch.tensor([1.0, 4.0], dtype=torch.bfloat16, requires_grad=True))
    assert fm.mean_absolute_error([1, 2], outputs) == 1
