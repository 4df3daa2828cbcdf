"""Generated weather as CSV files: the observations, and corrections to some of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from bench.data.cache import cached
from bench.data.weather import ELEMENTS, START, STATION_ID, Grid, Weather

ORDERS = ["time", "station", "shuffled"]
CORRECTED_ELEMENTS = ["TEM", "PRE_1h"]
CORRECTED_SHARE = 0.01
BLANK_SHARE = 0.002
BLANK = np.iinfo(np.int16).min


@dataclass(frozen=True)
class Observations:
    grid: Grid
    csv: Path
    corrections: Path


def observations(cache: Path, grid: Grid, order: str, seed: int) -> Observations:
    name = f"observations-{grid.stations}x{grid.hours}-by-{order}-seed-{seed}"
    folder = cached(cache, name, lambda folder: generate(folder, grid, order, seed))
    return Observations(grid, folder / "observations.csv", folder / "corrections.csv")


def generate(folder: Path, grid: Grid, order: str, seed: int) -> None:
    """The seed alone decides the values, so every order holds the same rows."""
    weather = Weather(grid, seed)
    random = weather.random
    places = np.flatnonzero(weather.reporting())
    corrected = places[random.random(len(places)) < CORRECTED_SHARE]

    values, corrections = {}, {}
    for name, field in weather.elements():
        values[name] = np.rint(field.ravel() * 10 ** ELEMENTS[name]).astype(np.int16)
        if name in CORRECTED_ELEMENTS:
            change = random.integers(1, 6, len(corrected), np.int16)
            corrections[name] = values[name][corrected] + change
        values[name][random.integers(field.size, size=int(field.size * BLANK_SHARE))] = BLANK

    if order == "station":
        places = places[np.argsort(places % grid.stations, kind="stable")]
    elif order == "shuffled":
        places = random.permutation(places)
    write_csv(folder / "observations.csv", grid, places, {n: v[places] for n, v in values.items()})
    write_csv(folder / "corrections.csv", grid, corrected, corrections)


def write_csv(
    path: Path, grid: Grid, places: NDArray[np.intp], columns: Mapping[str, NDArray[Any]]
) -> None:
    """`places` count through the grid hour by hour; `columns` hold values without their points."""
    values = ", ".join(
        f"nullif({name}, {BLANK}) * {10 ** -ELEMENTS[name]} AS {name}" for name in columns
    )
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        database.register("generated", {"place": places, **columns})
        database.sql(
            f"""SELECT printf('{STATION_ID}', place % {grid.stations}) AS station,
                  TIMESTAMP '{START}' + to_hours(place // {grid.stations}) AS time, {values}
                FROM generated"""
        ).write_csv(str(path), timestamp_format="%Y-%m-%dT%H:%M:%SZ")
