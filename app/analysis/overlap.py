"""Telling, by shared articles, which groups of two lists are the same thing."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence


def same_groups(old: Mapping[int, Collection[int]], new: Sequence[Collection[int]]) -> list[int | None]:
    """For each new group, the id of the old one that it continues: they share half of the smaller. One to one."""
    owners = defaultdict(list)
    for group_id, members in old.items():
        for member in members:
            owners[member].append(group_id)
    candidates = [
        (-shared, len(old[group_id]) + len(members), place, group_id)
        for place, members in enumerate(new)
        for group_id, shared in Counter(owner for member in members for owner in owners.get(member, ())).items()
        if 2 * shared >= min(len(members), len(old[group_id]))
    ]
    matches: list[int | None] = [None] * len(new)
    taken = set()
    for _, _, place, group_id in sorted(candidates):
        if matches[place] is None and group_id not in taken:
            matches[place] = group_id
            taken.add(group_id)
    return matches


def commonest_owner(members: Iterable[int], owners: Mapping[int, int]) -> int | None:
    """The group that holds most of `members`. A tie goes to the one that holds the earlier member."""
    counts = Counter(owners[member] for member in members if member in owners)
    return max(counts, key=counts.__getitem__, default=None)
