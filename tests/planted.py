"""Tables with a known rule, and five columns that have no part in it."""

import numpy as np
import pandas as pd


def _monk(rng, n):
    return pd.DataFrame({f"a{k}": rng.integers(1, top + 1, n) for k, top in enumerate((3, 3, 2, 3, 4, 2), 1)})


def _bits(rng, n, count):
    return pd.DataFrame({f"a{k}": rng.integers(0, 2, n) for k in range(1, count + 1)})


def _numbers(rng, n):
    return pd.DataFrame({"a1": rng.uniform(0, 10, n), "a2": rng.normal(50, 20, n)})


# For each: its columns, its rule, the columns that the rule reads, and the accuracy that counts as finding it.
PROBLEMS = {
    "monk1": (_monk, lambda X: (X.a1 == X.a2) | (X.a5 == 1), "125", 1),
    "monk2": (_monk, lambda X: (X == 1).sum(axis=1) == 2, "123456", 1),
    "monk3": (_monk, lambda X: ((X.a5 == 3) & (X.a4 == 1)) | ((X.a5 != 4) & (X.a2 != 3)), "245", 0.97),
    "3_of_7": (lambda rng, n: _bits(rng, n, 7), lambda X: X.sum(axis=1) >= 3, "1234567", 1),
    "xor": (lambda rng, n: _bits(rng, n, 2), lambda X: X.a1 != X.a2, "12", 1),
    "slanted": (_numbers, lambda X: 6 * X.a1 + X.a2 > 85, "12", 0.99),
}


def planted(name, seed, n_rows=2000, clean=False, as_text=False):
    """The third MONK's problem has 5% of its labels flipped, unless clean."""
    rng = np.random.default_rng([seed, clean])
    columns, rule, _, _ = PROBLEMS[name]
    X = columns(rng, n_rows)
    y = rule(X) ^ (rng.random(n_rows) < (0.05 if name == "monk3" and not clean else 0))
    if as_text and name != "slanted":
        X = X.map("v{}".format)
    noise = {"n1": rng.normal(size=n_rows), "n2": rng.uniform(0, 100, n_rows), "n3": rng.integers(0, 2, n_rows)}
    return X.assign(**noise, n4=rng.choice(list("pqr"), n_rows), n5=rng.integers(1, 5, n_rows)), y


def recovered(model, name, seed, as_text=False):
    X, y = planted(name, seed, 50_000, clean=True, as_text=as_text)
    _, _, needed, accuracy = PROBLEMS[name]
    used = {model.spec.columns[column].name for column in model.spec.network.columns}
    as_asked = name not in ("monk2", "3_of_7") or " of (" in str(model.rules())
    return model.score(X, y) >= accuracy and used <= {f"a{k}" for k in needed} and as_asked
