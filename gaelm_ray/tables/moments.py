"""One date or time, in any of its usual spellings, as days since 1970."""

import re
import unicodedata
from datetime import date
from math import nan

DAY = 86_400_000_000  # microseconds
ORDERS = ("dmy", "mdy", "ymd")
_EPOCH = date(1970, 1, 1).toordinal()
_LEAP_YEAR = "2000"  # for a date that gives no year

_MONTH_NAMES = (
    "jan january januar|feb february februar|mar march mär märz mrz|apr april|may mai|jun june juni|"
    "jul july juli|aug august|sep sept september|oct october okt oktober|nov november|dec december dez dezember"
)
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES.split("|"), 1) for name in names.split()}
_QUARTERS = dict(zip("1234一二三四", ["1", "4", "7", "10"] * 2, strict=True))
_WEEKDAY = re.compile(
    r"[,;/ -]*[(\[【]?"
    r"(?:(?<![a-z])(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?(?![a-z])\.?"
    r"|(?:星期|[周週]|[礼禮]拜)[一二三四五六日天]"
    r"|(?<![年第])[一二三四五六天](?!季)|(?<![0-9])(?<![0-9] )日|(?<=[-/.][0-9]{2}) ?日|(?<=[-/.][0-9]) ?日)"
    r"[)\]】]?[,; ]*"
)
_YEAR_LAST = re.compile(r"^(.* )(\d\d?:\d\d:\d\d)(?: [a-z]{3,4})? (\d{4})$")  # Oct 13 08:30:00 2014
_NOON = r"(?:(?P<noon>上午|下午|早上|晚上|凌晨) ?)?"
_ZONE = r" ?(?:z|utc|gmt|[cemp][sd]t|ces?t)?(?:(?P<sign>[+-])(?P<zh>\d\d?):?(?P<zm>\d\d)?)?"
_WHOLE_DATE = r"(?:\d{8}|\d{4}[-/._]\d\d?[-/._]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})"
_CLOCKS = [
    re.compile(pattern)
    for pattern in (
        rf"(?P<date>|.*?[ ,t_日号]|.*?\d{{4}}:|{_WHOLE_DATE}-){_NOON}"
        rf"(?P<h>\d\d?):(?P<m>\d\d?)(?::(?P<s>\d\d?)(?:[.,:](?P<f>\d+))?)? ?(?P<half>[ap]\.?m\.?|[上下]午)?{_ZONE}",
        rf"(?P<date>.*?[ 日号]) ?{_NOON}(?P<h>\d\d?)[时時点點h](?:(?P<m>\d\d?)分?(?:(?P<s>\d\d?)秒)?)?",
        rf"(?P<date>{_WHOLE_DATE})[ t_-](?P<h>\d\d?)(?:[-._]?(?P<m>\d\d)(?:[-._]?(?P<s>\d\d)(?:[.,](?P<f>\d+))?)?)?"
        rf" ?(?P<half>[ap]m)?{_ZONE}",
    )
]
_ANY_ORDER = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_YEAR = r"(?P<y>(?:19|20)\d\d)"
_ONE_ORDER = [
    re.compile(pattern)
    for pattern in (
        r"(?P<y>\d{4})([-/._: ]) ?(?P<m>\d\d?)\2 ?(?P<d>\d\d?)",
        rf"{_YEAR}(?P<m>\d\d)(?P<d>\d\d)",
        r"(?P<y>\d{4}|\d\d) ?年 ?(?P<m>\d\d?) ?月份?(?: ?(?P<d>\d\d?) ?[日号號]?)?",
        r"(?P<m>\d\d?)月(?P<d>\d\d?)[日号號]",
        rf"{_YEAR} ?年",
        rf"{_YEAR}[-/m](?P<m>\d\d?)",
        rf"(?P<m>\d\d?)[-/]{_YEAR}",
        r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<m>[a-zä]{3,9})\.?,?[-/ ]?(?P<y>\d{4}|\d\d)",
        r"(?P<d>\d\d?)-(?P<m>\d\d?)月 ?-(?P<y>\d{4}|\d\d)",  # as Excel and Oracle write it in Chinese
        r"(?P<m>[a-zä]{3,9})\.?[-/ ](?P<d>\d\d?)(?:st|nd|rd|th)?,?[-/ ](?P<y>\d{4}|\d\d)",
        r"(?P<y>\d{4})[-/ ]?(?P<m>[a-zä]{3,9})(?:[-/ ]?(?P<d>\d\d?))?",
        r"(?P<m>[a-zä]{3,9})\.?,?[-/ ]?(?P<y>\d{4})",
        r"(?P<m>[a-zä]{3,4})-(?P<y>\d\d)",  # as Excel shows a month
        rf"{_YEAR}[-/ ]?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4])[-/ ]?{_YEAR}",
        rf"(?P<quarter>[1-4])q[-/ ]?{_YEAR}",
        rf"{_YEAR} ?年 ?第?(?P<quarter>[1-4一二三四])季度?",
        rf"{_YEAR}[- ]?w(?P<week>\d\d?)(?:-?(?P<d>[1-7]))?",
        rf"{_YEAR} ?年 ?第?(?P<week>\d\d?)[周週]",
    )
]


def read_date(word: str) -> tuple[float, float, float]:
    """A word's days under each of ORDERS, NaN where it has none. A time alone is a part of a day."""
    word = unicodedata.normalize("NFKC", word).lower()
    if word.islower() or not word.isascii():  # it has letters
        word = _YEAR_LAST.sub(r"\1\3 \2", _WEEKDAY.sub(" ", word).strip())
    clock = 0
    if time := next(filter(None, (pattern.fullmatch(word) for pattern in _CLOCKS)), None):
        if int(time["h"]) > 24 or int(time["m"] or 0) > 59 or int(time["s"] or 0) > 60:
            return nan, nan, nan
        word, clock = re.sub(r"(?:[ ,_:-]|(?<=\d)t| at)+$", "", time["date"]), _microseconds(time.groupdict())
        if not word:  # 1:2 is a ratio
            return (clock / DAY if len(time["m"] or "") == 2 else nan,) * 3
    if parts := _ANY_ORDER.fullmatch(word):
        first, mark, second, third = parts.groups()
        if mark == "." and len(first + second + third) < 6:  # a version, such as 1.2.10
            return nan, nan, nan
        return (
            _days(clock, y=third, m=second, d=first),
            _days(clock, y=third, m=first, d=second),
            _days(clock, y=first, m=second, d=third) if len(first) == len(third) == 2 else nan,
        )
    for pattern in _ONE_ORDER:
        if parts := pattern.fullmatch(word):
            return (_days(clock, **{name: part for name, part in parts.groupdict().items() if part}),) * 3
    return nan, nan, nan


def _microseconds(time: dict[str, str | None]) -> int:
    hour, minute, second, zone_hour, zone_minute = (int(time.get(name) or 0) for name in ("h", "m", "s", "zh", "zm"))
    if half := time.get("half") or time.get("noon"):
        hour = hour % 12 + 12 * half.startswith(("p", "下", "晚"))
    zone = (zone_hour * 60 + zone_minute) * (-1 if time.get("sign") == "-" else 1)
    seconds = (hour * 60 + minute - zone) * 60 + second
    return seconds * 1_000_000 + int((time.get("f") or "")[:6].ljust(6, "0"))


def _days(clock: int, y: str = _LEAP_YEAR, m: str = "1", d: str = "1", quarter: str = "", week: str = "") -> float:
    year = int(y) + (0 if len(y) == 4 else 2000 if int(y) < 50 else 1900)
    month = _QUARTERS.get(quarter, m)
    try:
        if week:
            day = date.fromisocalendar(year, int(week), int(d))
        else:
            day = date(year, _MONTHS.get(month) or int(month), int(d))
    except ValueError:
        return nan
    return ((day.toordinal() - _EPOCH) * DAY + clock) / DAY
