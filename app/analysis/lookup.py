"""Joining arrays that are keyed by word id."""

import numpy as np
from numpy.typing import NDArray


def places_of(ids: NDArray[np.int64], wanted: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The wanted ids that the ascending `ids` hold: their places in `ids`, and their places in `wanted`."""
    places = np.searchsorted(ids, wanted)
    found = np.flatnonzero(places < len(ids))
    found = found[ids[places[found]] == wanted[found]]
    return places[found], found
