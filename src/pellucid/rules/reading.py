"""Read any model as its page, and name its units."""

from pellucid.network.scorecard import as_scorecard
from pellucid.rules.formulas import formula_page
from pellucid.rules.page import Rules
from pellucid.rules.points import line_name, points_page
from pellucid.rules.terms import unit_names
from pellucid.spec import Spec


def rules_of(spec: Spec, full: bool = False) -> Rules:
    card = as_scorecard(spec.network)
    return points_page(spec, card) if card else formula_page(spec, full)


def syndrome_names(spec: Spec) -> dict[int, str]:
    """The name of each node that a user can rename or take as a column: a line, or a hidden unit."""
    if card := as_scorecard(spec.network):
        return {node: line_name(spec, card, index) for index, node in enumerate(card.nodes())}
    return unit_names(spec.network)
