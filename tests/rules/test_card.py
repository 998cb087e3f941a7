"""The printed card is the model."""

import numpy as np
import page_reader
import pytest
from cards import fitted, fresh_rows, made_up_card, rich_table
from exact import assert_page_is_model

pytestmark = pytest.mark.filterwarnings("ignore::pellucid.PellucidWarning")


@pytest.mark.parametrize(
    ("n_classes", "options"), [(2, {}), (2, {"max_points": 5}), (3, {}), (3, {"max_points": 4}), (12, {})]
)
@pytest.mark.parametrize("seed", range(3))
def test_a_fitted_card(seed, n_classes, options):
    model = fitted(seed, n_classes, **options)
    assert_page_is_model(model, fresh_rows())
    page, (X, _) = str(model.rules()), rich_table(seed, n_classes=n_classes)
    assert "rounded" not in page
    rows = [{page_reader.squeezed(name): x for name, x in row.items()} for row in X.to_dict("records")]
    for block in page_reader.read_blocks(page):
        assert not np.any([np.mod(ends, 1) for row in block.rows for ends in row.points.values()])
        if block.label != "Start":
            n_rows = sum(page_reader.block_share(block, row) for row in rows) if block.when else len(X)
            assert sum(row.count for row in block.rows) == n_rows


@pytest.mark.parametrize("n_classes", [2, 3, 12])
@pytest.mark.parametrize("seed", range(12))
def test_a_made_up_card(seed, n_classes):
    model = fitted(0, n_classes)
    card = made_up_card(seed, model.card())
    assert_page_is_model(model.with_card(card), fresh_rows())
    assert_page_is_model(model.with_card(card, *rich_table(0, n_classes=n_classes)), fresh_rows())


@pytest.mark.parametrize("n_classes", [2, 12])
def test_the_lines_and_one_row_fit_the_page(n_classes):
    model = fitted(0, n_classes)
    model = model.with_card(made_up_card(2, model.card()))
    for page in (model.rules().as_lines, *(model.explain_row(fresh_rows().iloc[k]) for k in range(0, 60, 10))):
        assert max(len(page_reader.in_cells(line)) for line in str(page).split("\n")) <= 100


def test_many_classes_split_the_card():
    assert str(fitted(0, 12).rules()).count("Add up one row") > 1
