"""Every sentence of the code has its Chinese, with the same fields."""

import json
from string import Formatter

import numpy as np
import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

from gaelm_ray.language import LOCALE, speaking, tr
from gaelm_ray.phrases import parts_of, phrase_count, said
from gaelm_ray.tables.names import listed

MARKERS = {"tr": (1,), "tr_count": (1, 2), "message": (1,), "phrase": (1,), "phrase_count": (1, 2)}
SOURCES = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


@pytest.fixture(scope="module")
def in_code():
    return {found[2] for found in extract_from_dir(LOCALE.parent, SOURCES, keywords=MARKERS)}


@pytest.fixture(scope="module")
def chinese():
    found = {}
    for path in (LOCALE / "zh").glob("*.po"):
        with path.open("rb") as file:
            entries = [entry for entry in read_po(file, "zh", abort_invalid=True) if entry.id]
        for entry in entries:
            text = entry.string if isinstance(entry.string, str) else entry.string[0]
            assert found.setdefault(entry.id, text) == text, f"{entry.id!r} has two translations"
    return found


def test_every_message_is_translated(in_code, chinese):
    assert [text for text in in_code if not chinese.get(text)] == []


def test_no_translation_is_left_over(in_code, chinese):
    assert set(chinese) - in_code == set()


def test_a_translation_has_the_fields_of_its_message(chinese):
    for english, text in chinese.items():
        assert fields(text) == fields(english if isinstance(english, str) else english[1]), english


def test_the_language_ends_with_its_block():
    with speaking("zh"):
        assert tr("Random forest") == "随机森林"
    assert tr("Random forest") == "Random forest"


def test_a_stored_phrase_is_said_again_in_another_language():
    note = phrase_count(
        "{count:,} group by {name}", "{count:,} groups by {name}", np.int64(1200), name=listed(["{a}", "b"])
    )
    assert note == "1,200 groups by '{a}', 'b'"
    with speaking("zh"):
        assert said(json.loads(json.dumps(parts_of(note)))) == "按 '{a}'、'b' 分为 1,200 组"
