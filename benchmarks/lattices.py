"""Concept mining beside pyfim and fca-algorithms-cpp, on one thread, each from its own form of a context in memory."""

from dataclasses import replace

import fim
import numpy as np
from fca_algorithms_cpp import ContextCpp, LatticeCpp
from measure import DATA, peak_bytes, report, seconds

from pellucid.errors import PellucidError
from pellucid.fca import Context
from pellucid.fca.bitsets import Incidence, unpack
from pellucid.fca.concepts import mine
from pellucid.fca.covering import covering_edges
from pellucid.fca.measures import weighted_counts


def public(name):
    context = Context.read(DATA / "contexts" / name)
    return unpack(context.rows, context.n_attributes)


def generated(n_objects, n_attributes, per_object, skew=0.0):
    """Independent attributes, whose frequencies fall as a power of their rank."""
    rng = np.random.default_rng(0)
    shares = np.arange(1.0, n_attributes + 1) ** -skew
    shares = rng.permutation(shares * per_object / shares.sum())
    return np.stack([rng.random(n_objects) < share for share in shares], axis=1)


def cold(incidence):
    """A copy without the cached columns, so that every run pays for them."""
    return replace(incidence)


def time_pyfim(matrix, min_support):
    """The faster of pyfim's two main miners, asked only to count, and its count."""
    rows = [np.flatnonzero(row).tolist() for row in matrix]
    counts = []

    def count(miner):
        counts.append(sum(miner(rows, target="c", supp=-max(1, min_support), report="#").values()))

    return min(seconds(lambda miner=miner: count(miner), 2) for miner in (fim.fpgrowth, fim.eclat)), counts[0]


def concepts_against_pyfim(name, matrix, min_support, target):
    incidence = Incidence.of(matrix)
    theirs, count = time_pyfim(matrix, min_support)
    found = mine(incidence, min_support)
    # pyfim leaves out the top concept and an empty bottom.
    assert count == np.count_nonzero((found.supports > 0) & (found.supports < len(matrix)))
    ours = seconds(lambda: mine(cold(incidence), min_support), 5)
    detail = f"{len(found):,} concepts; {ours:.3f} s, {theirs:.3f} s"
    report(f"speed / pyfim's, {name}", theirs / ours, at_least=target, detail=detail)
    return theirs


def mushroom():
    matrix = public("mushroom.dat")
    incidence, theirs = Incidence.of(matrix), concepts_against_pyfim("mushroom", matrix, 0, 6)

    def lattice():
        return covering_edges(mine(cold(incidence)))

    ours = seconds(lattice)
    detail = f"{len(lattice()):,} edges; {ours:.3f} s"
    report("mushroom with edges, time / pyfim's without", ours / theirs, at_most=3, detail=detail)
    report("mushroom with edges, MB allocated", peak_bytes(lattice) / 1e6, at_most=500)


def segments():
    matrix = public("segments.cxt")
    incidence = Incidence.of(matrix)
    context = ContextCpp(list(incidence.objects), list(incidence.attributes), matrix.astype(int).tolist())
    ours, theirs = seconds(lambda: covering_edges(mine(cold(incidence))), 5), seconds(lambda: LatticeCpp(context), 2)
    detail = f"{ours:.4f} s, {theirs:.3f} s"
    report("speed / fca-algorithms-cpp's, segments with edges", theirs / ours, at_least=30, detail=detail)


def wide():
    concepts_against_pyfim("10,000 x 1,000, 10 a row", generated(10_000, 1000, 10), 0, 2)
    concepts_against_pyfim("2,000 x 1,000, 20 a row", generated(2000, 1000, 20), 0, 2)
    concepts_against_pyfim("100,000 x 1,000, skewed, support 10", generated(100_000, 1000, 10, 0.7), 10, 2)


def long():
    concepts_against_pyfim("1,000,000 x 16, 5 a row", generated(1_000_000, 16, 5), 0, 2)
    concepts_against_pyfim("1,000,000 x 50, 5 a row, support 500", generated(1_000_000, 50, 5, 0.5), 500, 2)


def refusal():
    incidence = Incidence.of(generated(2000, 200, 100))

    def refuse():
        try:
            mine(incidence)
        except PellucidError:
            return
        raise AssertionError("The lattice was expected to pass the limit.")

    report(
        "seconds to refuse a dense 2,000 x 200 context", seconds(refuse, 1), detail=f"{peak_bytes(refuse) / 1e6:.0f} MB"
    )


def level_diagram():
    incidence, rng = Incidence.of(generated(5000, 67, 33)), np.random.default_rng(0)
    diagram = mine(incidence, level=3)
    extents, y, weights = diagram.packed_extents(), rng.integers(2, size=5000), rng.random(5000)
    detail = f"{len(diagram):,} concepts"
    report("seconds for the level-3 diagram of 5,000 x 67", seconds(lambda: mine(incidence, level=3)), detail=detail)
    report("seconds for its edges", seconds(lambda: covering_edges(diagram)))
    report("seconds for its weighted class counts", seconds(lambda: weighted_counts(extents, y, 2, weights)))


if __name__ == "__main__":
    mushroom()
    concepts_against_pyfim("chess, support 1350", public("chess.dat"), 1350, 5)
    segments()
    wide()
    long()
    refusal()
    level_diagram()
