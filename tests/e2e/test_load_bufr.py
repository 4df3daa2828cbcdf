"""SYNOP and TEMP in BUFR. The messages are encoded here, by ecCodes' bufr_filter."""

import gzip
import json
import os
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from functools import cache
from pathlib import Path

import pytest
from loading import load, refusal

ROWS = "/v1/datasets/d/rows"
WHEN = "year=2024; month=7; day=1; hour=6; minute=0"
WHO_AND_WHEN = "301001,301011,301012"


@cache
def encode(descriptors, values, *, edition=4, header=""):
    """`header` and `values` are assignments, with semicolons between them."""
    items = f"dataCategory=0; {header}; unexpandedDescriptors={{{descriptors}}}; {values}; pack=1"
    rules = "".join(f"set {item};\n" for item in items.split(";") if item.strip()) + "write;"
    samples = subprocess.check_output(["codes_info", "-s"], text=True).strip()
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out")
        command = ["bufr_filter", "-o", out, "-", f"{samples}/BUFR{edition}.tmpl"]
        subprocess.run(command, input=rules, text=True, check=True)
        return out.read_bytes()


def synop(kelvin=300.15, station=511):
    values = f"blockNumber=54; stationNumber={station}; {WHEN}; airTemperature={kelvin}"
    return encode(f"{WHO_AND_WHEN},012101", values)


def bulletin(message, mark=""):
    return b"\1\r\r\n001\r\r\nISMD01 BABJ 010600%b\r\r\n%b\r\r\n\3" % (mark.encode(), message)


def stored(hymet):
    return [{name: text for name, text in row.items() if text} for row in hymet.rows("query", "d")]


def temperatures(hymet):
    return [row.get("TEM") for row in stored(hymet)]


@pytest.mark.parametrize("edition", [3, 4])
def test_a_synop_gets_cmas_names_and_units(hymet, edition):
    values = f"""blockNumber=1; stationNumber=27; stationOrSiteName="TROMSO  "; {WHEN};
        latitude=69.65368; longitude=18.93682; heightOfStationGroundAboveMeanSeaLevel=114.5;
        nonCoordinatePressure=99990; airTemperature=273.05; relativeHumidity=88;
        totalSnowDepth=0.07; #4#timePeriod=-6; #1#totalPrecipitationOrTotalWaterEquivalent=1.2;
        #5#timePeriod=-1; #2#totalPrecipitationOrTotalWaterEquivalent=-0.1;
        #6#timePeriod=-12; #7#timePeriod=0; maximumTemperatureAtHeightAndOverPeriodSpecified=280;
        #8#timePeriod=-18; #9#timePeriod=-6; minimumTemperatureAtHeightAndOverPeriodSpecified=270;
        #10#timePeriod=-10; windDirection=0; windSpeed=0"""
    header = "inputDelayedDescriptorReplicationFactor={0,0}; masterTablesVersionNumber=30"
    load(hymet, encode("307080", values, edition=edition, header=header))
    assert stored(hymet) == [
        {"station": "01027", "time": "2024-07-01T06:00:00Z", "Station_Name": "TROMSO"}
        | {"Lat": "69.65368", "Lon": "18.93682", "Alti": "114.5", "PRS": "999.9", "TEM": "-0.1"}
        | {"RHU": "88", "Snow_Depth": "7", "PRE_6h": "1.2", "PRE_1h": "0", "PRE_1h_state": "trace"}
        | {"TEM_Max_12h": "6.85", "TEM_Min_12h_6h_ago": "-3.15"}
        | {"WIN_D_Avg_10mi_state": "calm", "WIN_S_Avg_10mi": "0"}
    ]
    answer = json.loads(hymet("query", "d", "--elements", "TEM,PRS,PRE_6h", "--format", "json"))
    assert answer["units"][2:] == ["°C", "hPa", "mm"]
    assert "TROMSO,69.65368,18.93682,114.5" in hymet("stations", "ls")


@pytest.mark.parametrize("compressed", [0, 1])
def test_subsets(hymet, compressed):
    same = [item.strip().split("=") for item in f"blockNumber=54; {WHEN}".split(";")]
    values = "".join(f"{name}={{{value},{value},{value}}};" for name, value in same)
    values += "stationNumber={1,2,3}; airTemperature={273.15,-1e100,300.01}"
    header = f"numberOfSubsets=3; compressedData={compressed}"
    load(hymet, encode(f"{WHO_AND_WHEN},012101", values, header=header))
    assert [row["station"] for row in stored(hymet)] == ["54001", "54002", "54003"]
    assert temperatures(hymet) == ["0", None, "26.86"]


def test_one_template_with_other_repeats_is_read_afresh(hymet):
    def soil(station, count, values):
        values = f"blockNumber=54; stationNumber={station}; {WHEN}; {values}"
        header = f"inputDelayedDescriptorReplicationFactor={{{count}}}"
        return encode(f"{WHO_AND_WHEN},102000,031001,007061,012130", values, header=header)

    one = soil(1, 1, "depthBelowLandSurface=0.05; soilTemperature=280.15")
    two = soil(2, 2, "depthBelowLandSurface={0.05,0.1}; soilTemperature={281.15,282.15}")
    load(hymet, one + two)
    assert [(row["GST_5cm"], row.get("GST_10cm")) for row in stored(hymet)] == [
        ("7", None),
        ("8", "9"),
    ]


def test_a_sounding_has_a_row_for_each_level(hymet):
    header = """dataCategory=2; masterTablesVersionNumber=30;
        inputExtendedDelayedDescriptorReplicationFactor={4};
        inputDelayedDescriptorReplicationFactor={1}"""
    values = f"""blockNumber=54; stationNumber=511; {WHEN};
        pressure={{85000,50000,1000,1000,20000}};
        airTemperature={{290.15,265.15,230.15,230.25}}; #1#windDirection=0; #1#windSpeed=3;
        nonCoordinateGeopotentialHeight={{1500,9999,32700,32705}}"""
    load(hymet, encode("309052", values, header=header))
    rows = stored(hymet)
    assert [(row["PRS_HWC"], row["GPH"], row["TEM"]) for row in rows] == [
        ("10", "32700", "-43"),
        ("10", "32705", "-42.9"),
        ("500", "9999", "-8"),
        ("850", "1500", "17"),
    ]
    assert rows[-1]["WIN_D"] == "0"


def test_each_bulletins_heading_ranks_its_values(hymet):
    load(hymet, bulletin(synop(280.15), " CCB") + bulletin(synop(281.15, 512), " RRA"), name="1")
    load(hymet, bulletin(synop(290.15), " CCA") + synop(291.15, 512), name="2")
    assert temperatures(hymet) == ["7", "18"]
    assert "CCB" in hymet("history", "d", "--station", "54511", "--at", "2024-07-01T06:00Z")


def test_tables_newer_than_the_librarys_are_read(hymet):
    message = bytearray(synop())
    message[21] = 99
    hymet.run("load", "d", "-", stdin=gzip.compress(message), text=False)
    assert temperatures(hymet) == ["27"]


def test_an_impossible_temperature_is_loaded_with_a_warning(hymet):
    assert "TEM is 99.05 °C at station '54511'" in " ".join(load(hymet, synop(372.2))["decisions"])


def test_a_file_that_is_cut_or_foreign_changes_nothing(server):
    first = bulletin(synop())
    whole = first + bulletin(synop(station=512))
    heading = len(first) + whole.index(b"\r\r\nBUFR")
    lost = first + bulletin(b"BUFX" + synop()[4:]) + first
    for body in [lost, *(whole[:size] for size in range(heading, len(whole) - 4))]:
        assert "cut short or damaged" in server.write("POST", ROWS, body, status=422).text
    satellite = encode("012101", "airTemperature=250", header="dataCategory=3")
    assert "data category 3" in server.write("POST", ROWS, satellite, status=422).text
    nameless = encode("301011,301012,012101", f"{WHEN}; airTemperature=250")
    assert "the station is blank" in server.write("POST", ROWS, nameless, status=422).text
    assert server.hymet.rows("dataset", "ls") == []


def test_a_message_that_cannot_be_decoded_is_named(hymet):
    damaged = synop().replace(b"\x0c\x65", b"\x0c\xfe")  # a descriptor that no table has
    assert "BUFR message 2, at byte 62, cannot be decoded" in refusal(hymet, synop() + damaged)


def test_a_decoder_that_aborts_takes_down_only_its_file(hymet, start_server):
    """Which bytes make ecCodes abort changes with each release, so the test sends the signal."""
    message = synop()
    definitions = subprocess.check_output(["codes_info", "-d"], text=True).strip()
    hymet.env["ECCODES_DEFINITION_PATH"] = f"{hymet.folder}:{definitions}"
    gate = hymet.folder / "boot.def"
    os.mkfifo(gate)
    server = start_server()
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(server.write, "POST", ROWS, message, status=422)
        with gate.open("w"):  # returns once the decoder is at work
            tasks = Path(f"/proc/{server.process.pid}/task").iterdir()
            [decoder] = " ".join((task / "children").read_text() for task in tasks).split()
            os.kill(int(decoder), signal.SIGABRT)
            assert "message 1, at byte 0, made the decoder stop (Aborted)" in answer.result().text
    gate.unlink()
    server.write("POST", ROWS, message)
    assert temperatures(hymet) == ["27"]


def test_a_decoder_that_hangs_is_ended(hymet):
    message = synop()
    hymet.write("store/hymet.toml", "[limits]\nidle_seconds = 1\n")
    os.mkfifo(hymet.folder / "boot.def")  # ecCodes waits for ever to read it
    hymet.env["ECCODES_DEFINITION_PATH"] = str(hymet.folder)
    assert "kept the decoder busy for more than 1 s" in refusal(hymet, message)


# What is stored differs from the files as written: reports that give no row, and temperatures that
# do not stand alone because a station sent twice.
NIL_REPORTS = {"A_ISMD02LIIB201200": 7}
REPEATS = ["Z__C_EDZW", "perf_synop"]


def test_real_files(hymet, corpus):
    expected = json.loads((corpus / "expected.json").read_text())
    for number, path in enumerate(sorted((corpus / "bufr").iterdir())):
        facts = expected[f"bufr/{path.name}"]
        # Some stations there have both a manual and an automatic report, which disagree.
        options = ["--on-conflict", "last"] if path.stem == "perf_synop" else []
        report = hymet.report("load", f"d{number}", path, *options)
        rows = hymet.rows("query", f"d{number}", "--elements", "TEM,Lat")
        keys = {(row["station"], row["time"]) for row in rows}
        if facts["data_categories"] == [2]:
            assert len(keys) == facts["subsets"]
            continue
        nil = NIL_REPORTS.get(path.name[:18], 0)
        assert len(rows) + report["merged_rows"] + nil == facts["rows"], path.name
        wmo = {key for key in keys if len(key[0]) == 5 and key[0].isdigit()}
        assert len(wmo) + nil == facts["station_time_keys"], path.name
        assert max(row["time"] for row in rows)[:16].replace("T", " ") == facts["latest_time"]
        [kelvins] = facts["columns"].values()
        values = [Decimal(row["TEM"]) + Decimal("273.15") for row in rows if row["TEM"]]
        assert (float(min(values)), float(max(values))) == (kelvins["min"], kelvins["max"])
        if path.name.startswith(tuple(REPEATS)):
            assert 0 < kelvins["count"] - len(values) <= report["merged_rows"]
        else:
            assert (len(values), float(sum(values))) == (kelvins["count"], kelvins["sum"])
