"""A card goes out as a file, through a spreadsheet, and back."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from cards import fitted, fresh_rows, made_up_card, rich_table

import pellucid

pytestmark = pytest.mark.filterwarnings("ignore::pellucid.PellucidWarning")


def worded(seed, n_classes):
    model = fitted(seed, n_classes)
    card = made_up_card(seed, model.card()) if seed else model.card()
    card = card.assign(reason=["", *(["-1 is low; or, less", "=A1", "NA"] * len(card))][: len(card)])
    card.loc[1:, "reason_code"] = "007"
    card.loc[0, card.columns.str.startswith("points")] += 0.25 * bool(seed)
    return model.with_card(card)


def as_a_spreadsheet_saves(text, delimiter, mark, encoding):
    """Numbers lose their trailing zeros and get the local decimal mark, and an empty row is left at the end."""
    rows, out = list(csv.reader(io.StringIO(text))), io.StringIO()
    rows = [[f"{float(x):.15g}".replace(".", mark) if re.fullmatch(r"-?[\d.]+", x) else x for x in row] for row in rows]
    csv.writer(out, delimiter=delimiter).writerows([*rows, [""] * len(rows[0])])
    return out.getvalue().encode(encoding)


@pytest.mark.parametrize(
    "form", ["csv", "xlsx", (",", ".", "utf-8-sig"), (";", ",", "utf-8"), ("\t", ",", "utf-16")], ids=str
)
@pytest.mark.parametrize(("seed", "n_classes"), [(0, 2), (0, 3), (1, 2), (2, 2)])
def test_a_saved_card_changes_nothing(run, seed, n_classes, form):
    model, name = worded(seed, n_classes), "card.xlsx" if form == "xlsx" else "card.csv"
    model.save("a.json")
    if isinstance(form, str):
        assert run("show", "a.json", "--out", name).status == 0
    else:
        Path(name).write_bytes(as_a_spreadsheet_saves(run("show", "a.json", "--csv").out, *form))
    done = run("edit", "a.json", "--card", name, "--out", "b.json")
    assert done.status == 0, done.err
    back = pellucid.load("b.json")
    assert back.spec.recipe.edits == model.spec.recipe.edits
    assert back.card().equals(model.card())
    assert done.out.strip() == str(model.rules())
    np.testing.assert_array_equal(back.predict_proba(fresh_rows()), model.predict_proba(fresh_rows()))


def test_a_workbook_is_edited_and_refitted(run):
    X, y = rich_table()
    fitted().save("a.json")
    X.assign(outcome=y).to_csv("rows.csv", index=False)
    run("show", "a.json", "--out", "card.xlsx")
    book = openpyxl.load_workbook("card.xlsx")
    book.active["E2"] = book.active["E2"].value + 7
    book.save("card.xlsx")
    assert "Edited by hand." in run("edit", "a.json", "--card", "card.xlsx", "--out", "b.json").out
    np.testing.assert_allclose(run("predict", "b.json", "rows.csv").table.score, fitted().points(X) + 7)
    done = run("edit", "a.json", "--card", "card.xlsx", "--refit", "--data", "rows.csv", "--out", "c.json")
    assert "then refitted" in done.out
    np.testing.assert_allclose(pellucid.load("c.json").points(X), fitted().refit(X, y).points(X))


def test_a_mistake_is_named_by_its_row_in_the_file(run):
    fitted().save("a.json")
    lines = run("show", "a.json", "--csv").out.split("\n")
    Path("card.csv").write_text("\n".join([*lines[:3], *lines[2:]]))
    done = run("edit", "a.json", "--card", "card.csv", "--out", "b.json")
    assert done.status != 0
    assert re.search(r"Row 3 of the card .* overlaps row 2\b", " ".join(done.err.split()))
    assert not Path("b.json").exists()


def test_one_row_adds_up_to_its_score(run):
    X, _ = rich_table()
    fitted().save("a.json")
    X[:5].to_csv("rows.csv", index=False)
    scores = run("explain", "a.json", "rows.csv").table.score
    np.testing.assert_allclose(scores, fitted().points(X[:5]))
    page = run("explain", "a.json", "rows.csv", "--row", 3).out
    assert float(re.search(r"\nScore +(\S+)", page)[1]) == round(scores[2], 2)
    assert max(map(len, page.split("\n"))) <= 100
