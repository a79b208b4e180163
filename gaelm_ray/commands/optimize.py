"""`gaelm optimize`."""

from argparse import ArgumentParser

ABOUT = "Not built yet."
USAGE = ""


def add_arguments(parser: ArgumentParser) -> None:
    pass


def main() -> int:
    raise NotImplementedError
