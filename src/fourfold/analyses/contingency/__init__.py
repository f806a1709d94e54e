"""Association in a two-way table of counts."""

from fourfold.analyses.contingency.interface import ContingencyResult, contingency

__all__ = ["ContingencyResult", "contingency"]
