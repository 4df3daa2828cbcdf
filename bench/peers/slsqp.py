"""A chain of plants in NumPy, scheduled by SciPy's SLSQP as a user would write it.

It shares nothing with hymet's models, so it checks their arithmetic too.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize  # type: ignore[import-untyped]

from bench.data.cascade import Request


class Chain:
    """Arrays are by plant, then period."""

    def __init__(self, request: Request, days: Sequence[int]) -> None:
        self.plants = request["plants"]
        self.hours = 24.0 * np.array(days)
        self.inflow = self.table("local_inflow")
        self.lowest, self.highest = self.table("min_level"), self.table("max_level")
        self.first, self.last = self.table("initial_level")[:, :1], self.table("final_level")[:, :1]
        self.installed, self.firm = self.table("installed_mw"), self.table("firm_output_mw")
        self.min_outflow = self.table("min_outflow")
        self.max_turbine_flow = self.table("max_turbine_flow")
        self.coefficient = self.table("output_coefficient") / 1000
        self.storage = self.curves("storage_curve", "level", "storage")
        self.tailwater = self.curves("tailwater_curve", "outflow", "level")

    def table(self, name: str) -> np.ndarray:
        return np.array([np.broadcast_to(p[name], self.hours.shape) for p in self.plants], float)

    def curves(self, name: str, x: str, y: str) -> list[np.ndarray]:
        return [np.array([p[name][x], p[name][y]], float) for p in self.plants]

    def operate(self, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Outflows and outputs, from the levels at each period's end."""
        levels = np.hstack([self.first, levels])
        storage = along(self.storage, levels)
        outflow = np.cumsum(self.inflow - np.diff(storage) * 1e8 / 3600 / self.hours, axis=0)
        pool = (levels[:, 1:] + levels[:, :-1]) / 2
        tailwater = along(self.tailwater, outflow)
        tailwater[:-1] = np.maximum(tailwater[:-1], pool[1:])
        flow = np.minimum(outflow, self.max_turbine_flow)
        return outflow, np.minimum(self.coefficient * flow * (pool - tailwater), self.installed)

    def levels(self, shares: np.ndarray) -> np.ndarray:
        """SLSQP's variables are each level's share of the way between its bounds."""
        room = (self.highest - self.lowest)[:, :-1]
        return np.hstack([self.lowest[:, :-1] + shares.reshape(room.shape) * room, self.last])

    def energy(self, levels: np.ndarray) -> float:
        return float((self.operate(levels)[1] * self.hours).sum())

    def margins(self, shares: np.ndarray) -> np.ndarray:
        outflow, output = self.operate(self.levels(shares))
        return np.append(outflow / self.min_outflow - 1, (output - self.firm) / self.installed)

    def schedule(self, seed: int) -> float | None:
        """The energy in MWh that one random start reaches; none if it breaks a constraint."""
        start = np.random.default_rng(seed).uniform(0.5, 1, self.inflow[:, 1:].size)
        unit = self.installed.mean() * self.hours.mean()
        found = minimize(
            lambda shares: -self.energy(self.levels(shares)) / unit,
            start,
            method="SLSQP",
            bounds=[(0, 1)] * start.size,
            constraints={"type": "ineq", "fun": self.margins},
            options={"maxiter": 200, "ftol": 1e-5},
        )
        return self.energy(self.levels(found.x)) if self.margins(found.x).min() > -1e-5 else None


def along(curves: Sequence[np.ndarray], rows: np.ndarray) -> np.ndarray:
    return np.array([np.interp(row, x, y) for (x, y), row in zip(curves, rows, strict=True)])
