"""Calls the sim binary."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import starling_sim

StrPath = str | os.PathLike[str]

# Which of sim's lines to show, by how they start.
EVERYTHING = ("",)
NOTES = ("note: ", "warning: ")

_BAD_INPUT = 2


class InputError(ValueError):
    """A config, a model or data was refused, and nothing ran."""


class RunError(RuntimeError):
    """A run failed or diverged, or one of a sweep's did. `load(error.folder)` reads what there is."""

    def __init__(self, message: str, folder: Path | None = None) -> None:
        super().__init__(message)
        self.folder = folder


def call(
    *args: StrPath, show: tuple[str, ...], stdin: str = "", cwd: Path | None = None, folder: Path | None = None
) -> None:
    """Runs sim to its end, and raises its error. What else it says goes to sys.stderr, where a notebook shows it."""
    with tempfile.TemporaryFile() as source:
        source.write(stdin.encode())
        source.seek(0)
        # In a session of its own, sim gets one signal, from us. A second would end it without its summary.
        with subprocess.Popen(
            [starling_sim.PATH, *args],
            cwd=cwd,
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                message = _relay(process, show)
            except BaseException:
                process.terminate()
                _relay(process, EVERYTHING)  # it says how to continue
                process.wait()
                raise
    if process.returncode == _BAD_INPUT and message:
        raise InputError(message)
    if process.returncode != 0:
        raise RunError(message or f"sim ended with status {process.returncode}", folder)


def _relay(process: subprocess.Popen[str], show: tuple[str, ...]) -> str:
    """Shows sim's lines as they come, and returns its closing error."""
    assert process.stdout
    for line in process.stdout:
        if line.startswith("sim: "):
            return (line.removeprefix("sim: ") + process.stdout.read()).strip()
        if line.startswith(show):
            print(line, end="", file=sys.stderr, flush=True)
    return ""
