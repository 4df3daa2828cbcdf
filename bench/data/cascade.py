"""The six plants from Wudongde to Gezhouba for a year of dekads, as a `cascade_schedule` request.

Levels and capacities are the public ones. Curves, firm outputs and inflows are assumed.
"""

from typing import Any, NamedTuple

import numpy as np

Request = dict[str, Any]

DAYS = [
    days
    for month in (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
    for days in (10, 10, month - 20)
]
FLOOD_SEASON = range(17, 24)  # the dekads at whose end a pool is held at its flood limit


class Dam(NamedTuple):
    name: str
    lowest: float
    flood_limit: float
    normal: float
    storages: tuple[float, float]  # at the lowest and normal levels, in 1e8 m3
    tailwater: float
    installed: float
    min_outflow: float
    mean_local_inflow: float


DAMS = [
    Dam("Wudongde", 945, 952, 975, (28.4, 58.6), 812, 10200, 900, 3850),
    Dam("Baihetan", 765, 785, 825, (85.7, 190.1), 588, 16000, 1260, 340),
    Dam("Xiluodu", 540, 560, 600, (51.1, 115.7), 368, 12600, 1200, 380),
    Dam("Xiangjiaba", 370, 370, 380, (40.7, 49.8), 265, 6000, 1200, 60),
    Dam("Three Gorges", 145, 145, 175, (171.5, 393), 63, 22500, 5500, 9300),
    Dam("Gezhouba", 62, 66, 66, (6.3, 7.1), 37, 2735, 5000, 40),
]


def plant(dam: Dam, wetness: np.ndarray) -> Request:
    depth = np.linspace(0, 1, 13)
    flows = np.linspace(0, 1, 21) ** 2 * 100_000
    least, most = dam.storages
    dekads = np.arange(len(DAYS))
    guide = np.interp(dekads, [3, 17, 23, 28], [dam.normal, *[dam.flood_limit] * 2, dam.normal])
    return {
        "name": dam.name,
        "local_inflow": (dam.mean_local_inflow * wetness).round(1).tolist(),
        "storage_curve": {
            "level": (dam.lowest + depth * (dam.normal - dam.lowest)).tolist(),
            "storage": (least + (most - least) * depth * (0.7 + 0.3 * depth)).tolist(),
        },
        "tailwater_curve": {
            "outflow": flows.tolist(),
            "level": (dam.tailwater + 2.5 * (flows / 3000) ** 0.6).tolist(),
        },
        "installed_mw": dam.installed,
        "output_coefficient": 8.8,
        "max_turbine_flow": dam.installed / 0.0088 / (0.8 * (dam.normal - dam.tailwater)),
        "firm_output_mw": 0.18 * dam.installed,
        "initial_level": dam.normal,
        "final_level": dam.normal,
        "min_level": dam.lowest,
        "max_level": [dam.flood_limit if t in FLOOD_SEASON else dam.normal for t in dekads],
        "min_outflow": dam.min_outflow,
        "target_level": guide.tolist(),
    }


def six_plants(seed: int) -> Request:
    random = np.random.default_rng(seed)
    season = 0.4 + 2 * np.exp(-(((np.arange(len(DAYS)) - 22) / 6) ** 2))
    plants = [plant(dam, season * random.lognormal(0, 0.12, len(DAYS))) for dam in DAMS]
    return {"start": "2023-01-01", "step": "dekad", "plants": plants}
