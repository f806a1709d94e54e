"""How sampling ends: the intention behind a p value, or the rule of a planned study."""

from fourfold.inference.intentions import duration, failures, successes
from fourfold.inference.interim import looks
from fourfold.planning.rules import when

__all__ = ["duration", "failures", "looks", "successes", "when"]
