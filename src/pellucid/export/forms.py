"""The forms in which an export takes a column's cells, from what training showed of them."""

from itertools import product
from typing import NamedTuple
from unicodedata import normalize

from pellucid.reading.numbers import is_number
from pellucid.spec import Spec
from pellucid.table.categories import TRUTH_VALUES, known_spellings, match_levels, tidy
from pellucid.table.schema import Column


class NumberForm(NamedTuple):
    """The fields are the keywords of `readers.read_number`."""

    decimal: str = ""
    units: tuple[tuple[str, str], ...] = ()  # what may stand before and after the digits
    whole: bool = False  # the text 4.500 may be thousands, and no mark was shown that would tell
    percent: bool = False  # a bare 0.25 may be a spreadsheet's 25%


def number_form(spec: Spec, index: int) -> NumberForm:
    column = spec.columns[index]
    splits = [(column.unit[:k], column.unit[k:]) for k in range(len(column.unit) + 1) if column.unit]
    over_one = any(summary.column == index and summary.low > 1 for summary in spec.summaries.columns)
    return NumberForm(
        column.decimal,
        tuple((before, after) for before, after in splits if is_number(f"{before} 1 {after}")),
        column.whole and not column.decimal,
        column.unit == "%" and over_one,
    )


def listed_spellings(column: Column, level: int) -> list[str]:
    """A level's texts, for engines that cannot compose accents."""
    known = known_spellings(column, level)
    return _of_level(column, level, known + [normalize(form, tidy(text)) for text in known for form in ("NFC", "NFD")])


def literal_spellings(column: Column, level: int) -> list[str]:
    """A level's texts, for an engine that can neither ignore case nor read a number."""
    listed = listed_spellings(column, level)
    cases = ["".join(mix) for word in TRUTH_VALUES for mix in product(*zip(word, word.upper(), strict=True))]
    return _of_level(column, level, [*listed, *cases, *(f"{text}.0" for text in listed)])


def _of_level(column: Column, level: int, texts: list[str]) -> list[str]:
    texts = list(dict.fromkeys(texts))
    return [text for text, code in zip(texts, match_levels(column, texts), strict=True) if code == level]
