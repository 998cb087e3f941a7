"""All that a fitted model is, as data."""

from pellucid.spec.model import Spec as Spec
