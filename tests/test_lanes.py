"""Compiled lanes against numpy, which is what interpreted ones are."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ruletree.compiling import compilation, kernel, runner
from ruletree.lanes import (
    as_floats,
    compressed,
    largest,
    load,
    log2,
    mask_bits,
    maximum,
    running_sum,
    select,
    store,
    total,
)


@kernel
def every_operation(floats, integers, results):
    one, other, bits = load(floats, 0), load(floats, 3), load(integers, 0)
    store(results[0], 0, log2(one))
    store(results[1], 0, running_sum(one))
    store(results[2], 0, select(one < other, 1.0 - one / other, maximum(one * 3.0, 2.0)))
    store(results[3], 0, as_floats(compressed(bits, one < other)) + total(as_floats(bits)))
    return largest(other), largest(running_sum((bits >> 2 ^ 1 << (bits & 7)) | 1)), mask_bits(bits >= 0)


@given(
    arrays(float, 11, elements=st.floats(1e-100, 1e100)), arrays(np.int64, 8, elements=st.integers(-999, 999))
)
def test_compiled_lanes_compute_what_numpy_does(floats, integers):
    compiled, interpreted = np.zeros((2, 4, 8))
    with compilation("always"):
        returned = runner(every_operation, 1)(floats, integers, compiled)
    assert returned == every_operation(floats, integers, interpreted)
    np.testing.assert_allclose(compiled, interpreted, rtol=3e-15)
