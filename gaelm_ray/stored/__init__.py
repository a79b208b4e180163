"""The store of a results folder, and the tables and statistics that are read from it."""
