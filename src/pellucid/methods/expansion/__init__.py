"""An evolved expansion of the feature space."""
