"""Which stations missed which expected times."""

import pytest


@pytest.fixture
def network(hymet):
    hours = {"A": range(10), "B": [0, 1, 5, 6, 8], "C": [9]}
    rows = "".join(
        f"{station},2024-07-01T0{hour}:00Z,{'' if (station, hour) == ('A', 3) else 20},50\n"
        for station, own in hours.items()
        for hour in own
    )
    hymet("load", "obs", hymet.write("obs.csv", "station,time,TEM,RHU\n" + rows))
    return hymet


def lines(hymet, *options):
    return hymet("gaps", "obs", *options).replace(":00:00Z", "").splitlines()


def test_each_gap_is_listed_with_its_stations_completeness(network):
    assert lines(network) == [
        "station,from,to,missed,expected,present,completeness",
        "A,,,0,10,10,1",
        "B,2024-07-01T02,2024-07-01T04,3,10,5,0.5",
        "B,2024-07-01T07,2024-07-01T07,1,10,5,0.5",
        "B,2024-07-01T09,2024-07-01T09,1,10,5,0.5",
        "C,2024-07-01T00,2024-07-01T08,9,10,1,0.1",
    ]


def test_a_row_without_the_element_is_a_gap(network):
    assert lines(network, "--station", "A", "--elements", "TEM")[1:] == [
        "A,2024-07-01T03,2024-07-01T03,1,10,9,0.9"
    ]


def test_a_silent_station_is_listed_too(network):
    assert lines(
        network, "--summary", "--from", "2024-07-01T02:00", "--to", "2024-07-01T04:30"
    ) == [
        "station,missed,expected,present,completeness",
        "A,0,3,3,1",
        "B,3,3,0,0",
        "C,3,3,0,0",
    ]
    assert lines(network, "--summary", "--at", "2024-07-01", "--step", "3h")[1] == "A,4,8,4,0.5"


def test_drift_other_rhythms_and_the_future_make_no_gaps(network):
    rows = "".join(f"D,2024-07-01T0{h}:00:0{h}Z,1\nE,2024-07-01T0{h}:30Z,1\n" for h in range(9))
    rows += "D,2024-07-01T08:59Z,1\nD,2099-01-01T00:00Z,1\n"
    network("load", "obs", network.write("more.csv", "station,time,TEM\n" + rows))
    assert lines(network, "--station", "D,E", "--step", "1h")[1:] == [
        "D,,,0,10,10,1",
        "E,,,0,9,9,1",
    ]


@pytest.mark.parametrize(("clock", "shown"), [("", ""), ("T08:00", "T08:00:00+02:00")])
def test_daily_rows_across_a_clock_change(hymet, clock, shown):
    days = ["03-28", "03-29", "03-30", "03-31", "04-02"]
    rows = "".join(f"A,2024-{day}{clock},1\n" for day in days)
    hymet("load", "obs", hymet.write("obs.csv", "station,time,v\n" + rows), "--tz", "Europe/Berlin")
    assert lines(hymet)[1:] == [f"A,2024-04-01{shown},2024-04-01{shown},1,6,5,0.8333"]


def test_one_row_gives_no_step(hymet):
    hymet("load", "obs", hymet.write("obs.csv", "station,time,v\nA,2024-07-01T00:00Z,1\n"))
    assert "--step 1h" in hymet.error("gaps", "obs", status=2)
