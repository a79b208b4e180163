"""`gaelm optimize`: the inputs for which a model predicts the best."""
