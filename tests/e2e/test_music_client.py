"""The unmodified client nmc_met_io, with only its host and account changed."""

import importlib
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from music_store import MODEL, PASSWORD, RADAR, USER, fill

T0, T1 = "20240701000000", "20240701010000"
# The client masks special values in a way that pandas 3 warns of.
pytestmark = pytest.mark.filterwarnings("ignore::pandas.errors.ChainedAssignmentError")


@pytest.fixture
def client(hymet, start_server, monkeypatch):
    """Imports a module of the client, which reads its only address from HOME as it does so."""
    fill(hymet)
    port = start_server().port
    account = f"USER_ID = {USER}\nPASSWORD = {PASSWORD}\n"
    hymet.write(
        ".nmcdev/config.ini",
        f"[CMADaaS]\nDNS = 127.0.0.1\nPORT = {port}\nserviceNodeId = NMIC_MUSIC_CMADAAS\n{account}"
        f"[CIMISS]\nDNS = 127.0.0.1:{port}\n{account}",
    )
    monkeypatch.setenv("HOME", str(hymet.folder))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in [name for name in sys.modules if name.startswith("nmc_met_io")]:
        del sys.modules[name]
    config = importlib.import_module("nmc_met_io.config").CONFIG
    assert (config["CMADaaS"]["PORT"], config["CIMISS"]["DNS"]) == (str(port), f"127.0.0.1:{port}")
    return lambda name: importlib.import_module(f"nmc_met_io.{name}")


@pytest.mark.parametrize(
    ("name", "prefix"), [("retrieve_cmadaas", "cmadaas"), ("retrieve_cimiss_server", "cimiss")]
)
def test_observations(client, name, prefix):
    module = client(name)

    def ask(function, *words, **options):
        return getattr(module, f"{prefix}_obs_{function}")(*words, **options)

    rows = ask("by_time", T0, data_code="SURF_CHN_MUL_HOR")
    assert rows.iloc[2].tolist() == ["C4002", "674002", 28.37, 112.8, datetime(2024, 7, 1), -0.5]
    span = f"[{T0}, {T1}]"
    for rows, expected in [
        (ask("by_time", T0, sta_levels="011,012,013"), [27.4, 30.1]),
        (ask("by_time_range", span, ranges="TEM:(28,)", order="TEM:desc", count=1), [52.3]),
        (ask("by_time_and_id", f"{T0},{T1}"), [27.4, 28]),
        (ask("by_time_range_and_id", span, sta_ids="54511,57687"), [27.4, 30.1, 28, 52.3]),
        (ask("in_rect_by_time", T0, [28, 112, 28.3, 113]), [30.1]),
        (ask("in_rect_by_time_range", span, [39, 116, 40, 117]), [27.4, 28]),
        (ask("in_admin_by_time", T0), [27.4]),
        (ask("in_admin_by_time_range", span), [27.4, 28]),
        (ask("in_basin_by_time", T1), [52.3]),
        (ask("in_basin_by_time_range", f"({T0},{T1}]"), [52.3]),
    ]:
        assert rows["TEM"].tolist() == expected
    assert ask("by_time", "19990101000000") is None


def test_statistics_latest_times_and_files(hymet, client):
    cmadaas, cimiss = client("retrieve_cmadaas"), client("retrieve_cimiss_server")
    asked = {"dataCode": "SURF_CHN_MUL_HOR", "timeRange": f"({T0},{T1}]", "statEles": "SUM_PRE_1h"}
    asked |= {"elements": "Station_Name", "eleValueRanges": "Station_Name:北京"}
    reply = cmadaas.get_rest_result("statSurfEle", asked).decode()
    assert '"DS":[{"Station_Name":"北京","SUM_PRE_1h":"0"}]' in reply

    hours = (datetime.now(UTC) - datetime(2024, 6, 1, tzinfo=UTC)).days * 24
    assert cimiss.cimiss_get_obs_latest_time(latestTime=hours) == datetime(2024, 7, 1, 2)
    assert cmadaas.cmadaas_get_model_latest_time(latestTime=hours) == datetime(2024, 7, 1)

    [model] = cmadaas.cmadaas_get_model_file(T0, out_dir=hymet.folder)
    assert Path(model).read_text() == f"bytes of {MODEL}"
    radar = hymet.folder / "radar"
    cmadaas.cmadaas_radar_level2_by_timerange_and_id("Z9010", f"[{T0},{T1}]", outpath=str(radar))
    assert [path.read_text() for path in radar.rglob("*.bin")] == [f"bytes of {RADAR}"]
