"""Hourly weather for a network of stations, as arrays of hours by stations."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.floating[Any]]

START = datetime(2020, 5, 1)
STATION_ID = "A%04d"
OUTAGE_SHARE = 0.035
STATIONS_IN_A_REGION = 40

# CMA's names, each with its number of decimal places.
ELEMENTS = {
    "PRS": 1,
    "PRS_Sea": 1,
    "TEM": 1,
    "TEM_Max": 1,
    "TEM_Min": 1,
    "DPT": 1,
    "RHU": 0,
    "VAP": 1,
    "PRE_1h": 1,
    "WIN_D_Avg_10mi": 0,
    "WIN_S_Avg_10mi": 1,
    "WIN_D_S_Max": 0,
    "WIN_S_Max": 1,
    "WIN_S_Inst_Max": 1,
    "GST": 1,
    "VIS_HOR_10MI": 0,
}

# Stations and hours at ten million rows.
SHAPES = {"wide": (3600, 2880), "long": (350, 30_400)}


@dataclass(frozen=True)
class Grid:
    stations: int
    hours: int

    @staticmethod
    def of(shape: str, rows: int) -> "Grid":
        """The shape, scaled alike along both axes to about `rows` rows."""
        stations, hours = (round(n * math.sqrt(rows / 1e7)) for n in SHAPES[shape])
        return Grid(max(stations, 2), max(hours, 96))

    def __str__(self) -> str:
        return f"{self.stations:,} stations x {self.hours:,} hours"


def moment(hour: int) -> datetime:
    return START + timedelta(hours=hour)


class Weather:
    def __init__(self, grid: Grid, seed: int) -> None:
        self.grid = grid
        self.random = np.random.default_rng(seed)

    def noise(self, *shape: int) -> Field:
        return self.random.standard_normal(shape or (self.grid.hours, self.grid.stations), "f")

    def drift(self, hours: int, width: int) -> Field:
        """`width` series that wander, each forgetting its past within about `hours`."""
        knots = self.noise(self.grid.hours // hours + 2, width)
        knot, past = np.divmod(np.arange(self.grid.hours), hours)
        weight = (past / hours).astype("f")[:, None]
        blended: Field = knots[knot] * (1 - weight) + knots[knot + 1] * weight
        return blended

    def system(self, hours: int) -> Field:
        """A drift that neighbouring stations mostly share."""
        region = np.arange(self.grid.stations) // STATIONS_IN_A_REGION
        shared = self.drift(hours, int(region[-1]) + 1)[:, region]
        return shared + 0.4 * self.drift(hours // 2, self.grid.stations)

    def cycle(self, hours: float, peak: float) -> Field:
        phase = 2 * np.pi * (np.arange(self.grid.hours) - peak) / hours
        return np.cos(phase, dtype="f")[:, None]

    def reporting(self) -> NDArray[np.bool_]:
        """False during outages, which last for hours or days."""
        health = self.drift(12, self.grid.stations)
        return health > np.quantile(health, OUTAGE_SHARE)

    def elements(self) -> Iterator[tuple[str, Field]]:
        height = 400 * np.abs(self.noise(self.grid.stations))
        day = self.cycle(24, peak=7)  # 15:00 in Beijing
        summer = self.cycle(365.25 * 24, peak=80 * 24)
        storm = self.system(8) + 0.15 * summer

        sea_level = 1013 - 9 * summer + 5 * self.system(48) + self.cycle(12, 2) + 0.1 * self.noise()
        yield "PRS", sea_level * np.exp(-height / 8400)
        yield "PRS_Sea", sea_level

        air = 16 - height / 154 + 12 * summer + 4 * day + 3 * self.system(36) + 0.3 * self.noise()
        yield "TEM", air
        yield "TEM_Max", air + 0.5 * np.abs(self.noise())
        yield "TEM_Min", air - 0.5 * np.abs(self.noise())

        dew_point = air - np.maximum(5 + 3 * day - 3 * storm + 0.4 * self.noise(), 0)
        humidity = 100 * vapour_pressure(dew_point) / vapour_pressure(air)
        yield "DPT", dew_point
        yield "RHU", humidity
        yield "VAP", vapour_pressure(dew_point)

        rain = np.minimum(3 * np.maximum(storm - 1.2, 0) * np.exp(0.9 * self.noise()), 150)
        yield "PRE_1h", rain

        direction = 150 + 90 * self.system(24) + 20 * self.noise()
        wind = np.abs(2.2 + 0.6 * day + self.system(12) + 0.5 * self.noise())
        yield "WIN_D_Avg_10mi", direction % 360
        yield "WIN_S_Avg_10mi", wind
        yield "WIN_D_S_Max", (direction + 15 * self.noise()) % 360
        yield "WIN_S_Max", wind + 0.7 * np.abs(self.noise())
        yield "WIN_S_Inst_Max", 1.5 * wind + 1.2 * np.abs(self.noise())

        yield "GST", air + 2 + 6 * day + 0.6 * self.noise()
        clarity = (105 - humidity) * 600 * np.exp(0.2 * self.noise()) / (1 + rain)
        yield "VIS_HOR_10MI", np.round(np.clip(clarity, 100, 30_000), -2)


def vapour_pressure(celsius: Field) -> Field:
    """At saturation, in hPa, by the Magnus formula."""
    return 6.112 * np.exp(17.62 * celsius / (243.12 + celsius))
