"""The scales on which effects are pooled, and the default priors of each."""

import math
from dataclasses import dataclass

from fourfold.errors import InputError
from fourfold.numerics.integrals import POSITIVE, REAL_LINE, Range
from fourfold.numerics.scales import LOG, FisherZ, Scale
from fourfold.priors.base import Prior
from fourfold.priors.families import Cauchy, Gamma, InverseGamma, LocationScale, Normal, StudentT


@dataclass(frozen=True)
class Measure:
    label: str
    unit: float | None = None
    """The size of a large effect, which scales the priors of slopes. Unknown for raw units."""
    mu_prior: LocationScale | None = None
    tau_prior: Prior | None = None
    own_name: str | None = None
    """The parameter that restates μ on its own scale, such as an odds ratio."""
    own_scale: Scale | None = None
    sources: tuple[str, ...] = ()
    """Of the default priors."""

    @property
    def ranges(self) -> dict[str, Range]:
        """The parameters that every meta-analysis on this measure has."""
        own = {}
        if self.own_name and self.own_scale:
            own[self.own_name] = self.own_scale.natural_range(REAL_LINE)
        return {
            "mu": REAL_LINE,
            **own,
            "tau": POSITIVE,
            "i_squared": (0, 1),
            "new_study": REAL_LINE,
        }

    def vague_priors(self) -> tuple[Prior, Prior]:
        """Kruschke and Liddell's priors on log odds, in this measure's unit."""
        if self.unit is None:
            raise InputError(
                'prior="kruschke" needs a measure whose units are known, such as measure="smd" '
                'or "log_odds_ratio". In other units give prior={"mu": ..., "tau": ...}.'
            )
        return Normal(0, 10 * self.unit), Gamma(1.64, 0.64 / self.unit)


def in_sds(
    label: str, sd: float, own_name: str | None = None, own_scale: Scale | None = None
) -> Measure:
    """A measure on which a standardised mean difference of 1 has the size `sd`."""
    priors = Cauchy(0, sd * math.sqrt(0.5)), InverseGamma(1, 0.15 * sd)
    return Measure(label, sd, *priors, own_name, own_scale)


_COCHRANE = (
    "Bartoš, F., Otte, W. M., Gronau, Q. F., Timmers, B., Ly, A., & Wagenmakers, E.-J. (2023). "
    "Empirical prior distributions for Bayesian meta-analyses of binary and time to event "
    "outcomes. arXiv:2306.11468.",
)
# Near zero, Fisher's z is half a standardised mean difference.
_FISHER_Z = in_sds("Fisher's z", 0.5, "correlation", FisherZ())

MEASURES = {
    "smd": in_sds("standardised mean difference", 1.0),
    "md": Measure("mean difference"),
    "log_odds_ratio": Measure(
        "log odds ratio",
        1.0,
        StudentT(0, 0.58, 4),
        InverseGamma(1.77, 0.55),
        "odds_ratio",
        LOG,
        _COCHRANE,
    ),
    "log_risk_ratio": Measure(
        "log risk ratio",
        1.0,
        StudentT(0, 0.32, 3),
        InverseGamma(1.51, 0.23),
        "risk_ratio",
        LOG,
        _COCHRANE,
    ),
    "fisher_z": _FISHER_Z,
    "correlation": _FISHER_Z,
}
OTHER = Measure("effect")


def named_measure(name: object) -> Measure:
    if not (isinstance(name, str) and name in MEASURES):
        raise InputError(
            f"measure must be one of {', '.join(map(repr, MEASURES))}; got {name!r:.60}. Ratios "
            "are pooled as natural logs, with the standard errors of the logs."
        )
    return MEASURES[name]
