"""One analysis per module: each supplies a likelihood, its frequentist cells and a model."""
