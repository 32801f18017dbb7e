"""Simulate federated and decentralized learning with a PyTorch model.

This package only writes files, calls the `sim` binary that it carries, and reads the folder that sim writes.
"""

from ._export import export
from ._result import Result, load
from ._run import resume, run
from ._sim import InputError, RunError

__all__ = ["InputError", "Result", "RunError", "export", "load", "resume", "run"]
