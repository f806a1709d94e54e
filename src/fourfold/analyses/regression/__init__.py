"""Linear regression under the Zellner–Siow prior, with every subset of its terms."""

from fourfold.analyses.regression.interface import regression
from fourfold.analyses.regression.result import RegressionResult

__all__ = ["RegressionResult", "regression"]
