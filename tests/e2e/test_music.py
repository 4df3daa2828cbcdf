"""CMA's MUSIC protocol. test_music_client.py runs the real client."""

import csv
import io
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import pytest
from music_store import MODEL, PASSWORD, RADAR, USER, call, fill, signed
from waiting import eventually

T0, T1, T2 = (f"202407010{hour}0000" for hour in range(3))
ALL = f"[{T0},{T2}]"
ID = "Station_Id_C"


@pytest.fixture
def music(hymet, start_server):
    fill(hymet)
    return start_server()


def values(answer):
    """The rows as in `a,b c,d`."""
    reply = answer.json
    assert reply["returnCode"] == "0", reply
    assert reply["rowCount"] == str(len(reply["DS"]))
    return " ".join(",".join(row.values()) for row in reply["DS"])


def check(server, cases, **usual):
    for interface, parameters, expected in cases:
        assert values(call(server, interface, **usual | parameters)) == expected, parameters


def test_a_reply_is_flat_and_all_text(music):
    elements = "station_id_C,Station_Id_d,lat,Alti,Station_levl,Cnty,Datetime,Year,Mon,Hour,tem"
    reply = call(
        music, "getSurfEleByTimeAndStaID", elements=elements, times=T0, staIds="C4002"
    ).json
    cells = "C4002,674002,28.37,999999,14,,2024-07-01 00:00:00,2024,7,0,-0.5"
    assert reply.pop("DS") == [dict(zip(elements.split(","), cells.split(","), strict=True))]
    assert datetime.fromisoformat(reply.pop("requestTime")) <= datetime.fromisoformat(
        reply.pop("responseTime")
    )
    assert float(reply.pop("takeTime")) >= 0
    assert reply == {
        "returnCode": "0",
        "returnMessage": "Query Succeed",
        "rowCount": "1",
        "colCount": "11",
        "requestParams": f"datacode=SURF_CHN_MUL_HOR&elements={elements}"
        f"&interfaceid=getSurfEleByTimeAndStaID&staids=C4002&times={T0}",
        "fieldNames": elements.replace(",", " "),
        "fieldUnits": "- - degree m - - - - - - °C",
    }


@pytest.mark.both_profiles
def test_choosing_stations_and_times(music):
    box = {"minLat": "28", "maxLat": "28.3", "minLon": "112", "maxLon": "113"}
    cases = [
        ("getSurfEleByTime", {"dataCode": "A.0012.0001.S001"}, "54511 57687 C4002"),
        ("getSurfEleByTime", {"dataCode": "SURF_CHN_MUL_HOR_N"}, "54511 57687"),
        ("GETSURFELEBYTIME", {"staLevels": "011,013,014"}, "54511 C4002"),
        ("getSurfEleByTime", {"times": f"{T2},{T0},{T2}"}, "54511 57687 C4002 54511 57687"),
        ("getSurfEleByTimeAndStaId", {"staIds": "C4002,00000,54511"}, "54511 C4002"),
        ("getSurfEleByTimeAndStaIDRange", {"minStaId": "55000", "maxStaId": "59999"}, "57687"),
        ("getSurfEleInRectByTime", box, "57687"),
        ("getSurfEleInRegionByTime", {"adminCodes": "430000,650000"}, "57687 C4002"),
        ("getUparEleInBasinByTime", {"basinCodes": "HHLY"}, "54511"),
    ]
    check(music, cases, elements=ID, times=T0)
    daily = {"dataCode": "SURF_CHN_MUL_DAY", "elements": "Day"}
    cases = [
        ({"timeRange": ALL}, "0 1 2"),
        ({"timeRange": f"({T0}, {T2}]"}, "1 2"),
        ({"timeRange": f"[{T0},{T2})"}, "0 1"),
        ({"timeRange": f"){T0},{T2})"}, "1"),
        ({"timeRange": f"[{T0},{T2}["}, "0 1 2"),
        (daily | {"timeRange": "(20240630000000,20240702000000]"}, "1 2"),
        (daily | {"timeRange": "[20240630080000,20240702000000)"}, "1"),
    ]
    interface = "getSurfEleByTimeRangeAndStaID"
    check(music, [(interface, *case) for case in cases], elements="Hour", staIds="54511")


def test_special_values_ranges_and_order(music):
    cases = [
        ({"elements": "PRE_1h"}, "1 999990 2 0 21.5 999800.3 4"),
        ({"elements": "WIN_D_Avg_2mi"}, "999017 90 999997 180 999998 200 10"),
        ({"eleValueRanges": "TEM:(28,)"}, "30.1 52.3 31.5"),
        ({"eleValueRanges": "tem:[28,52.3);Q_TEM:0,3,4;"}, "28 30.1 31.5"),
        ({"eleValueRanges": "TEM:(,0];Lat:(,30)"}, "-0.5"),
        ({"eleValueRanges": "WIN_D_Avg_2mi:999017,10"}, "27.4 -0.5"),
        ({"eleValueRanges": "TEM:999999"}, "999999"),
        ({"eleValueRanges": "Hour:1;Station_levl:12"}, "52.3"),
        ({"eleValueRanges": f"Datetime:[{T2},);Station_Id_C:57687"}, "31.5"),
        ({"orderBy": "TEM:DESC", "limitCnt": "2"}, "52.3 31.5"),
        ({"orderby": "Datetime:ASC"}, "27.4 30.1 -0.5 28 52.3 999999 31.5"),
        ({"orderBy": "Hour:desc,Lat:asc", "limitCnt": "3"}, "31.5 999999 52.3"),
        ({"elements": "Q_TEM", "distinct": "true", "orderby": "Datetime:ASC"}, "0 2 3 8"),
        ({"elements": "Hour", "distinct": "true", "orderBy": "Hour:desc", "limitCnt": "2"}, "2 1"),
    ]
    check(music, [("getSurfEleByTimeRange", *c) for c in cases], elements="TEM", timeRange=ALL)


def test_statistics(music):
    by_month = {"dataCode": "daily", "elements": "Year,Mon", "statEles": "AVG_TEM_Avg"}
    cases = [
        ("statSurfEle", {}, "54511,3 57687,21.8 C4002,4"),
        ("statSurfEle", {"timeRange": f"({T0},{T2})"}, "54511,0 57687,21.5"),
        (
            "statSurfEleByStaID",
            {"staIds": "54511", "elements": "Station_Name,Lat", "statEles": "avg_TEM,COUNT_TEM"},
            "北京,39.8,27.7,2",
        ),
        ("statSurfEle", {"elements": None, "statEles": f"MAX_TEM,COUNT_{ID}"}, "52.3,7"),
        ("statSurfEle", {"elements": "Admin_Code_CHN"}, "110115,3 430104,21.8 430112,4"),
        ("statSurfEle", {"statEles": "MAX_TEM", "eleValueRanges": "Q_TEM:3"}, "57687,31.5"),
        (
            "statSurfEle",
            {"statEleValueRanges": "SUM_PRE_1h:(3,)", "orderBy": "sum_pre_1h:asc"},
            "C4002,4 57687,21.8",
        ),
        ("statSurfEle", by_month | {"timeRange": f"[20240601000000,{T0}]"}, "2024,6,25 2024,7,26"),
        (
            "statSurfPreInRegion",
            {"dataCode": None, "statEles": None, "adminCodes": "110000"},
            "54511,3,3",
        ),
    ]
    check(music, cases, elements=ID, statEles="SUM_PRE_1h", timeRange=ALL)


def test_station_information(music):
    box = {"minLat": "20", "maxLat": "30", "minLon": "110", "maxLon": "120"}
    cases = [
        ("getStaInfoInRect", box | {"orderBy": "Lat:desc"}, "C4002,999999,14 57687,68,12"),
        ("getStaInfoInRect", box | {"eleValueRanges": "Alti:(50,)"}, "57687,68,12"),
        ("getStaInfoByStaId", {"staIds": "54511,none"}, "54511,31.3,11"),
        ("getStaInfoByRegionCode", {"adminCodes": "430104"}, "57687,68,12"),
    ]
    check(music, cases, dataCode="STA_INFO_SURF_CHN", elements=f"{ID},Alti,Station_levl")


def test_the_latest_time_passes_over_the_future(hymet, music):
    assert call(music, "getSurfLatestTime", latestTime="6").json["returnCode"] == "-1"
    times = [f"{datetime.now(UTC) + timedelta(hours=h):%Y%m%d%H0000}" for h in (-3, -2, 30)]
    rows = "".join(f"{station},{time},1\n" for station, time in zip("BAA", times, strict=True))
    hymet("load", "SURF_CHN_MUL_HOR", hymet.write("new.csv", f"{ID},Datetime,TEM\n{rows}"))
    assert values(call(music, "getSurfLatestTime", latestTime="6")) == times[1]
    assert (
        values(call(music, "getNafpLatestTime", dataCode="F.0010.0002.S001", latestTime="900000"))
        == T0
    )


@pytest.mark.both_profiles
def test_a_cached_reply_is_never_stale(hymet, music):
    def ask():
        answer = call(music, "getSurfEleByTime", elements="TEM,Alti", times=T1)
        return values(answer), answer.headers["Cache-Status"].startswith("hymet; hit")

    assert [ask(), ask()] == [("28,31.3 52.3,68", False), ("28,31.3 52.3,68", True)]
    hymet(
        "load", "SURF_CHN_MUL_HOR", hymet.write("fix.csv", f"{ID},Datetime,TEM\n57687,{T1},32.3\n")
    )
    assert ask() == ("28,31.3 32.3,68", False)
    hymet("stations", "load", hymet.write("fix.csv", "station,height\n54511,32\n"))
    assert ask() == ("28,32 32.3,68", False)


def as_xml(answer):
    root = ElementTree.fromstring(answer.body)
    return root.attrib["rowCount"], [row.attrib for row in root.findall("R")]


def as_text(answer):
    head, _, table = answer.text.partition("\n")
    count = head.split('rowCount="')[1].split('"')[0]
    return count, list(csv.DictReader(io.StringIO(table), delimiter=" "))


@pytest.mark.parametrize("cache", ["", "[cache]\ndatasets = false\n"])
def test_xml_and_text_hold_the_same_rows_however_many(hymet, start_server, cache):
    fill(hymet, cache)
    rows = (f"S{i % 300},{1950 + i // 300}-01-01T00:00Z,{i / 100}\n" for i in range(21_000))
    hymet("load", "many", hymet.write("many.csv", "station,time,Z\n" + "".join(rows)))
    server = start_server()
    for count, asked in [
        ("7", {"elements": "Station_Name,Cnty,Datetime,PRE_1h"}),
        ("21000", {"dataCode": "many"}),
        ("20000", {"dataCode": "many", "orderBy": "Z:desc", "limitCnt": "20000"}),
    ]:
        query = {"elements": f"{ID},Datetime,Z", "timeRange": f"[19000101000000,{T2}]"} | asked
        reply = call(server, "getSurfEleByTimeRange", **query).json
        assert reply["rowCount"] == count == str(len(reply["DS"]))
        for name, read in ("xml", as_xml), ("text", as_text):
            answer = call(server, "getSurfEleByTimeRange", dataFormat=name, **query)
            assert read(answer) == (count, reply["DS"])
    failed = call(server, "getSurfEleByTime", elements="<", times=T0, dataFormat="xml")
    assert ElementTree.fromstring(failed.body).attrib["returnCode"] == "-3001"


def test_mistakes_have_codes_and_causes(music):
    for interface, parameters, code, words in [
        ("getSurfEleByTime", {"times": "19990101000000"}, "-1", "no rows"),
        ("getSurfEleByTime", {"limitCnt": "0"}, "-1", "no rows"),
        ("getSurfEleByTime", {"staIds": "00000"}, "-1", "none of these stations"),
        ("getSurfEleByTime", {"elements": "TEMM"}, "-3001", "Did you mean 'TEM'?"),
        ("getSurfEleByTime", {"eleValueRanges": "VIS:(,1)"}, "-3001", "'VIS'"),
        ("getSurfEleByTime", {"eleValueRanges": "TEM:(1"}, "-9002", "not an interval"),
        ("getSurfEleByTime", {"eleValueRanges": "TEM:1' or 'x"}, "-9002", "holds numbers"),
        ("getSurfEleByTime", {"times": "20240231000000"}, "-9002", "YYYYMMDDHHMISS"),
        ("getSurfEleByTime", {"dataCode": "SURF_CHN_MUL_HOUR"}, "-9002", "'SURF_CHN_MUL_HOR'"),
        ("getSurfEleByTime", {"staLevel": "011"}, "-9002", "Did you mean 'stalevels'?"),
        ("getSurfEleByTime", {"dataFormat": "html"}, "-9002", "json, xml or text"),
        ("getSurfEleByTime", {"method": "callAPI_to_array2D"}, "-9002", "serializedStr"),
        ("getSurfEleByTimeAndStaID", {}, "-9002", "staIds is missing"),
        ("getSurfEleByTimeRange", {"timeRange": f"[{T2},{T0}]"}, "-9002", "ends before"),
        ("getNafpEleGridByTimeAndLevelAndValidtime", {}, "-9002", "not supported"),
        ("statSurfEle", {"timeRange": ALL, "statEles": "MAX_TEM"}, "-9002", "grouped by 'TEM'"),
    ]:
        reply = call(music, interface, **{"elements": "TEM", "times": T0} | parameters).json
        assert (reply["returnCode"], reply["DS"]) == (code, []), reply
        assert words in reply["returnMessage"]


def test_accounts(music):
    query = {"interfaceId": "getSurfEleByTime", "dataCode": "daily", "elements": "Datetime"}
    query |= {"times": T0}
    assert values(music.get("/cimiss-web/api", userId=USER, pwd=PASSWORD, **query)) == T0
    forwarded = {"X-Forwarded-For": "127.0.0.2"}
    assert values(music.get("/music-ws/api", headers=forwarded, **signed(**query)))
    for path, parameters in [
        ("/cimiss-web/api", query),
        ("/cimiss-web/api", query | {"userId": USER, "pwd": "guess"}),
        ("/cimiss-web/api", query | {"userId": "nobody", "pwd": ""}),
        ("/music-ws/api", query | {"userId": USER, "pwd": PASSWORD}),
        ("/music-ws/api", signed(password="guess", **query)),
        ("/music-ws/api", signed(**query) | {"elements": "TEM_Avg"}),
        ("/music-ws/api", signed(timestamp="1719792000000", **query)),
    ]:
        answer = music.get(path, **parameters)
        assert answer.text.startswith('{"returnCode":-1004,"flag":"slb",'), parameters
        for secret in "guess", PASSWORD, parameters.get("sign", PASSWORD):
            assert secret not in answer.text + music.log


def test_a_signature_made_by_the_real_client(hymet, start_server):
    fill(hymet, '[music]\nclock_skew = "36500d"\n')
    config = hymet.store / "hymet.toml"
    config.write_text(
        config.read_text().replace("[music.users]", '[music.users]\ndemo = "example"')
    )
    answer = start_server().get(
        "/music-ws/api?dataCode=SURF_CHN_MUL_HOR&dataFormat=json&elements=Station_Id_C,TEM"
        "&interfaceId=getSurfEleByTime&nonce=n1&serviceNodeId=NMIC_MUSIC_CMADAAS"
        f"&times={T0}&timestamp=1719792000000&userId=demo&sign=13C6434B33986FD2AA40BBFF7A4C6D4A"
    )
    assert values(answer) == "54511,27.4 57687,30.1 C4002,-0.5"


def link_of(server, row):
    assert row["FILE_URL"].startswith(f"{server.url}/")
    return row["FILE_URL"].removeprefix(server.url)


@pytest.mark.both_profiles
def test_a_link_gives_one_version_of_one_file(hymet, music):
    radar = {"dataCode": "RADA_L2_FMT", "timeRange": ALL, "elements": "FILE_NAME"}
    assert len(call(music, "getRadaFileByTimeRange", **radar).json["DS"]) == 2
    [row] = call(music, "getRadaFileByTimeRangeAndStaId", staIds="Z9010,Z0000", **radar).json["DS"]
    assert (row["FILE_NAME"], row["FILE_SIZE"]) == (RADAR, str(len(f"bytes of {RADAR}")))
    hymet.write(f"来 报/{RADAR}", "newer")
    hymet("files", "add", "来 报")

    link = link_of(music, row)
    assert music.get(link, headers={"X-Forwarded-For": "127.0.0.2"}).text == f"bytes of {RADAR}"
    assert music.get(link, headers={"Range": "bytes=0-4"}, status=206).text == "bytes"
    for part, other in ("Z9010", "Z9200"), ("expires=", "expires=1"), ("revision=", "revision=0"):
        music.get(link.replace(part, other), status=403)
    music.get(link.partition("?")[0], status=403)
    [row] = call(music, "getRadaFileByTimeRangeAndStaId", staIds="Z9010", **radar).json["DS"]
    assert music.get(link_of(music, row)).text == "newer"


def test_a_link_expires(hymet, start_server):
    fill(hymet, '[music]\nlink_life = "1s"\n')
    server = start_server()
    [row] = call(server, "getNafpFileByTime", dataCode="NAFP_FOR_FTM_HIGH_EC_ANEA", time=T0).json[
        "DS"
    ]
    assert (row["FILE_NAME"], row["Datetime"]) == (MODEL, "2024-07-01 00:00:00")
    eventually(lambda: "has expired" in server.get(link_of(server, row), status=None).text)
