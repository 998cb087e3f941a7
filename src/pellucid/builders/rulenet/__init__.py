"""The rule network: concepts that each refine a parent by one condition, overgrown and then pruned."""

from pellucid.builders.rulenet.build import build as build
from pellucid.builders.rulenet.build import refitted as refitted
from pellucid.builders.rulenet.settings import Settings as Settings
