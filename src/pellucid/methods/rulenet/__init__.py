"""The rule network: concepts that each refine a parent by one condition, overgrown and then pruned."""

from pellucid.methods.rulenet.build import build as build
from pellucid.methods.rulenet.settings import Settings as Settings
