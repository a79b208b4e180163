"""Helpers for reports in another language."""

import re
import shutil

from gaelm_ray import load_results
from gaelm_ray.catalog import METHODS
from gaelm_ray.experiment.driver import rebuild
from gaelm_ray.settings.groups import SETTINGS

FILES = r"[\w]+\.(?:csv|xlsx|tex|toml)|figures/|gaelm_ray"
SETTING_VALUES = r"\w+=\w+"
PEOPLE = {"Nadeau", "Bengio", "Holm", "Friedman", "Diebold", "Mariano", "Harvey", "Leybourne", "Newbold", "Brier"}
SYMBOLS = {"sigmoid", "tanh", "ReLU", "gamma", "log", "Ad", "AICc", "dpi", "mm", "statsmodels", "Python"}


def in_language(results, language, folder):
    shutil.copytree(results.folder, folder)
    rebuild(folder, overwrite=True, language=language)
    return load_results(folder)


def english_in(text):
    """The Latin words, but for acronyms, people, symbols, and the names of files and settings."""
    words = re.findall(r"[A-Za-z_]{2,}", re.sub(f"{FILES}|{SETTING_VALUES}", " ", text, flags=re.ASCII))
    return {word for word in words if not word.isupper()} - PEOPLE - SYMBOLS - SETTINGS.keys() - METHODS.keys()
