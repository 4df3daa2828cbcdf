"""Python's hydromodel, in this process. It is under the GPL, and serves only as a peer."""

import contextlib
import importlib
import io
import subprocess
import sys
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np

RELEASE = "hydromodel==0.4.0"
MODEL = {"name": "xaj", "source_type": "sources", "source_book": "HF"}


@dataclass(frozen=True)
class Fit:
    nse: float
    runs: int


class Hydromodel:
    def __init__(self, cache: Path, rain: Sequence[float], pet: Sequence[float]) -> None:
        # Its declared dependencies fill 2.3 GB, nearly all for maps and data sets. Of hydroutils,
        # the models use only the name of a cache folder.
        folder = cache / RELEASE
        if not folder.exists():
            install = ["pip", "install", "--quiet", "--no-deps", "--target", str(folder), RELEASE]
            subprocess.run([sys.executable, "-m", *install], check=True)
        sys.path.append(str(folder))
        sys.modules["hydroutils"] = mock.Mock()
        self.xaj = importlib.import_module("hydromodel.models.xaj").xaj
        with contextlib.redirect_stdout(io.StringIO()):  # it names the searches that it lacks
            self.setup = importlib.import_module("hydromodel.trainers.calibrate_sceua").SpotSetup
        self.sceua = importlib.import_module("spotpy.algorithms").sceua
        self.weather = np.column_stack([rain, pet])[:, None, :]

    def simulate(self, parameters: Mapping[str, float]) -> list[float]:
        """The parameters must be in the model's own order."""
        values = np.array([list(parameters.values())])
        with warnings.catch_warnings(action="ignore"):
            flow, _ = self.xaj(self.weather, values, warmup_length=0, normalized_params=False)
        return list(flow.ravel())

    def calibrate(self, observed: Sequence[float], warm_up: int, runs: int, seed: int) -> Fit:
        flow = np.array(observed)[:, None, None]
        loss = {"type": "time_series", "obj_func": "RMSE"}
        setup = self.setup(self.weather[: len(flow)], flow, warm_up, MODEL, loss=loss)
        errors: list[float] = []
        objective = setup.objectivefunction

        def note_error(simulation: object, evaluation: object, params: object = None) -> float:
            errors.append(np.asarray(objective(simulation, evaluation, params)).item())
            return errors[-1]

        setup.objectivefunction = note_error
        with (
            mock.patch.object(setup, "simulation", wraps=setup.simulation) as simulation,
            contextlib.redirect_stdout(io.StringIO()),
            warnings.catch_warnings(action="ignore"),
        ):
            self.sceua(setup, dbformat="ram", save_sim=False, random_state=seed).sample(runs, ngs=2)
        return Fit(1 - min(errors) ** 2 / float(flow[warm_up:].var()), simulation.call_count)
