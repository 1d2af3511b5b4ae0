import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from app.analysis.comparison.agreement import agreement, spearman


def groups(*sizes):
    starts = [sum(sizes[:place]) for place in range(len(sizes))]
    return [list(range(start, start + size)) for start, size in zip(starts, sizes, strict=True)]


@st.composite
def rankings(draw):
    owners = draw(st.lists(st.integers(-1, 15), max_size=60))
    found = ([article for article, owner in enumerate(owners) if owner == group] for group in range(16))
    return [group for group in found if group]


def test_a_reversed_ranking_has_every_story_and_few_in_its_top_ten():
    ours = groups(*[3] * 14)
    agreed = agreement(ours, ours[::-1])
    assert agreed.ranks == list(range(14, 0, -1))
    assert (agreed.contains, agreed.in_top_ten, agreed.rank_correlation) == (1, 0.6, -1)
    assert agreed.only_ours == [1, 2, 3, 4]
    assert agreed.only_theirs == {1: 14, 2: 13, 3: 12, 4: 11}


def test_a_broad_topic_contains_several_stories_and_overlaps_each_little():
    agreed = agreement(groups(4, 2, 4), [range(100, 110), [*range(6), *range(50, 80)]])
    assert agreed.ranks == [2, 2, None]
    assert agreed.overlaps == [0.2, pytest.approx(4 / 38), 0]
    assert (agreed.only_ours, agreed.only_theirs) == ([3], {1: None})


def test_a_story_cut_in_pieces_matches_the_largest_and_none_is_a_find_of_their_own():
    agreed = agreement(groups(30), groups(8, 12, 10))
    assert (agreed.ranks, agreed.only_theirs) == ([2], {})


def test_under_half_of_the_smaller_is_no_match():
    assert agreement([range(5)], [range(3, 20)]).ranks == [None]
    assert agreement([range(4)], [range(2, 20)]).ranks == [1]


@given(rankings())
def test_a_ranking_agrees_with_itself(ours):
    agreed = agreement(ours, ours)
    assert agreed.ranks == list(range(1, len(ours) + 1))
    assert agreed.in_top_ten == (1 if ours else None)
    assert (agreed.only_ours, agreed.only_theirs) == ([], {})


@given(rankings(), rankings())
def test_a_match_shares_half_of_the_smaller_and_none_that_does_shares_more(ours, theirs):
    agreed = agreement(ours, theirs)
    for group, rank in zip(ours, agreed.ranks, strict=True):
        shares = [len(set(group) & set(other)) for other in theirs]
        enough = [n for n, other in zip(shares, theirs, strict=True) if 2 * n >= min(len(group), len(other))]
        assert (shares[rank - 1] if rank else None) == max(enough, default=None)
    assert not ours or 0 <= agreed.in_top_ten <= agreed.contains <= 1


@given(st.lists(st.tuples(st.integers(1, 8), st.integers(1, 8)), max_size=20))
def test_rank_correlation_is_scipys(pairs):
    sides = list(zip(*pairs, strict=True))
    if len(pairs) < 3 or any(len(set(side)) == 1 for side in sides):
        assert spearman(pairs) is None
    else:
        assert spearman(pairs) == pytest.approx(spearmanr(*sides).statistic, abs=1e-12)
