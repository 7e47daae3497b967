"""Our conversions through buffers, beside pyarrow's own."""

import numpy as np
import pyarrow as pa
import pytest

from ruletree.data import arrow


@pytest.mark.parametrize("texts", [[], [""], ["a", "", "西瓜", "é\0"]])
@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
def test_texts_equal_pyarrows(texts, kind):
    assert arrow.from_texts(texts, kind).equals(pa.array(texts, kind))


@pytest.mark.parametrize("values", [np.arange(22)[::2], np.arange(11) % 3 == 0, np.empty(0)])
def test_numbers_and_booleans_equal_pyarrows(values):
    nulls = np.arange(len(values)) % 4 == 1
    assert arrow.from_numpy(values).equals(pa.array(values))
    assert arrow.from_numpy(values, nulls).equals(pa.array(values, mask=nulls))


def test_slices_and_chunks_keep_their_values_and_nulls():
    numbers, truths = pa.array([0.5, 1.5, None, 3.5]), pa.array([True, False, True, None, True])
    chunks = pa.chunked_array([numbers[1:], numbers[:0], numbers[:2]])
    np.testing.assert_array_equal(arrow.floats(chunks), [1.5, np.nan, 3.5, 0.5, 1.5])
    assert arrow.floats(numbers[3:]).tolist() == [3.5]
    assert arrow.floats(numbers[:0]).tolist() == []
    assert arrow.mask(truths[1:]).tolist() == [False, True, False, True]
