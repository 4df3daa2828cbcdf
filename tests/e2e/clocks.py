"""A wall clock that is wrong, by libfaketime."""

import glob

(LIBRARY,) = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
ONLY_THE_WALL_CLOCK = {
    "LD_PRELOAD": LIBRARY,
    "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    "NO_FAKE_STAT": "1",
}


def shifted(offset):
    """The environment of a clock that is off by, say, "-1h" or "+40d"."""
    return ONLY_THE_WALL_CLOCK | {"FAKETIME": offset}


def adjustable(hymet):
    """Returns a function that sets the offset for all of its processes, running ones too."""
    file = hymet.folder / "clock"
    hymet.env |= ONLY_THE_WALL_CLOCK
    hymet.env |= {"FAKETIME_TIMESTAMP_FILE": str(file), "FAKETIME_NO_CACHE": "1"}

    def set_clock(offset):
        hymet.write("clock.new", offset).replace(file)

    set_clock("+0")
    return set_clock
