from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra import numpy as arrays
from scipy.sparse import csr_array

from app.analysis.packing import pack, unpack


@dataclass(frozen=True)
class Box:
    value: object


@dataclass(frozen=True)
class Crate:
    boxes: list[Box]
    by_day: dict[int, Box]
    spare: Box | None


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    arrays.arrays(
        arrays.integer_dtypes() | arrays.unsigned_integer_dtypes() | arrays.floating_dtypes() | arrays.boolean_dtypes(),
        arrays.array_shapes(min_dims=0, min_side=0),
    )
)
def test_an_array_comes_back_with_its_values_type_and_shape(array):
    back = unpack(Box, pack(Box(array.T))).value
    np.testing.assert_array_equal(back, array.T, strict=True)
    assert back.flags.writeable


@pytest.mark.parametrize("value", [None, True, -(2**63), 0.1, "array", [], ["語", "", 'a"\n'], (1, ("x",)), [1, "a"]])
def test_plain_values_come_back(value):
    assert unpack(Box, pack(Box(value))) == Box(value)


def test_nested_classes_come_from_the_annotations():
    crate = Crate([Box(1), Box("二")], {7: Box(0.5)}, Box(None))
    assert unpack(Crate, pack(crate)) == crate


def test_a_sparse_array_comes_back():
    matrix = csr_array(np.array([[0, 300, 0], [0, 0, 0]], np.int32))
    np.testing.assert_array_equal(unpack(Box, pack(Box(matrix))).value.toarray(), matrix.toarray(), strict=True)


def test_small_numbers_take_a_byte_each():
    assert len(pack(Box(np.ones(10_000, np.int64)))) < 10_100


@pytest.mark.parametrize("value", [object(), np.array([object()])])
def test_what_would_need_a_pickle_is_refused(value):
    with pytest.raises(TypeError):
        pack(Box(value))
