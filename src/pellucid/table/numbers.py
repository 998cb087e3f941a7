"""Numbers as people write them: 1,234.5 and 1.234,5, (5), $12, 40%, 70 kg."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from pellucid.arrays import Array, Bools, Floats
from pellucid.errors import PellucidError

Mark: TypeAlias = Literal[".", ","]
Texts: TypeAlias = Sequence[str] | Array

SHEET_ERRORS = frozenset({"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv", "#н/д"})
BLANKS = SHEET_ERRORS | frozenset(
    {"", "?", "n/a", "na", "n.a.", "nan", "nat", "null", "none", "missing", "<na>", "\\n", "-", "--", "–", "—", "."}
)

# The usual spellings, for parsers that match exactly. "None" is left for a closer look: it is often a category.
BLANK_SPELLINGS = sorted({" ", "NaN"}.union(*({text, text.upper(), text.title()} for text in BLANKS - {"none"})))

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₽₩₺₪]|(?:USD|EUR|GBP|CHF|JPY|CAD|AUD)\b)"
_WRITTEN = re.compile(
    rf"(?P<sign>[-+]?)\s*(?P<currency>{_CURRENCY}?)\s*(?P<inner>[-(]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<exponent>(?:[eE][-+]?\d+)?)(?P<after>[-)]?)"
    r"\s*(?P<unit>(?:[%‰°$€£¥₹₽₩₺₪]|[^\W\d_])(?:[^\W\d_]|[/%°.]){0,9}(?:(?<=m)[23])?)?"
)
# Groups of two before the last are the Indian way: 12,34,567.
_DIGITS: dict[Mark, re.Pattern[str]] = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?"),
}
_TO_PLAIN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_TYPOGRAPHY = str.maketrans("−–’", "--'")
_NOT_PLAIN = {".": re.compile(r"[^-+0-9.eE ]"), ",": re.compile(r"[^-+0-9,eE ]")}
_SCALE = re.compile(r"[%‰]|\b(?:[kKMB]|bn|mn)$")
_INFINITY = re.compile(r"[-+]?inf(?:inity)?", re.IGNORECASE)
_UNIT_SAMPLE = 50
_LONGEST = 400  # characters: the largest double, written out


class _Written(NamedTuple):
    """A number taken apart, before its decimal mark is known."""

    sign: str
    digits: str
    exponent: str
    unit: str

    def marks(self) -> list[Mark]:
        return [mark for mark, pattern in _DIGITS.items() if pattern.fullmatch(self.digits)]

    def value(self, mark: Mark) -> float:
        if self.digits != "inf" and not _DIGITS[mark].fullmatch(self.digits):
            return np.nan
        return float(self.sign + self.digits.translate(_TO_PLAIN[mark]) + self.exponent)


def is_blank(text: str) -> bool:
    return text.strip().casefold() in BLANKS


def is_number(text: str) -> bool:
    """Tell whether the text is a number under either decimal mark."""
    return _take_apart(text) is not None


def shown_mark(texts: Texts) -> Mark | None:
    """Give the decimal mark that the texts prove: 1,5 and 1.234.567 prove a comma, while 1,234 proves nothing."""
    return _vote([_take_apart(text) for text in texts if "." in text or "," in text])


def shown_unit(texts: Texts) -> str:
    """Give the unit or currency that the first numbers are written with, if any."""
    first = islice((text for text in texts if text), _UNIT_SAMPLE)
    return next((number.unit for number in map(_take_apart, first) if number and number.unit), "")


def unclear_mark(column: str, text: str) -> PellucidError:
    return PellucidError(
        f"Column {column!r} has numbers like {text.strip()!r}, where the mark may set off thousands or decimals. "
        "Name the decimal mark: --decimal . or --decimal , (in Python, read_table with decimal='.' or decimal=',')."
    )


def parse_numbers(texts: Texts, column: str, decimal: Mark | None = None) -> tuple[Floats, Bools]:
    """Give each text's number (NaN if it has none), and which texts are stray: neither a number nor a blank.

    A currency sign or unit is dropped if the column has only that one, so 40% is 40. Without ``decimal`` the texts
    decide the mark; 1.234 alone is a decimal, and 1,234 alone is refused.
    """
    cells = np.asarray(texts, dtype=object)
    if (plain := _parse_plain(cells, decimal or ".")) is not None:
        return plain, np.zeros(len(cells), dtype=bool)
    codes, distinct = pd.factorize(cells)
    counts = np.bincount(codes, minlength=len(distinct))
    blank = np.array([is_blank(text) for text in distinct], dtype=bool)
    written = _of_one_unit([_take_apart(text) for text in distinct], counts)
    mark = decimal or _vote(written)
    if mark is None and 2 * counts[[w is not None for w in written]].sum() > counts[~blank].sum():
        for text, number in zip(distinct, written, strict=True):
            if number and "," in number.digits:
                raise unclear_mark(column, text)
    values = np.array([number.value(mark or ".") if number else np.nan for number in written], dtype=np.float64)
    return values[codes], (np.isnan(values) & ~blank)[codes]


def _parse_plain(cells: Array, mark: Mark) -> Floats | None:
    """Parse a column that holds only bare numbers and the usual blanks, without taking each apart."""
    present = cells != ""
    if _NOT_PLAIN[mark].search("".join(cells.tolist())) or (cells == " ").any():
        present = ~pd.Series(cells, dtype=object).isin(BLANK_SPELLINGS).to_numpy()
        if _NOT_PLAIN[mark].search("".join(cells[present].tolist())):
            return None
    texts = cells[present] if mark == "." else np.array([text.replace(",", ".") for text in cells[present]], object)
    values = np.full(len(cells), np.nan)
    try:
        values[present] = texts.astype(np.float64)
    except ValueError:
        return None
    return values


@lru_cache(maxsize=4096)
def _take_apart(text: str) -> _Written | None:
    text = text.strip()
    if len(text) > _LONGEST:
        return None
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    if _INFINITY.fullmatch(text):
        return _Written("-" if text[0] == "-" else "", "inf", "", "")
    bracketed = text[:1] == "(" and text[-1:] == ")"
    found = _WRITTEN.fullmatch(text[1:-1].strip() if bracketed else text)
    if not found:
        return None
    signs = "-" * bracketed + found["sign"] + found["inner"] + found["after"]
    if signs not in ("", "+", "-", "()"):
        return None
    sign = "" if signs in ("", "+") else "-"
    number = _Written(sign, found["digits"], found["exponent"], found["currency"] + (found["unit"] or ""))
    return number if number.marks() else None


def _of_one_unit(written: list[_Written | None], counts: Array) -> list[_Written | None]:
    """Keep bare numbers and those in the column's unit. Letters are a unit only if most cells have them, unlike 12A."""
    units: Counter[str] = Counter()
    for number, count in zip(written, counts.tolist(), strict=True):
        if number:
            units[number.unit] += count
    unit = units.most_common(1)[0][0] if units else ""
    if not unit:
        unit = next((other for other, _ in units.most_common() if re.fullmatch(_CURRENCY, other)), "")
    # Beside 40%, a bare 0.4 may be the same share or a hundredth of it; likewise 500 beside 5k.
    bare_agrees = not _SCALE.search(unit)
    return [
        w if w and (w.unit == unit or (not w.unit and (bare_agrees or w.value(".") == 0))) else None for w in written
    ]


def _vote(written: list[_Written | None]) -> Mark | None:
    votes = Counter(marks[0] for number in written if number and len(marks := number.marks()) == 1)
    return votes.most_common(1)[0][0] if votes else None
