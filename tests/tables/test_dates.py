import datetime as dt

import numpy as np
import pytest
from spellings import as_text, read

from gaelm_ray.tables.dates import is_date
from gaelm_ray.tables.moments import read_date


def days(*parts):
    return (dt.datetime(*parts) - dt.datetime(1970, 1, 1)) / dt.timedelta(days=1)


SPELLINGS = {
    days(
        2016, 3, 7
    ): "2016-03-07,一|2016-03-07 星期一|2016/3/7(周一)|2016年3月7日（一）|2016年3月7日星期一|周一 2016-03-07"
    "|2016-03-07 (Mon)|Monday, March 7, 2016|[Mon] 2016-03-07|2016-03-07 Monday|20160307T000000|20160307 周一"
    "|2016-W10|2016W101|2016年第10周|2016_03_07|16年3月7日|07-3月-16|07MAR2016",
    days(
        2016, 3, 6
    ): "2016-03-06,日|2016/3/6 日|2016年3月6日 周日|2016年3月6日(日)|2016年3月6日|2016-W09-7|2016 年 3 月 6 日",
    days(2016, 3, 7, 8): "2016年3月7日8时|2016年3月7日 上午8点|2016-03-07 08|2016-03-07T08|20160307T08|2016/3/7 8时"
    "|2016-03-07 8 AM|20160307T160000+0800",
    days(
        2016, 3, 7, 20, 30
    ): "2016年3月7日20时30分|2016年3月7日 星期一 下午8:30|20160307T2030|20160307 20:30|20160307_203000"
    "|2016-03-07_20-30-00|2016-03-07 20.30.00|2016:03:07 20:30:00|07/Mar/2016:20:30:00 +0000|07MAR2016:20:30:00"
    "|Mon Mar 7 20:30:00 2016|Mon Mar 07 20:30:00 CST 2016|2016-03-07 (Mon) 20:30|March 7, 2016 at 8:30 p.m."
    "|2016-03-07-20:30|2016-03-07 20:30:00:000|2016-03-07T20:30:00.000Z|2016/3/7 8:30:00 下午",
    days(
        2016, 4, 1
    ): "2016年4月|2016年4月份|2016M04|2016Q2|Q2 2016|2Q2016|2016年第二季度|2016年2季度|Apr2016|April, 2016",
    days(2016, 1, 1): "2016年|2016年一季度",
    days(2000, 3, 7): "3月7日",
}


@pytest.mark.parametrize("expected", SPELLINGS)
def test_every_spelling_of_a_moment_is_the_same_day_count(expected):
    found = {word: read_date(word)[0] for word in SPELLINGS[expected].split("|") if is_date(word)}
    assert found == dict.fromkeys(SPELLINGS[expected].split("|"), expected)


@pytest.mark.parametrize(
    "word",
    ["Monday", "星期一", "一", "1:2", "3 2:15", "8h", "1.2.10", "2016-13-01", "2016-W60", "A2016", "sun 3", "5-10"],
)
def test_what_only_resembles_a_date_is_none(word):
    assert not is_date(word)


def first_column(csv, name, cells):
    dataset = read(
        csv(as_text([[name, "y"], *([cell, n % 7 + 0.5] for n, cell in enumerate(cells))])), keep=name, horizon=0
    )
    return dataset.columns[0].kind, dataset.inputs[:, 0].tolist()


@pytest.mark.parametrize(
    ("name", "spelling", "step"),
    [
        ("x", "%Y%m%d", dt.timedelta(days=1)),
        ("x", "%Y%m%d%H", dt.timedelta(hours=1)),
        ("x", "%Y%m%d%H%M", dt.timedelta(minutes=5)),
        ("时间", "%Y%m%d%H%M%S", dt.timedelta(seconds=7)),
        ("x", "%Y%m%dT%H%M%S", dt.timedelta(seconds=7)),
    ],
)
def test_dates_written_as_digits_need_no_name(csv, name, spelling, step):
    moments = [dt.datetime(2019, 12, 30) + n * step for n in range(60)]
    expected = [days(*moment.timetuple()[:6]) for moment in moments]
    assert first_column(csv, name, [moment.strftime(spelling) for moment in moments]) == ("date", expected)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("month", [202001, 202002]),
        ("time", [1577836800, 1580515200]),
        ("timestamp", [1577836800000, 1580515200000]),
        ("date", [737791, 737822]),
    ],
)
def test_a_name_shows_months_unix_time_and_matlab_days(csv, name, cells):
    assert first_column(csv, name, cells) == ("date", [days(2020, 1, 1), days(2020, 2, 1)])


def test_large_measurements_stay_numbers(csv):
    rng = np.random.default_rng(0)
    for name, low, high in (("x", 19e6, 21e6), ("x", 19e4, 21e4), ("x", 1.5e9, 1.6e9), ("time", 3e4, 5e4)):
        assert first_column(csv, name, rng.integers(low, high, 20))[0] == "number"


@pytest.mark.parametrize(
    "spelling", ["{:%Y-%m-%d %H:%M:%S}", "{0.year}/{0.month}/{0.day} {0.hour}:{0:%M}", "{:%d.%m.%Y %H:%M}"]
)
def test_a_long_column_reads_as_its_cells_do_one_by_one(csv, spelling):
    cells = [spelling.format(dt.datetime(2019, 1, 1) + n * dt.timedelta(minutes=617)) for n in range(1200)]
    cells += ["2021-03-04 24:00", "2021年3月5日8时"]
    assert first_column(csv, "x", cells) == ("date", [read_date(cell)[0] for cell in cells])
