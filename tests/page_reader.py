"""A reader with a calculator: it knows only the printed page of a rule network, and nothing of the library."""

import re
from datetime import datetime

NO_CODES = {}


def read_page(page):
    """Give the classes that have points, the start, the lines and the points that double the odds."""
    _, table, legend = page.split("\n\n")
    heading, start, *rest = table.split("\n")
    headings = re.split(r" {3,}", heading.strip())
    scored = headings[1 : headings.index("rows")]
    lines = []
    for text in rest:
        indent, condition = re.match(r"( *)(?:IF|AND) (.*)", text).groups()
        condition, blank, *figures = re.split(r" {3,}", condition)
        blank = float({"yes": 1, "no": 0}.get(blank, blank))
        lines.append((len(indent) // 3, condition, blank, [int(figure) for figure in figures[: len(scored)]]))
    legend = " ".join(legend.split())
    doubling = float(re.search(r"points\)? / ([\d.]+)\)", legend)[1])
    even = re.search(r"\(([-\d.]+) - points\)", legend)
    if scored == ["points"]:
        scored = [re.search(r"The chance of (.*?) is 1 /", legend)[1]]
    return (
        scored,
        [int(figure) - float(even[1] if even else 0) for figure in start.split()[2 : 2 + len(scored)]],
        lines,
        doubling,
    )


def stated_size(page):
    return int(re.search(r"(\d+) conditions?\)", page)[1])


def counted_size(page):
    return sum(condition.count(", ") + 1 if "one of {" in condition else 1 for _, condition, _, _ in read_page(page)[2])


def as_number(value):
    if isinstance(value, str):
        value = datetime.fromisoformat(value) if re.match(r"\d{4}-\d\d-", value) else float(value)
    return (value - datetime(1970, 1, 1)).total_seconds() if isinstance(value, datetime) else value


def share(condition, blank, row, codes=NO_CODES):
    name, test = condition.split(" is ", 1)
    value = row[name]
    if value is None or value != value:
        return blank
    if code := re.fullmatch(r"(not )?code (.*)", test):
        return float((value == float(code[2])) != bool(code[1]))
    if value in codes.get(name, ()) and "blank" not in test:
        return blank
    if test in ("blank", "not blank"):
        return float(test != "blank")
    if ramp := re.fullmatch(r"(?:high|low|late|early): in full at (.*), nothing at (.*)", test):
        full, nothing = map(as_number, ramp.groups())
        return min(1, max(0, (as_number(value) - nothing) / (full - nothing)))
    if cut := re.fullmatch(r"(over|after|at most|no later than) (.*)", test):
        return float((as_number(value) > as_number(cut[2])) == (cut[1] in ("over", "after")))
    listed = test.removeprefix("not ")
    values = listed[8:-1].split(", ") if listed.startswith("one of {") else [listed.strip('"')]
    return float((str(value) in values) != test.startswith("not "))


def line_shares(lines, row, codes=NO_CODES):
    above, shares = [], []
    for depth, condition, blank, _ in lines:
        above = [*above[:depth], share(condition, blank, row, codes) * (above[depth - 1] if depth else 1)]
        shares.append(above[-1])
    return shares


def chances(page, rows):
    """For each row, the chance of each class that has points, by its printed name."""
    classes, start, lines, doubling = read_page(page)
    listed = re.search(r"codes count as blank: (.*?)\. The", " ".join(page.split()))
    items = (item.replace(",", "").split() for item in listed[1].split("; ")) if listed else ()
    codes, results = {name: list(map(float, values)) for name, *values in items}, []
    for row in rows:
        shares = line_shares(lines, row, codes)
        points = [s + sum(x * line[3][k] for x, line in zip(shares, lines, strict=True)) for k, s in enumerate(start)]
        odds = [2 ** (total / doubling) for total in points]
        results.append({c: x / (sum(odds) + (len(odds) == 1)) for c, x in zip(classes, odds, strict=True)})
    return results
