#!/usr/bin/env python3
"""Times Starling against PyTorch in alternating pairs, and prints medians and ratios as Markdown.

A model's name compares `sim bench` with torch_step.py on one core. With .onnx after the name, it
compares that model as exported from PyTorch with the built-in one, which then takes PyTorch's column. `ring`
compares a whole run of configs/ring.yaml with torch_gossip.py on two cores, from start to exit. A ratio is Starling's figure
over PyTorch's: the median of the pairs' own ratios, with the lowest and highest.

Run it on an idle Linux or macOS machine, with the Python that has PyTorch.
"""
import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

BENCH = Path(__file__).resolve().parent
MODELS = ["lenet", "cnn", "resnet20", "resnet18", "resnet18-group", "lstm", "transformer"]
SUBJECTS = [*MODELS, *(f"{model}.onnx" for model in MODELS), "ring"]
USUAL = [*MODELS, "lenet.onnx", "resnet20.onnx", "ring"]
WITHOUT_AVX512 = {
    "STARLING_KERNELS": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


def run(command, cores):
    """Gives a command's standard output, wall seconds and peak resident megabytes."""
    command = [str(word) for word in command]
    environment = os.environ | {"GOMAXPROCS": str(cores), "OMP_NUM_THREADS": str(cores)}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)  # unlike wait, it reports this child's own peak
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(command)} exited with {process.returncode}:\n{errors.read()}")
        return output.read(), seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def rates(command, model, phases):
    line = json.loads(run(command, cores=1)[0])
    return {f"{model} {phase}, samples/s": line[f"{phase}_samples_per_second"] for phase in phases}


def whole_run(command):
    _, seconds, megabytes = run(command, cores=2)
    return {"ring.yaml wall time, s": seconds, "ring.yaml peak memory, MB": megabytes}


def measure_pair(subject, args):
    """Starling's figures by name, then PyTorch's."""
    model = subject.removesuffix(".onnx")
    bench = [args.sim, "bench", "--json", "--seconds", args.seconds]
    built_in = [*bench, model.removesuffix("-group"), *(["--set", "model.norm=group"] if model.endswith("-group") else [])]
    torch_step = [sys.executable, BENCH / "torch_step.py", model, "--seconds", args.seconds]
    phases = ["train"] if args.train_only else ["train", "eval"]
    if subject in MODELS:
        return rates(built_in, subject, phases), rates(torch_step + ["--train-only"] * args.train_only, subject, phases)
    with tempfile.TemporaryDirectory() as folder:
        if subject != "ring":
            run([*torch_step, "--export", Path(folder) / subject], cores=1)
            return rates([*bench, Path(folder) / subject], subject, phases), rates(built_in, subject, phases)
        ours = whole_run([args.sim, "--config", BENCH.parent / "configs" / "ring.yaml", "--out", Path(folder) / "run"])
    return ours, whole_run([sys.executable, BENCH / "torch_gossip.py", args.data, "--threads", 2])


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def rows(pairs):
    for name in pairs[0][0]:
        ours, theirs = ([pair[side][name] for pair in pairs] for side in (0, 1))
        ratios = [a / b for a, b in zip(ours, theirs)]
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        yield f"| {name} | {figure(median(ours))} | {figure(median(theirs))} | {median(ratios):.2f} | {spread} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("subjects", nargs="*", default=USUAL, help=f"any of {', '.join(SUBJECTS)} (default: all but some .onnx)")
    parser.add_argument("--sim", default="sim", help="the sim binary (default: the one on PATH)")
    parser.add_argument("--pairs", type=int, default=5, help="how many (default: 5)")
    parser.add_argument("--seconds", type=float, default=3, help="how long to measure each rate (default: 3)")
    parser.add_argument("--train-only", action="store_true", help="leave out evaluation, which is slow to measure for large models")
    parser.add_argument("--data", default=BENCH.parent / "data" / "mnist-mini", help="gzipped IDX files for torch_gossip.py")
    parser.add_argument("--no-avx512", action="store_true", help="hold both sides to AVX2")
    args = parser.parse_args()
    if unknown := [subject for subject in args.subjects if subject not in SUBJECTS]:
        parser.error(f"cannot compare {', '.join(unknown)}: choose from {', '.join(SUBJECTS)}")
    if args.pairs < 1:
        parser.error("--pairs must be at least 1")
    if not shutil.which(args.sim):
        parser.error(f"{args.sim} is not a program: run `go install ./cmd/sim`, or give --sim")
    if args.no_avx512:
        os.environ.update(WITHOUT_AVX512)

    table = ["| Measure | Starling | PyTorch | Ratio | Range of ratios |", "|---|---|---|---|---|"]
    for subject in args.subjects:
        pairs = []
        for number in range(1, args.pairs + 1):
            pairs.append(measure_pair(subject, args))
            print(f"{subject}, pair {number} of {args.pairs}: {json.dumps(pairs[-1])}", file=sys.stderr, flush=True)
        table.extend(rows(pairs))
    print("\n".join(table))


if __name__ == "__main__":
    main()
