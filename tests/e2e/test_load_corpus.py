"""Real files, against figures that were worked out without hymet."""

import json
import shlex
from decimal import Decimal

import pytest

ISD = "--columns year,month,day,hour,t,td,p,wd,ws,sky,r1,r6"
# The options, and the elements that the expected figures know by another name.
FILES = {
    "01022500_lump_cida_forcing_leap.txt": ("--station 01022500 --time-column Year,Mnth,Day", {}),
    "01022500_streamflow_qc.txt": (
        "--columns station,year,month,day,flow,flag",
        {"field 5": "flow"},
    ),
    "03451500.rdb": ("--skip-bad", {}),
    "108270-99999-2009": (f"--station 1 --tz UTC {ISD}", {"field 5": "t", "field 9": "ws"}),
    "3876540.csv": ("--tz=-05:00 --key REPORT_TYPE", {}),
    "51886.csv": ("--station 51886 --tz UTC --rename 51886=PRE_1h", {"51886": "PRE_1h"}),
    "WIGOS_0-454-2-AWSNAMITAMBO_2021-07-07.csv": ("--tz +02:00", {}),
    "data20180828070000.txt": ("--name-pattern data{time:%Y%m%d%H%M%S}.txt --tz UTC", {}),
    "dwd_1_full.csv": ("--station 399 --tz Europe/Berlin", {}),
    "ec-climate_hourly_54199_2019_08.csv": ("--time-column 'Date/Time (LST)' --tz=-06:00", {}),
    "processed_57494_武汉.csv": ("--tz Asia/Shanghai", {}),
    "produkt_zehn_min_sd_20211209_20230611_01766.txt": ("--tz UTC", {}),
    "sitka_weather_2021_full.csv": ("--tz America/Sitka", {}),
    "test_raw_SlimTableMem1.txt": ("--station CR1000_kpc_u --tz UTC", {}),
    "waterLevel.csv": ("--tz Asia/Shanghai --encoding gbk", {}),
    "waterservices_peaks.txt": ("--time-column peak_dt,peak_tm --tz EST --skip-bad", {}),
}


def numbers(rows, element):
    """The plain numbers, without traces and flagged values."""
    return [Decimal(r[element]) for r in rows if r[element] and not r.get(f"{element}_state")]


@pytest.mark.parametrize("name", FILES)
def test_a_real_file_gives_its_figures_and_its_export_loads_back(hymet, corpus, name):
    options, elements = FILES[name]
    expected = json.loads((corpus / "expected.json").read_text())[f"tables/{name}"]
    hymet("load", "d", corpus / "tables" / name, *shlex.split(options))
    rows = hymet.rows("query", "d")
    assert len(rows) == expected["rows"]
    for column, figures in expected["columns"].items():
        values = numbers(rows, elements.get(column, column))
        found = [len(values), float(min(values)), float(max(values)), float(round(sum(values), 6))]
        assert found == [figures[figure] for figure in ("count", "min", "max", "sum")], column
    for form in ("csv", "json"):
        hymet("query", "d", "--format", form, "-o", form)
        hymet("load", "d", form)
        assert hymet.rows("query", "d") == rows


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
