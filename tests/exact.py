"""Hold a model against its printed page."""

import numpy as np
import page_reader
import pandas as pd


def assert_page_is_model(model, X):
    page = str(model.rules())
    assert page_reader.counted_size(page) == page_reader.stated_size(page) == model.n_conditions_
    by_hand = pd.DataFrame(page_reader.chances(page, X.to_dict("records")))
    by_model = pd.DataFrame(model.predict_proba(X), columns=list(map(str, model.classes_)))
    np.testing.assert_allclose(by_hand, by_model[by_hand.columns], rtol=0, atol=1e-9)
