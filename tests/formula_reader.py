"""A reader with a calculator for the page of any network. It shares no code with the library."""

import math
import re

from page_reader import share

FUNCTIONS = {
    "tanh": math.tanh,
    "logistic": lambda x: 0.5 + 0.5 * math.tanh(x / 2),
    "gaussian": lambda x: math.exp(-x * x / 2),
    "square": lambda x: x * x,
    "exp": math.exp,
    "reciprocal": lambda x: 1 / x if abs(x) > 1e-6 else 0,
    "max": lambda *values: max(values),
    "between": lambda low, high, *tests: low <= sum(tests) <= high,
}
NAME = r'"[^"]*"|score of [^ =]+|[^\W\d][\w.]*'


def statements(page):
    """Give (is an ELSE, test or None, name, value) for each statement, with the last three as Python."""
    body = re.sub(r"\n {11,}", " ", page.split("\n\n")[1])
    found = []
    for line in body.split("\n"):
        if not line.startswith(" ") or re.match(rf" *({NAME})(?: \(.*\))?: ", line):
            continue  # a heading or a label
        for part in re.split(r" (?=ELSE )", line.strip()):
            otherwise, test, name, value = re.fullmatch(rf"(ELSE )?(?:IF (.*) THEN )?({NAME}) = (.*)", part).groups()
            found.append((otherwise, test and as_python(test, comparison=True), name.strip('"'), as_python(value)))
    return found


def as_python(text, comparison=False):
    def token(match):
        word = match[0]
        if word.startswith("["):
            return f"test({word[1:-1]!r})"
        if word in ("AND", "OR", "NOT"):
            return word.lower()
        return word if word in FUNCTIONS or word[0].isdigit() else f"value({word.strip(chr(34))!r})"

    text = re.sub(r"at least (\d+) of \(", r"between(\1, 999, ", text)
    text = re.sub(r"exactly (\d+) of \(", r"between(\1, \1, ", text)
    text = re.sub(r"(\d+) to (\d+) of \(", r"between(\1, \2, ", text)
    text = re.sub(rf"\[[^]]*\]|\d[\d.]*(?:e[-+]?\d+)?|{NAME}", token, text).replace(") = ", ") == ")
    if comparison and (sides := re.fullmatch(r"(.*) ([<>]=?) ([-\d.e+]+)", text)):
        text = f"round({sides[1]}, 10) {sides[2]} {sides[3]}"  # a person adds in decimals
    return compile(text, "page", "eval")


def listed(legend, opening):
    sentence = re.search(rf"{opening}: (.*?)\.( |$)", legend)
    items = re.findall(rf"({NAME}) ([-\d.e+]+(?: to [-\d.e+]+)?)", sentence[1]) if sentence else []
    return {name.strip('"'): [float(x) for x in figures.split(" to ")] for name, figures in items}


def chances(page, rows):
    """For each row, each class's chance by its printed name."""
    program, legend = statements(page), " ".join(page.split("\n\n")[2].split())
    blanks, ranges = listed(legend, "A blank counts as"), listed(legend, "the nearer end")
    scale = float(re.search(r"exp\((?:([\d.e+-]+) \* )?score\)", legend)[1] or 1)
    results = []
    for row in rows:
        scores = run(program, row, blanks, ranges)
        odds = {name: math.exp(scale * (score - max(scores.values()))) for name, score in scores.items()}
        results.append({name: value / sum(odds.values()) for name, value in odds.items()})
    return results


def run(program, row, blanks, ranges):
    known = {}

    def value(name):
        if name in known:
            return known[name]
        low, high = ranges.get(name, (-math.inf, math.inf))
        return blanks[name][0] if row[name] is None or row[name] != row[name] else min(max(row[name], low), high)

    def test(text):
        condition, or_blank, blank = re.fullmatch(r"(.*?)(?:(, or blank)|; blank: (.*))?", text).groups()
        return share(condition, float(blank or bool(or_blank) or condition.endswith(" is blank")), row)

    scope, settled = {**FUNCTIONS, "value": value, "test": test}, False
    for otherwise, condition, name, result in program:
        settled = settled and otherwise
        if not settled and (condition is None or eval(condition, scope)):
            known[name], settled = eval(result, scope), True
    return {name.removeprefix("score of "): score for name, score in known.items() if name.startswith("score of ")}
