"""A quick estimator of each method."""

import pellucid

ESTIMATORS = [
    pellucid.RuleNetClassifier(),
    pellucid.LatticeNetClassifier(n_concepts=8, max_attributes=16),
    pellucid.HypothesisClassifier(max_attributes=16),
    pellucid.TransparentNetClassifier(hidden_layer_sizes=4, max_epochs=50),
    pellucid.FuzzyNetClassifier(),
    pellucid.ExpansionNetClassifier(generations=2),
    pellucid.CommitteeClassifier(["rulenet", "fuzzy"], generations=5),
]
