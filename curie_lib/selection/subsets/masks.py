"""Subsets as bit masks (bit j is column j), and the moves between them."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import combinations
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist


def membership(masks: Iterable[int], n_columns: int) -> np.ndarray:
    """Return one row of flags for each mask, of shape (n_masks, n_columns).

    Examples
    --------
    >>> membership([0b011, 0b100], 3).astype(int).tolist()
    [[1, 1, 0], [0, 0, 1]]
    """
    width = (n_columns + 7) // 8
    packed = np.frombuffer(b"".join(int(m).to_bytes(width, "little") for m in masks), np.uint8)
    flags = np.unpackbits(packed.reshape(-1, width), axis=1, count=n_columns, bitorder="little")
    return flags.astype(bool)


def bits(mask: int) -> list[int]:
    """Split a mask into its single columns.

    Examples
    --------
    >>> bits(0b1010)
    [2, 8]
    """
    found = []
    while mask:
        found.append(lowest := mask & -mask)
        mask ^= lowest
    return found


def neighbours(mask: int, movable: int) -> list[int]:
    """Return the non-empty subsets one add, drop or swap away, moving only ``movable`` columns.

    Examples
    --------
    >>> [f"{mask:03b}" for mask in neighbours(0b011, 0b111)]
    ['111', '010', '001', '110', '101']
    """
    inside, outside = bits(mask & movable), bits(movable & ~mask)
    dropped = [mask ^ bit for bit in inside]
    swapped = [rest | bit for rest in dropped for bit in outside]
    return [mask | bit for bit in outside] + [rest for rest in dropped if rest] + swapped


def every_subset(n_columns: int, max_size: int, twins: list[int]) -> list[int]:
    """Return all subsets of up to ``max_size`` columns, in one spelling each (see `spell`).

    Examples
    --------
    >>> [f"{mask:03b}" for mask in every_subset(3, 2, twins=[0b011])]
    ['001', '011', '100', '101']
    """
    columns = bits(2**n_columns - 1)
    sizes = range(1, max_size + 1)
    return sorted({spell(sum(held), twins) for k in sizes for held in combinations(columns, k)})


def twin_groups(X: np.ndarray) -> list[list[int]]:
    """Group the columns that give the same kernel: equal or mirrored once scaled onto [0, 1].

    Examples
    --------
    >>> twin_groups(np.array([[0, 0, 1], [0.25, 1, 0.75], [1, 0.5, 0]]))
    [[0, 2], [1]]
    """
    apart = np.minimum(cdist(X.T, X.T, "chebyshev"), cdist(X.T, 1 - X.T, "chebyshev"))
    first = (apart < 1e-9).argmax(axis=1)
    return [np.flatnonzero(first == j).tolist() for j in np.unique(first)]


def twin_masks(X: np.ndarray) -> list[int]:
    """Return a mask for each of the `twin_groups` that has two columns or more."""
    return [sum(1 << j for j in group) for group in twin_groups(X) if len(group) > 1]


def spell(masks: Any, twins: Iterable[int], forbidden: int = 0, required: int = 0) -> Any:
    """Swap twin columns for the earliest ones, taking the required first and the forbidden last.

    `masks` is one mask or an array of them.

    Examples
    --------
    >>> spell(np.array([0b110, 0b011]), [0b011]).tolist() == [0b101, 0b011]
    True
    """
    for group in twins:
        order = bits(group & required) + bits(group & ~required & ~forbidden)
        order += bits(group & forbidden)
        held = sum(masks & bit != 0 for bit in order)
        masks = masks & ~group | sum(bit * (held > k) for k, bit in enumerate(order))
    return masks


def meets(masks: np.ndarray, twins: list[int], forbidden: int, required: int) -> np.ndarray:
    """Flag the subsets that have a spelling with no forbidden column and all the required."""
    touched = [group for group in twins if group & (forbidden | required)]
    return spell(masks, touched, forbidden, required) & (forbidden | required) == required


def column_mask(chosen: Iterable[Hashable], names: list[Hashable]) -> int:
    """Return the mask of one or more ``chosen`` names, or raise ValueError for an unknown one."""
    chosen = dict.fromkeys([chosen] if isinstance(chosen, str) else chosen)
    if unknown := [name for name in chosen if name not in names]:
        raise ValueError(f"No column is named {unknown[0]!r}. Choose from {names}.")
    return sum(1 << names.index(name) for name in chosen)


def split_by_size(masks: Iterable[int]) -> Iterable[list[int]]:
    """Sort subsets into one list for each size, keeping their order."""
    sizes = defaultdict(list)
    for mask in masks:
        sizes[mask.bit_count()].append(mask)
    return sizes.values()
