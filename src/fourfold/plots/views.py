"""Plots of follow-up analyses."""

KINDS: dict[type, object] = {}
