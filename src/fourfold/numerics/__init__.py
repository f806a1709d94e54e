"""Integrals, tails and special functions on plain arrays, in log space."""
