"""Categories that have an order though nothing declares it: 700-704, 705-709; < 1 year, 2 years, 10+ years."""

import re
from itertools import pairwise

import numpy as np

from pellucid.errors import PellucidError
from pellucid.table.cells import Texts

_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_BELOW = re.compile(r"(?i)[<≤]|\b(?:less|fewer|under|below|up to)\b")
_ABOVE = re.compile(r"(?i)[>≥+]|\b(?:more|over|above|plus|older)\b")
_RANGE = re.compile(r"(?i)\d\D{0,3} ?(?:[-–]|to) ?\D?\d")
_JOINS = re.compile(r"(?i)\b(?:than|or|and|to)\b|s\b|[\W\d_]")
_MOST_LEVELS = 250


def in_natural_order(cells: Texts, name: str, insist: bool) -> Texts:
    """Put bands of one quantity in order. On request, any other texts go in the order of a dictionary, 2 before 10."""
    texts = [text.strip() for text in cells.texts]
    known = [text for text in texts if text]
    are_bands = 2 < len(known) <= _MOST_LEVELS and _are_bands(known)
    if not are_bands and not insist:
        return cells
    if not are_bands and not all(re.fullmatch(r"[^\W\d]?\d*|\D*\d+", text) for text in known):
        raise PellucidError(
            f"The values of {name!r} show no order. Give it as an ordered pandas Categorical, or code them as numbers."
        )
    order = sorted(range(len(texts)), key=lambda k: _band(texts[k]) if are_bands and texts[k] else _code(texts[k]))
    return Texts(cells.spread(np.argsort(order), -1, np.intp), [texts[k] for k in order], True, True)


def _are_bands(texts: list[str]) -> bool:
    """Tell texts that differ only in their numbers, some of them ranges or open ends, and that do not overlap."""
    if not all(
        0 < len(_NUMBER.findall(text)) < 3 and not re.search(r"(?<![\w%+] )(?<![\w%+])-\d", text) for text in texts
    ):
        return False
    words = {_JOINS.sub("", _ABOVE.sub("", _BELOW.sub("", text))).casefold() for text in texts}
    bounded = any(pattern.search(text) for text in texts for pattern in (_RANGE, _BELOW, _ABOVE))
    bands = sorted(map(_band, texts))
    return (
        bounded and len(words - {""}) < 2 and all(a[1] <= a[2] <= b[1] <= b[2] and a != b for a, b in pairwise(bands))
    )


def _band(text: str) -> tuple[str, float, float, int]:
    numbers = [float(number.replace(",", "")) for number in _NUMBER.findall(text)]
    return "", numbers[0], numbers[-1], bool(_ABOVE.search(text)) - bool(_BELOW.search(text))


def _code(text: str) -> tuple[str, float, float, int]:
    letters = text.rstrip("0123456789")
    return letters.casefold(), float(text[len(letters) :] or -1), 0.0, 0
