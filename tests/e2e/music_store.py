"""A small store that answers MUSIC, and a client that signs as CMA's do."""

import hashlib
import time
from urllib.parse import urlencode

USER, PASSWORD = "forecaster", "pass+w0rd"
STATIONS = """station,name,lat,lon,height,region,basin,class
54511,北京,39.8,116.47,31.3,110115,HHLY,011
57687,"A ""b"" <c> & d",28.22,112.92,68,430104,CJLY,012
C4002,望城,28.37,112.8,,430112,CJLY,014
"""
HOURLY = """Station_Id_C,Datetime,TEM,Q_TEM,PRE_1h,WIN_D_Avg_2mi
54511,20240701000000,27.4,0,1,999017
54511,20240701010000,28,0,999990,90
54511,20240701020000,999999,8,2,999997
57687,20240701000000,30.1,0,0,180
57687,20240701010000,52.3,2,21.5,999998
57687,20240701020000,31.5,3,999800.3,200
C4002,20240701000000,-0.5,0,4,10
"""
DAILY = "station,time,TEM_Avg\n54511,2024-06-30,25\n54511,2024-07-01,26\n54511,2024-07-02,28\n"
RADAR = "Z_RADR_I_Z9010_20240701000600_O_DOR_SAD_CAP_FMT.bin"
MODEL = "W_NAFP_C_ECMF_20240701054500_P_C1D07010000070106001"
CONFIG = """
[music.users]
forecaster = "${MUSIC_PASSWORD}"
[music.codes]
SURF_CHN_MUL_DAY = "daily"
NAFP_FOR_FTM_HIGH_EC_ANEA = "F.0010.0002.S001"
[[rule]]
match = "W_NAFP*"
code = "F.0010.0002.S001"
[[rule]]
match = "Z_RADR*"
code = "RADA_L2_FMT"
"""


def fill(hymet, config=""):
    hymet.env["MUSIC_PASSWORD"] = PASSWORD
    hymet.write("store/hymet.toml", config + CONFIG)
    hymet("stations", "load", hymet.write("stations.csv", STATIONS))
    hourly = hymet.write("hourly.csv", HOURLY)
    hymet("load", "SURF_CHN_MUL_HOR", hourly, "--tz", "+08:00", "--input-tz", "UTC")
    hymet("dataset", "set", "SURF_CHN_MUL_HOR", "--code", "A.0012.0001.S001")
    hymet("load", "daily", hymet.write("daily.csv", DAILY), "--tz", "+08:00")
    for name in RADAR, RADAR.replace("Z9010", "Z9200"), MODEL:
        hymet.write(f"来 报/{name}", f"bytes of {name}")
    hymet("files", "add", "来 报")


def signed(password=PASSWORD, **parameters):
    stamp = str(int(time.time() * 1000))
    sent = {"userId": USER, "timestamp": stamp, "nonce": stamp, **parameters}
    text = "&".join(f"{key}={value}" for key, value in sorted((sent | {"pwd": password}).items()))
    return sent | {"sign": hashlib.md5(text.encode()).hexdigest().upper()}


def call(server, interface, **parameters):
    """A parameter that is None is left out."""
    given = {"interfaceId": interface, "dataCode": "SURF_CHN_MUL_HOR", **parameters}
    sent = signed(**{name: value for name, value in given.items() if value is not None})
    return server.get(f"/music-ws/api?{urlencode(sent)}")
