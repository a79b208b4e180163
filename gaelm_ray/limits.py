"""Sizes far above real use, past which work is refused before anything is allocated."""

MAX_CELLS = 500_000_000  # rows × columns of a table, and of its one-hot encoding
MAX_CATEGORIES = 10_000  # distinct values of one text column, and classes
MAX_HIDDEN = 20_000
MAX_GENES = 250_000_000  # in one population
MAX_POPULATION = 1_000_000  # and offspring
MAX_EVALUATIONS = 100_000_000  # in one run, whose losses are one value in the store
MAX_RUNS = 2_000_000
MAX_HORIZON = 10_000
MAX_LAGS = 5000
