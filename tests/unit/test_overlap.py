import pytest

from app.analysis.overlap import commonest_owner, same_groups

CASES = {
    "half of the smaller is enough": ({7: [1, 2, 3, 4]}, [[1, 2, *range(10, 20)]], [7]),
    "less is not": ({7: [1, 2, 3, 4, 5]}, [[1, 2, *range(10, 20)]], [None]),
    "the larger part of a split keeps the id": ({7: [1, 2, 3, 4, 5]}, [[1, 2], [3, 4, 5]], [None, 7]),
    "a merger takes the larger part's id": ({7: [1, 2], 8: [3, 4, 5]}, [[1, 2, 3, 4, 5]], [8]),
    "a tie goes to the closer fit": ({7: [1, 2, 8, 9], 8: [3, 4]}, [[1, 2, 3, 4]], [8]),
    "nothing came before": ({}, [[1]], [None]),
}


@pytest.mark.parametrize(("old", "new", "ids"), CASES.values(), ids=CASES)
def test_which_old_group_a_new_one_continues(old, new, ids):
    assert same_groups(old, new) == ids


@pytest.mark.parametrize(("members", "owner"), [([1, 2, 3], 8), ([2, 1], 8), ([1, 2], 7), ([4, 5, 1], 7), ([4], None)])
def test_the_commonest_owner(members, owner):
    assert commonest_owner(members, {1: 7, 2: 8, 3: 8}) == owner
