"""A small chart as inline SVG. Marks carry class names, and the style sheet gives them their look."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from pellucid.diagrams import svg

Point = tuple[float, float]

_TOP, _RIGHT, _TICK_ROOM, _TITLE_ROOM = 8, 16, 22, 18


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


def axis(title: str, values: Iterable[float], label: Callable[[float], str] = "{:,.12g}".format, n: int = 5) -> Axis:
    """An axis that holds the values and ends on round numbers, with about `n` steps."""
    finite = [value for value in values if math.isfinite(value)] or [0.0]
    low, high = min(finite), max(finite)
    span = (high - low) or abs(high) or 1.0
    unit = 10.0 ** math.floor(math.log10(span / n))
    step = next(unit * k for k in (1, 2, 5, 10) if span / (unit * k) <= n + 1)
    first = math.floor(low / step + 1e-9)
    ticks = [k * step for k in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)]
    return Axis(title, ticks[0], ticks[-1], [(tick, label(tick)) for tick in ticks])


def share_axis(title: str, values: Iterable[float] = (0.0, 1.0), n: int = 5) -> Axis:
    return axis(title, values, lambda value: f"{100 * value:.6g}%", n)


class Plot:
    """Marks in the axes' own units. `name` is what a screen reader says."""

    def __init__(self, name: str, x: Axis, y: Axis, width: float = 340, height: float = 280) -> None:
        self.name, self.x, self.y, self.width, self.height = name, x, y, width, height
        self.left = 8 + max(svg.text_width(text) for _, text in y.ticks) + _TITLE_ROOM * bool(y.title)
        self.right = width - max([_RIGHT, *(svg.text_width(text) / 2 for _, text in x.ticks[-1:])])
        self.bottom = height - _TICK_ROOM - _TITLE_ROOM * bool(x.title)
        self.marks: list[str] = []

    def line(self, points: Iterable[Point], style: str) -> None:
        self.marks.append(svg.polyline(self._places(points), **{"class": f"line {style}"}))

    def dots(self, points: Iterable[Point], style: str, radius: float = 3.2) -> None:
        look = {"class": f"dot {style}"}
        self.marks += [svg.element("circle", cx=x, cy=y, r=radius, **look) for x, y in self._places(points)]

    def __html__(self) -> str:
        # The inner drawing cuts off what leaves the axes, with room for a dot on their edge.
        box = {
            "x": self.left - 5,
            "y": _TOP - 5,
            "width": self.right - self.left + 10,
            "height": self.bottom - _TOP + 10,
        }
        marks = svg.element("svg", "".join(self.marks), viewBox=" ".join(f"{v:.1f}" for v in box.values()), **box)
        look = {"class": "plot", "viewBox": f"0 0 {self.width} {self.height}", "role": "img", "aria-label": self.name}
        return Markup(svg.element("svg", "".join([*self._frame(), marks]), **look))

    def _places(self, points: Iterable[Point]) -> list[Point]:
        return [self._place(x, y) for x, y in points if math.isfinite(x) and math.isfinite(y)]

    def _place(self, x: float, y: float) -> Point:
        across, up = self.x.share(float(x)), self.y.share(float(y))
        return self.left + across * (self.right - self.left), self.bottom - up * (self.bottom - _TOP)

    def _frame(self) -> list[str]:
        parts = []
        for value, text in self.y.ticks:
            y = self._place(self.x.low, value)[1]
            parts.append(svg.polyline([(self.left, y), (self.right, y)], **{"class": "grid"}))
            parts.append(svg.text(text, self.left - 6, y, text_anchor="end"))
        for value, text in self.x.ticks:
            x = self._place(value, self.y.low)[0]
            parts.append(svg.polyline([(x, self.bottom), (x, self.bottom + 4)], **{"class": "grid"}))
            parts.append(svg.text(text, x, self.bottom + 13, text_anchor="middle"))
        title = {"class": "title", "text-anchor": "middle"}
        parts.append(svg.text(self.x.title, (self.left + self.right) / 2, self.height - 9, **title))
        parts.append(svg.text(self.y.title, -(_TOP + self.bottom) / 2, 7, transform="rotate(-90)", **title))
        return parts
