"""A fitted model: the verbs that users call, and its file."""

from pellucid.model.verbs import Model as Model
from pellucid.model.verbs import load as load
