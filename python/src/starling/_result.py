"""Reads the folder of a run or a sweep."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from safetensors.torch import load_file

from ._sim import StrPath


@dataclass(frozen=True)
class Result:
    """The folder of a run or a sweep. Each use reads its files afresh, so it can follow a run that is going on.

    A sweep's `rounds`, `servers` and `weights` join those of its runs, with a column for each axis.
    """

    folder: Path

    @property
    def is_sweep(self) -> bool:
        return (self.folder / "sweep.json").exists()

    @property
    def rounds(self) -> pd.DataFrame:
        """A row a round."""
        return self._by_round("rounds.csv")

    @property
    def servers(self) -> pd.DataFrame:
        """A row for each round and server."""
        return self._by_round("servers.csv")

    @property
    def weights(self) -> pd.DataFrame:
        """The weight that each server gave each neighbour in each round."""
        return self._by_round("weights.csv")

    @property
    def runs(self) -> pd.DataFrame:
        """A row for each run of a sweep that has ended, with its final measures."""
        return _read_csv(self.folder / "sweep.csv", "status")

    def run(self, row: int) -> "Result":
        """The run of a sweep that is in that row of `runs`."""
        return load(self.folder / _read_json(self.folder / "sweep.json")["runs"][row]["dir"])

    def table(self, name: str = "results") -> pd.DataFrame:
        """One of the report's tables. "results" has the means over seeds, with their 95% intervals."""
        return _read_csv(self.folder / "tables" / f"{name}.csv")

    @property
    def summary(self) -> dict[str, Any]:
        """How a run ended, and its final measures."""
        return _read_json(self._run_file("summary.json"))

    def state_dict(self) -> dict[str, torch.Tensor]:
        """A run's trained model, for `load_state_dict`. Under gossip, it is the mean of the servers' models."""
        return load_file(self._run_file("model.safetensors"))

    def _run_file(self, name: str) -> Path:
        if self.is_sweep:
            raise ValueError(f"{self.folder} is a sweep: see its .runs, and pick one with .run(row)")
        return self.folder / name

    def _by_round(self, name: str) -> pd.DataFrame:
        if not self.is_sweep:
            return _read_csv(self.folder / name, "round")
        sweep = _read_json(self.folder / "sweep.json")
        axes = pd.DataFrame([run["values"] for run in sweep["runs"]], columns=[axis["key"] for axis in sweep["axes"]])
        for key in axes:
            with suppress(ValueError):
                axes[key] = pd.to_numeric(axes[key])
        paths = (self.folder / run["dir"] / name for run in sweep["runs"])
        started = {row: _read_csv(path, "round") for row, path in enumerate(paths) if path.exists()}
        tables = {row: table for row, table in started.items() if len(table)}  # one with no rows has no types
        if not tables:
            return pd.concat([axes[:0], *list(started.values())[:1]], axis=1)
        return axes.join(pd.concat(tables).droplevel(1), how="inner").reset_index(drop=True)


def load(folder: StrPath) -> Result:
    """Opens the folder of a run or a sweep, whether Python or the sim command wrote it."""
    result = Result(Path(folder).expanduser().absolute())
    if not result.is_sweep and not (result.folder / "setup.json").exists():
        raise FileNotFoundError(f"{folder} is not the folder of a run or a sweep: it has no setup.json or sweep.json")
    return result


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _read_csv(path: Path, column: str | None = None) -> pd.DataFrame:
    """Only an empty cell is a gap, and each number keeps its bits."""
    try:
        table = pd.read_csv(
            path, keep_default_na=False, na_values=[""], float_precision="round_trip", skipinitialspace=True
        )
    except ValueError as error:
        raise ValueError(f"{path}: not as sim wrote it: {error}") from None
    if len(table.columns) == 1 or (column and column not in table):
        raise ValueError(f"{path}: not as sim wrote it, with its header on the first line and commas between cells")
    if path.name == "rounds.csv" and len(table) and (text := list(table.select_dtypes(exclude="number"))):
        raise ValueError(f"{path}: not as sim wrote it: {text[0]} holds text, or numbers with separators or units")
    return table.dropna(how="all").reset_index(drop=True)
