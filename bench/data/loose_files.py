"""A day of incompressible files under CMA's names, in a folder for each sending station."""

import math
from datetime import timedelta
from pathlib import Path

import numpy as np

from bench.data.cache import cached
from bench.data.weather import START

MEDIAN_BYTES = 5000
SPREAD = 1.36  # of the size's logarithm, which makes the mean 12.6 KB
TIMES_A_DAY = 144

# The kinds of file that each station sends.
KINDS = [
    "Z_SURF_I_{station}_{time}_O_AWS_FTM_PQC.BIN",
    "Z_SURF_I_{station}_{time}_O_AWS-RSD-MM_FTM.BIN",
    "Z_UPAR_I_{station}_{time}_O_WPRD_LC_ROBS.BIN",
    "Z_RADR_I_{station}_{time}_O_DOR_SAD_CAP_FMT.bin.bz2",
]


def loose_files(cache: Path, count: int, seed: int) -> Path:
    name = f"files-{count}-seed-{seed}"
    return (
        cached(cache, name, lambda folder: generate(folder / "incoming", count, seed)) / "incoming"
    )


def generate(folder: Path, count: int, seed: int) -> None:
    random = np.random.default_rng(seed)
    for number, size in enumerate(random.lognormal(math.log(MEDIAN_BYTES), SPREAD, count)):
        report, kind = divmod(number, len(KINDS))
        sender, step = divmod(report, TIMES_A_DAY)
        station = str(50_000 + sender)
        time = START + step * timedelta(days=1) / TIMES_A_DAY
        path = folder / station / KINDS[kind].format(station=station, time=f"{time:%Y%m%d%H%M%S}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(random.bytes(math.ceil(size)))
