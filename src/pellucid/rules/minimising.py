"""Cover the rows of a truth table with few and short conjunctions."""

from typing import TypeAlias

import numpy as np

from pellucid.arrays import Bools, Floats

# Each literal is a column of the table and the value that it must have.
Conjunction: TypeAlias = tuple[tuple[int, float], ...]


def cover(table: Floats, wanted: Bools, allowed: Bools) -> list[Conjunction]:
    """Give conjunctions that together match every wanted row, and only allowed ones."""
    left, forbidden = _bits(wanted), _bits(~allowed)
    implicants = _implicants(table, left, forbidden)
    chosen: list[Conjunction] = []
    while left:
        best = max(implicants, key=lambda c: ((implicants[c] & left).bit_count(), -len(c)))
        chosen.append(best)
        left &= ~implicants[best]
    for conjunction in list(chosen):
        others = 0
        for other in chosen:
            others |= implicants[other] if other != conjunction else 0
        if not _bits(wanted) & ~others:
            chosen.remove(conjunction)
    return sorted(chosen, key=len)


def _implicants(table: Floats, wanted: int, forbidden: int) -> dict[Conjunction, int]:
    """Lengthen conjunctions until they match no forbidden row. Give each with the rows that it matches."""
    literals = [
        [((k, value), _bits(column == value)) for value in set(column.tolist())] for k, column in enumerate(table.T)
    ]
    found: dict[Conjunction, int] = {}
    growing: list[tuple[Conjunction, int]] = [((), (1 << len(table)) - 1)]
    for conjunction, rows in growing:
        if not rows & forbidden:
            found[conjunction] = rows
            continue
        for options in literals[conjunction[-1][0] + 1 if conjunction else 0 :]:
            for literal, matched in sorted(options):
                if rows & matched & wanted and rows & ~matched & forbidden:
                    growing.append(((*conjunction, literal), rows & matched))
    return found


def _bits(rows: Bools) -> int:
    return int.from_bytes(np.packbits(rows, bitorder="little").tobytes(), "little")
