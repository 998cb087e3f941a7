"""Hold a model against its printed card."""

import numpy as np
import page_reader


def assert_page_is_model(model, X, atol=1e-9):
    page = str(model.rules())
    assert max(len(page_reader.in_cells(line)) for line in page.split("\n")) <= 100
    assert page_reader.stated_size(page) == model.n_conditions_
    labels = {c.name: c.label or (f"{c.name} ({c.unit})" if c.unit else c.name) for c in model.spec.columns}
    rows = X.rename(columns=labels).to_dict("records")
    by_hand = page_reader.chances(page, rows, model.classes_)
    np.testing.assert_allclose(by_hand, model.predict_proba(X), rtol=0, atol=atol, err_msg=page)
