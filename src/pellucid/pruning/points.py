"""A simplified rule network keeps its page of whole points."""

from msgspec.structs import replace

from pellucid.network.graph import Network
from pellucid.pruning.editing import Candidate


def in_whole_points(network: Network, scale: float) -> Network:
    """Restate scores that are log-odds as points of this scale."""
    candidate, factor = Candidate(network), network.scale / scale
    scores = {
        index: replace(
            u, weights=tuple(float(round(w * factor)) for w in u.weights), bias=float(round(u.bias * factor))
        )
        for index, u in candidate.sums.items()
    }
    return replace(candidate.with_nodes(scores).network, scale=scale).compact()
