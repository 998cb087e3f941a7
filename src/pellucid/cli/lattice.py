"""`pellucid lattice`"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter, validators

from pellucid.cli import console
from pellucid.cli.options import READING, Reading, Whole, lists, pairs
from pellucid.errors import PellucidError, counted

if TYPE_CHECKING:
    import pandas as pd

    from pellucid.fca import Lattice

_LISTED = 8  # attributes in a line of the table


@Parameter(name="*", group=Group("Columns of a table", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class Columns:
    objects: Annotated[str | None, Parameter(metavar="COLUMN")] = None
    """The column that names the objects. [default: the first, if it looks the part]"""
    bins: Whole | None = None
    """How many ranges a number column is cut into. [default: 3]"""
    cuts: Annotated[tuple[str, ...], Parameter(metavar="COLUMN=A,B", show_default=False)] = ()
    """Your own cuts of a column, as in age=18,65. May be repeated."""
    blanks: bool | None = None
    """Give each column with blanks the attribute "is blank"."""
    type: Annotated[tuple[str, ...], Parameter(metavar="COLUMN=KIND", show_default=False)] = ()
    """Overrule a column's kind, as in pellucid fit. May be repeated."""

    @property
    def keywords(self) -> dict[str, Any]:
        return {
            "objects": self.objects,
            "bins": self.bins,
            "cuts": lists(self.cuts, "--cuts", "COLUMN=A,B, as in age=18,65") or None,
            "blanks": self.blanks,
            "column_types": pairs(self.type, "--type", "COLUMN=KIND, as in zip=category") or None,
        }


COLUMNS = Columns()


def lattice(
    file: Path,
    /,
    *,
    target: Annotated[str | None, Parameter(metavar="COLUMN")] = None,
    measure: Literal["support", "stability", "purity", "f_measure", "accuracy"] | None = None,
    top: Annotated[Whole, Parameter(validator=validators.Number(gte=0))] = 10,
    min_support: Whole = 0,
    level: Whole | None = None,
    kind: Literal["conjunctive", "disjunctive"] = "conjunctive",
    max_concepts: Whole | None = None,
    svg: Path | None = None,
    max_drawn: Whole = 40,
    columns: Columns = COLUMNS,
    reading: Reading = READING,
) -> None:
    """Find the formal concepts of a context or table, list the best, and draw their lattice.

    Parameters
    ----------
    file
        A context (.cxt, or FIMI .dat), a cross table, or any other table, which is scaled.
    target
        The column or attribute that holds the objects' classes.
    measure
        What makes a concept good. The last three need --target. [default: f_measure with --target, else support]
    top
        How many concepts to list.
    min_support
        Keep the concepts with at least this many objects.
    level
        Keep the closures of at most this many attributes.
    kind
        Whether an object needs all of a concept's attributes, or one of them.
    max_concepts
        Stop a search that passes this many concepts. [default: 5,000,000; fewer with over 384 attributes]
    svg
        Where to write the Hasse diagram.
    max_drawn
        The most concepts in the diagram; of more, the most supported are drawn.
    """
    from pellucid.cli.compiling import compiling_noted
    from pellucid.diagrams.hasse import draw_lattice
    from pellucid.fca import Context
    from pellucid.files import check_output

    if target is None and measure not in (None, "support", "stability"):
        raise PellucidError(f"The measure {measure} needs classes. Name their column with --target.")
    if svg is not None:
        check_output(svg, [file])
    options = columns.keywords | dict(reading.keywords)
    with compiling_noted():
        context, labels = (
            (Context.read(file, **options), None) if target is None else Context.read_labelled(file, target, **options)
        )
        found = context.lattice(min_support, kind=kind, level=level, max_concepts=max_concepts)
        if svg is not None:
            draw_lattice(found, max_drawn).save(svg)
            if len(found) > max_drawn:
                console.note(f"{svg} shows the {max_drawn} most supported of {len(found):,} concepts. See --max-drawn.")
        console.result(f"{counted(context.n_objects, 'object')}, {counted(context.n_attributes, 'attribute')}")
        console.result(f"{counted(len(found), 'concept')}, {counted(len(found.edges), 'edge')}")
        if top and found.concepts.supports.any():
            console.result(_best(found, measure or ("support" if target is None else "f_measure"), top, labels))


def _best(found: "Lattice", measure: str, top: int, labels: "pd.Series[Any] | None") -> str:
    from pellucid.fca.lattice import abridged
    from pellucid.rules.page import aligned

    best = found.best(measure, top, labels)
    joint = " AND " if found.concepts.kind == "conjunctive" else " OR "
    rows = [("attributes", *(name.replace("stability", "stability >=") for name in best.columns[1:]))]
    for intent, *figures in best.itertuples(index=False):
        cells = (f"{figure:.3f}" if isinstance(figure, float) else str(figure) for figure in figures)
        rows.append((joint.join(abridged(intent, _LISTED)) or "(none)", *cells))
    return f"\nThe best {len(best):,} by {measure}:\n\n{aligned(rows)}"
