"""Row numbers and IDs, which are not inputs: in a table sorted by class they give the answer away."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from gaelm_ray.data.dataset import Column
from gaelm_ray.phrases import phrase
from gaelm_ray.tables.cells import Cells, Table, is_placeholder
from gaelm_ray.tables.names import position_in
from gaelm_ray.tables.numerals import is_code

ROW_NUMBERS = phrase("row numbers")
ID = phrase("IDs")
ALL_DIFFERENT = phrase("a different text in almost every row")
IDS = (ID, ALL_DIFFERENT)
HEAD_ROWS = 5000  # a fraction or a repeat among these spares a pass over the whole column
FEWEST_SUBJECTS = 5
FEWEST_NAMES = 13  # of subjects, where they are words: fewer may be school subjects, or kinds of sample
FEWEST_CODES = 20  # such as P001 under any name: fewer may be the levels of a factor

_ID = re.compile(
    r"(?:^|.*[ _.-])(?:id|uuid|guid)|id[ _.-].*|(?:sample|patient|subject|user|row)id"
    r"|.*(?:[编編序学學]号|[編序學]號|[^a-z]id)"
)
_COUNTER = re.compile(
    r"(?:.*[ _.-])?(?:no|nr|num|number|idx|index|row|serial|code|key|sample|obs|case|record|run|s/?n)\.?"
    r"|unnamed: 0.*|level_0|rownames|#|№|.*[号號]|[样樣]本"
)
_SUBJECT = re.compile(
    r"(?:patient|subject|subj|participant|person|individual|volunteer|student|customer|client|user|player|athlete"
    r"|animal|mouse|rat|cow|specimen|sample|case|household|family|speaker|writer|pid|mrn)"
    r"[ _.-]?(?:no|nr|num|number|code|name|#)?\.?|name|full[ _]name"
    r"|(?:患者|病人|病例|病案|住院|门诊|受试者?|被试|志愿者|用户|客户|[样樣][本品]|试[件样])(?:[号號名]|名称|代[码号])?|姓名"
)
_STATION = re.compile(
    r"station|site|location|city|region|sensor|meter|store|shop|turbine|\bwell|站|[点點]位|[测測][点點]|井|城市|地区|断面"
)
_CODE = re.compile(r"([^\W\d]+[ _#-]?)\d+")
_FRACTION = re.compile(r"[+-]?[0-9]*[.,][0-9]*[1-9][0-9]*")


def _plain(name: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()


def is_named_id(name: str, cells: Cells) -> bool:
    return _is_called_id(name, cells) or _names_subjects(name, cells)


def _is_called_id(name: str, cells: Cells) -> bool:
    """Whether a column is called an ID, and is no measurement that shares the name, as an inner diameter does."""
    return bool(_ID.fullmatch(_plain(name))) and not _has_fractions(cells)


def _names_subjects(name: str, cells: Cells) -> bool:
    """Whether a column says who or what was measured, as `patient` or `sample no` does."""
    if not _SUBJECT.fullmatch(_plain(name)) or _has_fractions(cells):
        return False
    numbered = all(any(map(str.isdigit, word)) for word in cells.words[:100] if not is_placeholder(word))
    return len(cells.words) + len(pd.unique(cells.numbers)) > (FEWEST_SUBJECTS if numbered else FEWEST_NAMES)


def names_a_station(name: str) -> bool:
    return bool(_STATION.search(_plain(name)))


def names_a_counter(name: str) -> bool:
    return bool(_COUNTER.fullmatch(_plain(name)))


def _has_fractions(cells: Cells) -> bool:
    return bool((cells.numbers % 1 > 0).any()) or any(map(_FRACTION.fullmatch, cells.words))


def _are_codes(column: Column) -> bool:
    """Whether a column's many categories are one prefix with a number, as P001 is, and name no stations."""
    if len(column.categories) < FEWEST_CODES or names_a_station(column.name):
        return False
    found = [_CODE.fullmatch(label) for label in column.categories]
    return all(found) and len({code[1] for code in found if code}) == 1


def why_identifier(table: Table, index: int, column: Column, values: np.ndarray) -> str | None:
    """What gives a column away as row numbers or IDs, if anything does."""
    if column.kind == "date":
        return None
    if column.kind == "category":
        if len(column.categories) > max(3, 0.9 * np.count_nonzero(~np.isnan(values))):
            return ALL_DIFFERENT
        return ID if _are_codes(column) else None
    head = values[:HEAD_ROWS]
    head = head[~np.isnan(head)]
    if (head % 1).any() or len(values) < 3:
        return None
    unnamed = position_in(column.name) is not None
    if index == 0 and unnamed and table.headed and position_in(table.names[1]) is None:
        return phrase("a saved row index")
    if len(pd.unique(head)) < len(head):
        return None
    values = values[~np.isnan(values)]
    count = len(values)
    if count < 3 or (values != np.floor(values)).any():
        return None
    span = values.max() - values.min() + 1
    if span < count or len(pd.unique(values)) < count:
        return None
    rising = bool((np.diff(values) > 0).all())
    if names_a_counter(column.name) and (rising or span == count or index == 0):
        return ROW_NUMBERS if span == count else ID
    years = values.min() >= 1800 and values.max() <= 2100
    if span == count and values.min() in (0, 1) and count >= (5 if rising else 20):
        return ROW_NUMBERS
    if index == 0 and rising and not years and count >= 10 and span <= count * (1.5 if unnamed else 1):
        return ROW_NUMBERS
    return ID if count >= 5 and any(map(is_code, table.cells[index].words)) else None


def is_unnamed_id(values: np.ndarray, measurements: Iterable[np.ndarray]) -> bool:
    """Whether the first column of a table with no header is long whole numbers that no measurement follows."""
    if len(values) < 30 or not (values >= 1000).all() or (values % 1).any():
        return False
    if len(pd.unique(values)) < 0.9 * len(values) or np.median(values) < 10_000:
        return False
    step = max(1, len(values) // 2000)
    ranks = pd.Series(values[::step]).rank()
    others = (pd.Series(other[::step]) for other in measurements)
    noise = 3 / np.sqrt(len(ranks))
    return not any(other.nunique() > 10 and abs(ranks.corr(other.rank())) > max(0.35, noise) for other in others)


def numbers_subjects(values: np.ndarray, measurements: list[np.ndarray]) -> bool:
    """Whether the first column of a table with no header counts subjects, each with a few rows of measurements."""
    steps = np.diff(values)
    if values[0] not in (0, 1) or not np.isin(steps, (0, 1)).all() or not FEWEST_CODES <= steps.sum() <= len(steps) / 2:
        return False
    fine = [len(pd.unique(other[:HEAD_ROWS])) > 0.3 * len(other[:HEAD_ROWS]) for other in measurements]
    return 2 * sum(fine) > len(fine) + 1
