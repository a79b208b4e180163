"""Series on an even grid of times, and the fitted models that forecast them."""
