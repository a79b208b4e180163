"""What one run of each method is on a series that is forecast."""
