"""Time our models and their peers in turn. `scripts/bench` calls this; docs/performance.md gives the method."""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

WORK = ["decode", "draft", "compare", "train_hergen", "train_protrans", "encode_small", "encode_base", "tune_encoder"]
WARM_UP_RUNS = 2
# Both sides' threads spin for a while after their work, and would slow the other's.
SETTLING_SECONDS = 0.3
# Relative to the length of a patch's features, which both sides round to 16 bits.
FEATURE_ERRORS = {"full": 2e-3, "lowest": 0.2}

parser = argparse.ArgumentParser(prog="scripts/bench", description="Time our models and their peers in turn.")
parser.add_argument("--app", required=True, help=argparse.SUPPRESS)
parser.add_argument("--device", default="cpu", choices=["cpu", "cuda", "metal"])
parser.add_argument("--precision", default="reduced", choices=["reduced", "full"])
parser.add_argument("--runs", type=int, default=7, help="timed runs of each side (default: 7)")
parser.add_argument("--only", nargs="+", default=WORK, choices=WORK)
parser.add_argument("--json", action="store_true", help="end with one object of the peer's times over ours")
arguments = parser.parse_args()
threads = str(len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count())
os.environ.update(RAYON_NUM_THREADS=threads, OMP_NUM_THREADS=threads, HF_HUB_OFFLINE="1")
OURS = [arguments.app, "bench", "--device", arguments.device]
PEER = [sys.executable, str(Path(__file__).parent / "peer"), "--device", arguments.device.replace("metal", "mps")]


class Side:
    """A process that holds one model, and does its work once for each line that it is sent."""

    def __init__(self, command: list[str], folder: str, work: str, precision: str) -> None:
        command = [*command, folder, work, "--precision", precision]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.outputs: list[float] = json.loads(self.answer())

    def answer(self) -> str:
        return self.process.stdout.readline() or sys.exit(f"`{' '.join(self.process.args)}` failed.")

    def seconds(self) -> float:
        time.sleep(SETTLING_SECONDS)
        print(file=self.process.stdin, flush=True)
        return float(self.answer())

    def close(self) -> float:
        """Return the process's peak memory in GB, loading included."""
        self.process.stdin.close()
        return os.wait4(self.process.pid, 0)[2].ru_maxrss * (1024 if sys.platform == "linux" else 1) / 1e9


@dataclass
class Measured:
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:8.1f} ms {self.gigabytes:5.2f} GB"


def agree(ours: list[float], peer: list[float], work: str, precision: str) -> bool:
    if not ours or len(ours) != len(peer):
        return False
    if work.startswith("encode"):
        return math.dist(ours, peer) <= FEATURE_ERRORS[precision] * math.hypot(*peer)
    # Whole numbers are tokens, and must be equal. With less precision, a near tie may rightly lead to other tokens.
    pairs = zip(ours, peer, strict=True)
    return precision != "full" or all(
        a == b if isinstance(b, int) else math.isclose(a, b, rel_tol=2e-3) for a, b in pairs
    )


def started(folder: str, work: str, precision: str) -> dict[str, Side]:
    """Start our side and each peer, and stop unless all compute the same."""
    engines = ["PyTorch", "ONNX Runtime"] if work.startswith("encode") and arguments.device == "cpu" else ["PyTorch"]
    commands = {"ours": OURS} | {engine: [*PEER, "--engine", engine] for engine in engines}
    sides = {name: Side(command, folder, work, precision) for name, command in commands.items()}
    ours = sides["ours"].outputs
    for engine in engines:
        if not agree(ours, peer := sides[engine].outputs, work, precision):
            sys.exit(f"We and {engine} compute different things in `{work}`.\nOurs: {ours}\nPeer: {peer}")
    return sides


def ratio(sides: dict[str, Side], title: str) -> float:
    """Time the sides in turn, and return the faster peer's time over ours."""
    rounds = [{name: side.seconds() for name, side in sides.items()} for _ in range(WARM_UP_RUNS + arguments.runs)]
    medians = {name: statistics.median(row[name] for row in rounds[WARM_UP_RUNS:]) for name in sides}
    measured = "  ".join(f"{name} {Measured(medians[name], side.close())}" for name, side in sides.items())
    ours = medians.pop("ours")
    lead = round(min(medians.values()) / ours, 2)
    print(f"{title:24}{lead:6.2f}  {measured}", flush=True)
    return lead


# As `--precision` asks, and then with `f32` on both sides. A CPU trains in `f32` at either precision.
asked, in_f32 = {}, {}
with tempfile.TemporaryDirectory() as scratch:
    for command in (PEER, OURS):
        subprocess.run([*command, scratch], check=True)
    print(
        f"{arguments.device}, {threads} threads. The ratio, then medians of {arguments.runs} runs and the host's peak memory."
    )
    for work in arguments.only:
        asked[work] = in_f32[work] = ratio(started(scratch, work, "full"), f"{work}, full")
        if arguments.precision == "reduced" and (arguments.device != "cpu" or not work.startswith(("train", "tune"))):
            # The peers' encoders have 8 bits at either size, and so must ours.
            precision = "lowest" if work.startswith("encode") else "reduced"
            asked[work] = ratio(started(scratch, work, precision), f"{work}, {precision}")

# Each key is the lowest ratio of the work whose name starts so.
KEYS = [
    ("decode", asked, "decode"),
    ("draft", asked, "draft"),
    ("compare", asked, "compare"),
    ("train_step", asked, "train"),
    ("encoder_step", asked, "tune"),
    ("encoder_f32", in_f32, "encode"),
    ("encoder_int8", asked if (arguments.device, arguments.precision) == ("cpu", "reduced") else {}, "encode"),
    ("decode_f32", in_f32, "decode"),
    ("draft_f32", in_f32, "draft"),
    ("compare_f32", in_f32, "compare"),
]
found = {key: [ratios[work] for work in ratios if work.startswith(start)] for key, ratios, start in KEYS}
if arguments.json:
    print(json.dumps({key: min(ratios) for key, ratios in found.items() if ratios}))
