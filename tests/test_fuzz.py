"""Damaged files end in a result or a PellucidError, and in nothing else. Raise ROUNDS for a longer search."""

import json
import random
from contextlib import suppress

import pytest
from saved_forms import SAVED
from saved_models import FILES, MODELS, ROWS

import pellucid
from pellucid.errors import PellucidError
from pellucid.fca import Context
from pellucid.reading.sources import open_table

pytestmark = pytest.mark.filterwarnings("ignore::pellucid.errors.PellucidWarning")

ROUNDS = 60
CONTEXT = "B\n\n3\n2\n\nfrog\ndog\nreed\nswims\nmoves\nXX\n.X\nX.\n"
PIECES = [
    *"\n\r\t ,;|\"'\\#.-+%$(X0B\0\x1a\x85\ufeff²٣",
    *("\n\n", ",,,", '""', "sep=", "Total", "Subtotal", "1e999", "inf", "007", "1,234", "9" * 18, "9" * 5000, "===="),
]
NUMBERS = [0, 1, -1, 2, 7, 0.5, -0.5, 1e-320, 1e-30, 1e15, 1e308, -1e308, 2**63, 10**30]
WORDS = ["", " ", "\0", "\n", "<b>'\"", "age", "number", "date", "category", "ignore", "blank", "max", "exp", "square"]
# Fields that a file leaves out at their defaults.
OMITTED = {
    "activation": ["exp", "square", "reciprocal", "gaussian", {"knots": [{"x": 0, "before": 1, "after": 1}]}],
    "form": ["table", "inequality"],
    "negated": [True],
    "special": [[2, 2]],
    "levels": [[], ["x"]],
    "name": WORDS,
    **dict.fromkeys(["bias", "blank", "code", "scale"], NUMBERS),
}
VERBS = [
    lambda model: model.predict(ROWS),
    lambda model: model.predict_proba(ROWS),
    lambda model: (str(page := model.rules()), page.to_frame(), model.n_conditions_),
    lambda model: model.explain(ROWS[:3]),
    lambda model: str(model.explain_row(ROWS[:1])),
    lambda model: model.draw(),
    lambda model: model.to_sql("rows"),
    lambda model: compile(model.to_python(), "model.py", "exec"),
    lambda model: model.to_onnx(),
]


def damaged_text(text, rng):
    content = text if isinstance(text, bytes) else text.encode()
    for _ in range(rng.randint(1, 5)):
        start, other = rng.randint(0, len(content)), rng.randint(0, len(content))
        piece = rng.choice([b"", content[other : other + 30], rng.randbytes(1), *[rng.choice(PIECES).encode()] * 5])
        content = content[:start] + piece + content[start + rng.choice([0, 0, 1, 1, 4, 30]) :]
    return content


def damage(tree, rng):
    """Change one place, mostly to a value of the same type, since the others never get past the decoder."""
    key = rng.choice([*tree, *["network"] * 8])
    while isinstance(child := tree[key], dict | list) and child and rng.random() < 0.85:
        tree, key = child, rng.choice(list(child) if isinstance(child, dict) else range(len(child)))
    if rng.random() < 0.15:
        del tree[key]
    elif isinstance(child, list):
        tree[key] = rng.choice([[], child[:-1], child[::-1], child * 2])
    elif isinstance(child, dict) and rng.random() < 0.7:
        name = rng.choice(list(OMITTED))
        child[name] = rng.choice(OMITTED[name])
    elif isinstance(child, dict):
        tree[key] = rng.choice(tree) if isinstance(tree, list) else rng.choice([{}, None, *WORDS])
    else:
        tree[key] = rng.choice(WORDS if isinstance(child, str) else NUMBERS)


def try_context(path, rng):
    path.write_bytes(damaged_text(CONTEXT, rng))
    with suppress(PellucidError):
        assert len(Context.read(path).concepts()) >= 1


def try_table(path, rng):
    path.write_bytes(damaged_text(rng.choice(list(SAVED.values())), rng))
    with suppress(PellucidError):
        pellucid.read_table(path)
    with suppress(PellucidError), open_table(path, {}, ["age", "pay", "ok"]) as source:
        assert list(source.chunks)


def try_model(path, rng):
    tree = json.loads(rng.choice(FILES).read_bytes())
    damage(tree, rng)
    path.write_text(json.dumps(tree))
    with suppress(PellucidError):
        model = pellucid.load(path)
        for verb in VERBS:
            with suppress(PellucidError):
                verb(model)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda tree: tree["network"].update(scale=1e-320), "scale"),
        (lambda tree: tree["network"]["nodes"][-1].update(bias=1e308), "weight"),
        (lambda tree: tree.update(class_rows=[1e200] * len(tree["class_rows"])), "count of rows"),
        (
            lambda tree: (nodes := tree["network"]["nodes"]).extend(
                [{"type": "unit", "sources": [0, len(nodes) + k - 1], "join": "product"} for k in range(200)]
            ),
            "nests over 100",
        ),
    ],
)
def test_a_model_that_would_overflow_is_refused_at_load(tmp_path, change, message):
    tree = json.loads((MODELS / "transparent.json").read_bytes())
    change(tree)
    (tmp_path / "a.json").write_text(json.dumps(tree))
    with pytest.raises(PellucidError, match=message):
        pellucid.load(tmp_path / "a.json")


@pytest.mark.parametrize(("attempt", "name"), [(try_context, "a.cxt"), (try_table, "a.csv"), (try_model, "a.json")])
def test_only_clear_errors_come_out(tmp_path, attempt, name):
    for seed in range(ROUNDS):
        attempt(tmp_path / name, random.Random(seed))
