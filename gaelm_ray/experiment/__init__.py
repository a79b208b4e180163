"""A job from its settings to its result files."""
