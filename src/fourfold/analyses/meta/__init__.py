"""Random-effects meta-analysis."""

from fourfold.analyses.meta.interface import meta, meta_binary, meta_means

__all__ = ["meta", "meta_binary", "meta_means"]
