"""Exports that a person or a spreadsheet has changed are read rightly, or refused."""

import pytest
from loading import cells, daily, lines, load, refusal


@pytest.mark.parametrize("pair", ["7,not_observed", "5.5,trace", "7,missing", "7,<31", ",7"])
def test_a_value_beside_a_state_that_allows_none_is_refused(hymet, pair):
    load(hymet, daily("PRE_1h", 999990, 999998))
    message = refusal(hymet, daily("PRE_1h,PRE_1h_state", "0,trace", pair))
    assert f"line 3: '{pair}'" in message
    load(hymet, daily("PRE_1h,PRE_1h_state", "0,trace", "7,"))
    assert cells(hymet) == ["0,trace", "7,"]


def test_a_state_column_is_an_element_only_beside_a_new_one(hymet):
    assert "line 2" in refusal(hymet, daily("rain,rain_state", "5.5,trace"))
    load(hymet, daily("pump,pump_state,gate", "3,on,1"))
    load(hymet, daily("pump,pump_state", "4,off"))
    assert cells(hymet) == ["4,off,1"]
    assert "--rename" in refusal(hymet, daily("gate,gate_state", "1,open"))
    assert "--rename" in refusal(hymet, daily("gate_state", "missing"))


@pytest.mark.parametrize(
    "edited",
    [
        "station,time,T\nA,2024-07-01T16:00:00+08:00,23.5\n",
        "station,time,T\nA,2024/7/1 16:00,23.5\n",
        '"station";"time";"T"\nA;2024-07-01 16:00;23,5\n',
    ],
)
def test_a_stored_row_is_scaled_only_on_request(hymet, edited):
    own = "station,time,T\nA,2024-07-01 16:00,225\n"
    load(hymet, own, "--scale", "T=0.1", "--tz", "+08:00")
    assert load(hymet, own)["skipped"] == 1
    assert "--export if it is one, or --scale T=0.1" in refusal(hymet, edited)
    load(hymet, edited, "--export")
    assert cells(hymet) == ["23.5"]
    load(hymet, own.replace("225", "240"), "--scale", "T=0.1")
    load(hymet, own.replace("16:00", "17:00"))
    assert cells(hymet) == ["24", "22.5"]


@pytest.mark.parametrize(("option", "time"), [("--export", "16:00"), ("--input-tz=UTC", "8:00")])
@pytest.mark.parametrize("header", ["site,date", "station,date"])
def test_a_time_that_has_lost_its_offset_is_refused(hymet, header, option, time):
    load(hymet, f"{header},T\nA,2024-07-01 08:00,1\n", "--tz", "+08:00", "--input-tz", "UTC")
    edited = f"station,time,T\nA,2024/7/1 {time},2\n"
    assert "--export or --input-tz UTC" in refusal(hymet, edited)
    load(hymet, edited, option)
    load(hymet, f"{header},T\nA,2024-07-01 09:00,3\n")
    assert lines(hymet) == ["A,2024-07-01T16:00:00+08:00,2", "A,2024-07-01T17:00:00+08:00,3"]


def stations(*ids):
    return "station,time,v\n" + "".join(f"{one},2024-01-01,1\n" for one in ids)


@pytest.mark.parametrize("damaged", ["1027", "57687.0", "057687", "6.0107E+07", "6e+07"])
def test_a_damaged_id_is_refused_unless_it_is_called_new(hymet, damaged):
    load(hymet, stations("01027", "57687"))
    message = refusal(hymet, stations("01027", damaged))
    assert f"line 3: '{damaged}'" in message
    assert "--new-station" in message
    load(hymet, stations(damaged), "--new-station", damaged)
    load(hymet, stations(damaged, "05E10", "5E10", "1028"))
    assert f"{damaged},2024-01-01,1" in lines(hymet)


def test_a_damaged_id_is_found_among_the_files_of_one_load(hymet):
    files = [hymet.write("a.csv", stations("01027")), hymet.write("b.csv", stations("1027"))]
    assert "the station '01027'" in hymet.error("load", "d", *files)
