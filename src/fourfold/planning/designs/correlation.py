"""Studies of the correlation between two normal variables."""

import math
from dataclasses import dataclass

import numpy as np

import fourfold
from fourfold.inference.result import Result
from fourfold.numerics.arrays import Array, Index
from fourfold.planning import classical, regions
from fourfold.planning.boundaries import SCORES, Line
from fourfold.planning.criteria import Claim
from fourfold.planning.designs.base import Design, Request, Sizes, Summarised, increments
from fourfold.planning.judges import Judge, Rate
from fourfold.planning.regions import Effects
from fourfold.planning.truths import META_ANALYSES, Values, read_truth

_LARGEST_Z = 12.0


def correlation_design(request: Request) -> Design:
    pilots = ("correlation", "from_r", *META_ANALYSES)
    return Correlation(
        analysis=fourfold.from_r,
        options=request.options,
        truth=read_truth(request.truth, {"rho": (-1.0, 1.0)}, pilots).only("rho"),
        focus="rho",
        least=3,
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class Correlation(Summarised):
    """The statistic is Fisher's z times √n."""

    def statistics(self, truths: Values, sizes: Index, rng: np.random.Generator) -> list[Array]:
        size, added = sizes[..., 0], increments(sizes)[..., 0]
        shape = len(truths["rho"]), size.shape[1]
        # y is slope·x + noise. Each look adds two means, and a Wishart scatter by Bartlett's rule.
        x, noise, mixed = rng.standard_normal((3, *shape)) * np.array([added > 0] * 2 + [added > 1])
        along, across = (
            2 * rng.standard_gamma(np.broadcast_to(np.maximum(added - lost, 0) / 2, shape))
            for lost in (1, 2)
        )
        sum_x, sum_noise = ((values * np.sqrt(added)).cumsum(axis=1) for values in (x, noise))
        xx = (x * x + along).cumsum(axis=1) - sum_x * sum_x / size
        xn = (x * noise + np.sqrt(along) * mixed).cumsum(axis=1) - sum_x * sum_noise / size
        nn = (noise * noise + mixed * mixed + across).cumsum(axis=1) - sum_noise**2 / size
        explained = _slope(truths["rho"])[:, None] * xx + xn
        z = np.arcsinh(explained / np.sqrt(np.maximum(xx * nn - xn * xn, 1e-300)))
        return [z * np.sqrt(size)]

    def result(self, statistics: list[float], sizes: Sizes) -> Result:
        z = min(max(statistics[0] / math.sqrt(sizes[0]), -_LARGEST_Z), _LARGEST_Z)
        return self.public(math.tanh(z), sizes[0])

    def estimate(self, name: str, points: Array) -> Array:
        return np.asarray(np.tanh(points[0] / np.sqrt(self.sizes(points)[0])))

    def scales(self, claim: Claim, typical: Result) -> list[float]:
        return [4.0]

    def exact(self, judge: Judge, sizes: Sizes, rough: bool) -> Rate | None:
        if judge.claim is None:
            return None
        n, effects = sizes[0], Effects(self.truth.beliefs["rho"], lambda rho: {"rho": rho})
        root, spread = math.sqrt(n), 1 / math.sqrt(n - 2.7)

        def cdf(statistic: float, rho: Array) -> Array:
            t = math.sinh(statistic / root) * math.sqrt(n - 2)
            return classical.slope_cdf(t, n - 2, _slope(rho))

        scattered = np.arctanh(effects.scattered().clip(-1 + 1e-9, 1 - 1e-9))
        line = Line(
            lambda statistic: self.points([statistic], sizes),
            root * (scattered + spread * SCORES),
            cdf,
            lambda statistic: np.tanh(statistic / root + spread * np.arange(-8, 9, 2)),
        )
        return regions.over_lines(judge, effects, lambda: line, 0, rough)


def _slope(rho: Array) -> Array:
    return rho / np.sqrt(np.maximum(1 - rho * rho, 1e-18))
