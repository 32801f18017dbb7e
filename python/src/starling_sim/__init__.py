"""The sim binary. It lies outside `starling`, so that the command starts without importing PyTorch."""

import os
import sys
from pathlib import Path

PATH = Path(__file__).with_name("sim.exe" if os.name == "nt" else "sim")


def main() -> None:
    os.execv(PATH, ["sim", *sys.argv[1:]])
