"""Posteriors that another sampler drew."""
