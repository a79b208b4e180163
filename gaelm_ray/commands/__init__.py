"""The commands of `gaelm`. Each has `ABOUT`, `USAGE`, `add_arguments` and `main`, which imports the work."""
