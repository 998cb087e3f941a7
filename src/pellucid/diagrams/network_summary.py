"""Choose the connections of a network that its diagram has room for."""

import heapq
from typing import NamedTuple

from pellucid.network.graph import Network, Number, Unit
from pellucid.spec import Spec

MAX_LINKS = 48
MAX_LEVELS = 5  # of units, the classes among them
MAX_CLASSES = 12

_SUMMARY_LINKS = 30
_WHOLE_JOIN = 5


class Link(NamedTuple):
    source: int
    target: int
    weight: float | None  # a product or a maximum has none
    share: float  # of all that its target reads


def links_of(spec: Spec, network: Network) -> dict[int, list[Link]]:
    """Give the links into each unit, the strongest first. A raw number's weight counts by its column's spread."""
    spreads = {summary.column: summary.spread for summary in spec.summaries.columns}
    scales = [
        spreads.get(node.column, node.scale) / node.scale if isinstance(node, Number) and _is_raw(node) else 1.0
        for node in network.nodes
    ]
    links = {}
    for index, node in enumerate(network.nodes):
        if isinstance(node, Unit):
            weights = node.weights or (None,) * len(node.sources)
            sizes = [abs(w) * scales[s] if w else 1.0 for s, w in zip(node.sources, weights, strict=True)]
            total = sum(sizes) or 1.0
            own = (Link(s, index, w, size / total) for s, w, size in zip(node.sources, weights, sizes, strict=True))
            links[index] = sorted(own, key=lambda link: -link.share)
    return links


def chosen(network: Network, links: dict[int, list[Link]]) -> list[Link]:
    """Take all the links of a small network. In a large one, follow the strongest back from the classes."""
    every = [link for own in links.values() for link in own]
    if len(every) <= MAX_LINKS and len(network.layers()) <= MAX_LEVELS + 3 and len(network.outputs) <= MAX_CLASSES:
        return every
    levels = dict.fromkeys(network.outputs[:MAX_CLASSES], 1)
    taken: list[Link] = []
    waiting: list[tuple[float, int, int]] = []

    def take(target: int, place: int, flow: float) -> None:
        """Take a link, and go on along the strongest ones, so that the path reaches a symptom."""
        link = links[target][place]
        if link.source not in links:
            taken.append(link)
        elif link.source not in levels and levels[target] < MAX_LEVELS:
            taken.append(link)
            levels[link.source] = levels[target] + 1
            # The square root keeps a unit with many links from looking weak in all of them.
            enter(link.source, flow * link.share**0.5)
        elif levels.get(link.source, 0) > levels[target]:
            taken.append(link)

    def enter(unit: int, flow: float) -> None:
        flows[unit] = flow
        # Part of an AND would read as a different rule, so a short one of symptoms is taken whole.
        own = links[unit]
        whole = len(own) <= _WHOLE_JOIN and all(link.weight is None and link.source not in links for link in own)
        if whole:
            taken.extend(own)
            return
        for place, link in enumerate(own[1:_SUMMARY_LINKS], 1):
            heapq.heappush(waiting, (-flow * link.share**0.5 / place, unit, place))
        take(unit, 0, flow)

    flows: dict[int, float] = {}
    for output in list(levels):
        enter(output, 1.0)
    room = max(_SUMMARY_LINKS, min(len(taken) * 2, MAX_LINKS))
    while waiting and len(taken) < room:
        _, unit, place = heapq.heappop(waiting)
        take(unit, place, flows[unit])
    return taken


def _is_raw(node: Number) -> bool:
    shape = node.activation
    return shape == "identity" if isinstance(shape, str) else all(k.x == k.before == k.after for k in shape.knots)
