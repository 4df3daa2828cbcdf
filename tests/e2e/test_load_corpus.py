"""Real files, against figures that were worked out without hymet."""

import json
import shlex
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal

import pytest


@dataclass
class Table:
    options: str = ""
    names: dict = field(default_factory=dict)  # our elements, by the expected figures' names
    scale: str = "1"  # of what is stored against what is written
    trace: str | None = None  # a written number that is stored as a trace


BEIJING = "--tz Asia/Shanghai"
FILES = {
    "01022500_lump_cida_forcing_leap.txt": Table("--station 01022500 --tz America/New_York"),
    "01022500_streamflow_qc.txt": Table(
        "--columns station,year,month,day,flow,flag", {"field 5": "flow"}
    ),
    "03451500.rdb": Table(),
    "108270-99999-2009": Table("", {"field 5": "TEM", "field 9": "WIN_S"}, scale="0.1"),
    "15012108.000": Table(
        f"{BEIJING} --state value:0.01=trace", {"field 5": "value"}, trace="0.01"
    ),
    "15031218.000": Table(BEIJING, {"field 5": "value"}),
    "3876540.csv": Table("--tz=-05:00 --key REPORT_TYPE"),
    "51886.csv": Table("--station 51886 --tz UTC --rename 51886=PRE_1h", {"51886": "PRE_1h"}),
    "726430-14920-2015": Table("", {"chars 88-92": "TEM"}, scale="0.1"),
    "WIGOS_0-454-2-AWSNAMITAMBO_2021-07-07.csv": Table("--tz +02:00"),
    "data20180828070000.txt": Table("--name-pattern data{time:%Y%m%d%H%M%S}.txt --tz UTC"),
    "dwd_1_full.csv": Table("--station 399 --tz Europe/Berlin"),
    "ec-climate_hourly_54199_2019_08.csv": Table("--tz=-06:00"),
    "hydro-4y.json": Table(BEIJING),
    "processed_57494_武汉.csv": Table(
        "--scale Tair_*,Prcp_*,WIN_S_Max=0.1 --kind WIN_D*=code", scale="0.1"
    ),
    "produkt_zehn_min_sd_20211209_20230611_01766.txt": Table("--tz UTC"),
    "sitka_weather_2021_full.csv": Table(),
    "test_raw_SlimTableMem1.txt": Table("--tz UTC"),
    "waterLevel.csv": Table(f"{BEIJING} --encoding gbk"),
    "waterservices_peaks.txt": Table("--tz America/New_York"),
}


def described(corpus, name):
    return json.loads((corpus / "expected.json").read_text())[f"tables/{name}"]


def numbers(rows, element):
    """The plain numbers, without traces and flagged values."""
    return [Decimal(r[element]) for r in rows if r[element] and not r.get(f"{element}_state")]


def check_figures(values, figures):
    found = [len(values), float(min(values)), float(max(values)), float(round(sum(values), 6))]
    assert found == [figures[figure] for figure in ("count", "min", "max", "sum")]


@pytest.mark.parametrize("name", FILES)
def test_a_real_file_gives_its_figures_and_its_export_loads_back(hymet, corpus, name):
    table, expected = FILES[name], described(corpus, name)
    hymet("load", "d", corpus / "tables" / name, *shlex.split(table.options))
    rows = hymet.rows("query", "d")
    assert len(rows) == expected["rows"]
    # DWD's rows with the station NA are its one station's.
    first = "399" if expected["first_station"] == "NA" else expected["first_station"]
    assert first in {row["station"] for row in rows}
    for column, figures in expected["columns"].items():
        element = table.names.get(column, column)
        written = [value / Decimal(table.scale) for value in numbers(rows, element)]
        if table.trace:
            written += [Decimal(table.trace) for row in rows if row[f"{element}_state"] == "trace"]
        check_figures(written, figures)
    for form in ("csv", "json"):
        hymet("query", "d", "--format", form, "-o", form)
        hymet("load", "d", form)
        assert hymet.rows("query", "d") == rows


@pytest.mark.parametrize("name", ["20020402.000", "2019062003.000"])
def test_micaps_reports_that_share_an_id_can_all_be_kept(hymet, corpus, name):
    path, expected = corpus / "tables" / name, described(corpus, name)
    assert "--on-conflict" in hymet.error("load", "d", path, "--tz", "UTC")
    hymet("load", "d", path, "--tz", "UTC", "--on-conflict", "keep")
    rows = hymet.rows("query", "d", "--elements", "TEM,WIN_S")
    assert len({row["station"] for row in rows}) == expected["stations"]
    # The stored figures lack only the reports that repeat another exactly.
    reports = Counter(tuple(line.split()) for line in path.read_text("gbk").splitlines()[2:])
    repeats = list((reports - Counter(set(reports))).elements())
    assert len(rows) + len(repeats) == expected["rows"]
    for place, element in ((20, "TEM"), (8, "WIN_S")):
        merged = [Decimal(report[place - 1]) for report in repeats]
        written = numbers(rows, element) + [value for value in merged if value < 9999]
        check_figures(written, expected["columns"][f"field {place}"])


def test_exact_repeats_in_a_cma_export_merge(hymet, corpus):
    path = corpus / "tables" / "SURF_CHN_MUL_HOR_demo.txt"
    report = hymet.report("load", "d", path, "--tz", "UTC")
    rows = hymet.rows("query", "d")
    assert (len(rows), report["merged_rows"]) == (1848, 10)
    assert sum(numbers(rows, "TEM")) == Decimal("33508.1")
    assert sum(numbers(rows, "PRE_1h")) == Decimal("193.2")
    assert [row["WIN_D_Avg_2mi_state"] for row in rows].count("calm") == 71


def test_soundings_need_their_level_and_a_rule_for_conflicts(hymet, corpus):
    path = corpus / "tables" / "S202005311110174154203.txt"
    words = ["load", "d", path, "--tz", "UTC", "--key", "PRS_HWC"]
    assert "--on-conflict" in hymet.error(*words)
    assert hymet.report(*words, "--on-conflict", "last")["rows"] == 335
    hymet("load", "kept", *words[2:], "--on-conflict", "keep")
    temperatures = numbers(hymet.rows("query", "kept"), "TEM")
    assert (min(temperatures), max(temperatures)) == (Decimal("-89.9"), Decimal("50.1"))
