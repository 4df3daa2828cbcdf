"""Numbers, texts, states and codes."""

import pytest
from loading import cells, daily, load, refusal


@pytest.mark.parametrize(
    ("element", "written", "expected"),
    [
        ("v", "1.50 +5 .5 1e3 -0.0", "1.5 5 0.5 1000 0"),
        ("v", "0.30000000000000004 12345678901234567890.123", None),
        ("v", "1.5 0.06s <31 1O.2 ice", "1.5, 0.06,s ,<31 ,1O.2 ,ice"),
        ("v", "1.5 ice ice ice", "1.5, ,ice ,ice ,ice"),
        ("v", "<31 <31 40", ",<31 ,<31 40,"),
        ("TEM", "1 bad bad", "1, ,bad ,bad"),
        ("v", "A12 007 B7 NA", None),
        ("rain", "1 T NA ///", "1, 0,trace ,missing ,missing"),
        ("wind", "10 VRB calm M", "10, ,variable ,calm ,missing"),
        ("PRE_1h", "999999.0 999998 999990", ",missing ,not_observed 0,trace"),
        ("PRE_1h", "999601.2 999701.2 999800.1", "1.2,snow 1.2,rain_and_snow 0.1,fog_dew_frost"),
        ("rain", "2 999801.2", "2, 1.2,fog_dew_frost"),
        ("PRE_Time_2020", "32700 32766 31012", "0,trace ,missing 12,rain_and_snow"),
        ("Prcp_20-20", "5 30012 32001", "5, 12,snow 1,fog_dew_frost"),
        ("EVP_Big", "32700", ",not_observed"),
        ("WIN_D_Avg_2mi", "999017 999997", ",calm ,variable"),
        ("TEM", "998050.5 997040", ",>50.5 ,<40"),
        ("flow", "120 -999999 -1500", "120  -1500"),
        ("level", "12 9999 -999 -9999", "12   "),
        ("p", "9998 9999 10000", None),
        ("flow", "31012 32700 33100 998050", None),
    ],
)
def test_cells_are_read(hymet, element, written, expected):
    load(hymet, daily(element, *written.split()))
    assert cells(hymet) == (expected or written).split(" ")


def test_decisions_are_reported(hymet):
    report = load(hymet, daily("TEM,PRE_1h", "999999,999801.2", "1O.2,0"))
    assert report["decisions"] == [
        "TEM: read 999999 as missing in 1 cell.",
        "TEM: kept the text of 1 odd cell as a state, the first '1O.2' at in.csv, line 3.",
        "PRE_1h: read 1 cell as CMA's special values, the first '999801.2' at in.csv, line 2.",
        "Units by name: TEM °C, PRE_1h mm; --unit changes them.",
    ]


@pytest.mark.parametrize(("option", "read"), [("--missing", ""), ("--not-missing", "9999")])
def test_a_doubtful_code_is_refused_until_an_option_settles_it(hymet, option, read):
    message = refusal(hymet, daily("flow", 4000, 9999))
    assert "line 3" in message
    assert f"{option} flow:9999" in message
    load(hymet, daily("flow", 4000, 9999), option, "flow:9999")
    load(hymet, daily("flow", 9999))
    assert cells(hymet) == [read, read]


def test_a_code_is_decided_for_each_element_and_remembered(hymet):
    load(hymet, daily("p,t", "9998,1", "9999,9999", "10000,2"))
    load(hymet, daily("p,t", "9999,9999"))
    assert cells(hymet) == ["9999,", "9999,", "10000,2"]


def test_rules_match_values_as_written_before_scaling(hymet):
    options = ["--missing=-99,x", "--state", "r:-1=trace", "--scale", "*=0.1"]
    load(hymet, daily("t,r", "-1,-1", "-99.0,x", "397,3"), *options)
    assert cells(hymet) == ["-0.1,0,trace", ",,missing", "39.7,0.3,"]


def test_an_element_keeps_its_type(hymet):
    load(hymet, daily("n,t,later", "1,fog,NA"))
    load(hymet, daily("n,t,later", "ice,007,1.50"))
    assert cells(hymet) == [",ice,007,1.5"]


def test_known_names_bring_units_and_kinds_which_options_override(hymet):
    content = daily("PRE_1h,win_d_avg_2mi,Q_TEM,RZ,DYP,TEM,PRCP", "1,1,1,1,1,1,1")
    options = ["--unit", "TEM=K,PRCP=inch", "--kind", "PRCP=total:1d", "--dry-run"]
    assert load(hymet, content, *options)["elements"] == [
        "PRE_1h (number, mm, total over 1h)",
        "win_d_avg_2mi (number, degree, direction)",
        "Q_TEM (number, code)",
        "RZ (number, m)",
        "DYP (number, mm, total over 1d)",
        "TEM (number, K)",
        "PRCP (number, inch, total over 1d)",
    ]


@pytest.mark.parametrize(
    ("names", "kind"),
    [
        ("风向,wind_dir,Wind Direction (°),10分钟平均风向（度）", ", direction"),
        ("降水量,雨量(mm),Precipitation [mm],rain,PRCP", ", total"),
        ("rain_1h,1小时降水量", ", total over 1h"),
        ("rain_rate,rain (mm/h),累计降水量,daily_rain,rain_24,降水概率,wind_dir_std,dir", ""),
    ],
)
def test_everyday_names_bring_a_kind_and_the_report_says_so(hymet, names, kind):
    each = names.split(",")
    report = load(hymet, daily(names, ",".join("1" * len(each))), "--dry-run")
    assert report["elements"] == [f"{name} (number{kind})" for name in each]
    assert sum("--kind" in line for line in report["decisions"]) == (len(each) if kind else 0)


def test_an_everyday_name_yields_to_an_option_and_to_texts(hymet):
    report = load(hymet, daily("rain,风向", "1,NNE"), "--kind", "rain=instant", "--dry-run")
    assert (report["elements"], report["decisions"]) == (["rain (number)", "风向 (text)"], [])


@pytest.mark.parametrize(
    ("element", "written", "factor", "expected"),
    [
        ("TEM", "-35 0 397", "0.1", "-3.5 0 39.7"),
        ("WIN_S_Max", "5.0 71.0 191.0", "0.1", "0.5 7.1 19.1"),
        ("PRS", "10184 9991", "0.1", "1018.4 999.1"),
        ("PRS_Sea", "101325 99910", "0.01", "1013.25 999.1"),
    ],
)
def test_numbers_that_the_names_unit_rules_out_need_a_scale(
    hymet, element, written, factor, expected
):
    content = daily(element, *written.split())
    message = refusal(hymet, content)
    assert f"--scale {element}={factor}" in message.replace("'", "")
    load(hymet, content, "--scale", f"{element}={factor}")
    assert cells(hymet) == expected.split()
    load(hymet, content, "--scale", f"{element}=1", dataset="right")
    assert load(hymet, content, dataset="right", name="next.csv")["corrected"] == 0
    load(hymet, content, "--unit", f"{element}=other", dataset="other")


def test_tenths_are_refused_in_a_later_load_but_a_sensors_slip_is_only_reported(hymet):
    assert "TEM reaches 372 °C" in load(hymet, daily("TEM", 0, 20.5, 372))["decisions"][1]
    assert "--scale" in refusal(hymet, daily("TEM", 205, 210))
    assert "cannot be" in load(hymet, daily("TEM", 205))["decisions"][0]


def test_a_spike_among_whole_numbers_does_not_stop_a_feed(hymet):
    assert "cannot be" in load(hymet, daily("PRS", 1000, 1001, 1002, 5000))["decisions"][1]
    load(hymet, daily("PRE_1h", 0, 0, 0, 0))
    assert "cannot be" in load(hymet, daily("PRE_1h", 0, 0, 0, 700))["decisions"][0]


def test_an_id_with_a_thousands_comma_is_not_a_new_station(hymet):
    load(hymet, "station,time,v\n57679,2024-01-01,1\n")
    message = refusal(hymet, 'station,time,v\n"57,679",2024-01-02,2\n')
    assert "the same number as the station '57679'" in message


def test_points_of_the_compass_are_not_taken_for_degrees(hymet):
    rows = "".join(f"S{n},2024-01-01,{n % 16 + 1}\n" for n in range(200))
    assert "WIN_D*=code" in refusal(hymet, f"station,time,WIN_D\n{rows}")
    load(hymet, f"station,time,WIN_D\n{rows}", "--kind", "WIN_D*=code")
