"""Times mirtv against plain solver queries and against llc, then measures how it scales, and on divisions.

Each figure is a whole process on one core with an empty cache. The quick ones are the median of several runs.
Only ratios within one run of this script mean anything.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import divisions

PARTS = ["compare", "solvers", "scale", "division"]
STAGES = {"legalized": "legalizer", "selected": "legalizer,regbankselect,instruction-select"}
TARGET = ["-mtriple=amdgcn-mesa-mesa3d", "-mcpu=gfx900"]
# What generated programs are made of: the opcodes of the reference files.
OPS = "moves,extend,logic"
USUAL_SIZE = 8
CORES = sorted(os.sched_getaffinity(0))

Command = list[str | Path]


@dataclass
class Measure:
    seconds: float
    megabytes: float
    output: str

    def verdicts(self) -> str:
        words = (json.loads(line)["verdict"] if line.startswith("{") else line for line in self.output.splitlines())
        return ", ".join(f"{count} {word}" for word, count in Counter(words).most_common())


class Bench:
    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        self.args = args
        self.scratch = scratch

    def compare(self, before: Path, after: Path, passes: str) -> None:
        heading(f"{before.name} against {after.name}", "mirtv's")
        quick = {"mirtv check": (self.check(before, after), 1)}
        if shutil.which(self.args.llc):
            quick["llc, lowering only"] = (self.llc(before, passes, Path(os.devnull)), 1)
        if len(CORES) > 1:
            quick["mirtv check, two cores"] = (self.check(before, after, jobs=2), 2)
        # In turns, since a machine's speed drifts.
        rounds = [[measure(command, cores) for command, cores in quick.values()] for _ in range(self.args.repeat)]
        medians = [sorted(runs, key=lambda run: run.seconds)[len(runs) // 2] for runs in zip(*rounds, strict=True)]
        ours = medians[0]
        for label, result in zip(quick, medians, strict=True):
            row(label, result, ours)
        if "solvers" in self.args.parts:
            queries = self.scratch / f"queries-{after.stem}"
            direct = [*self.check(before, after), "--engine", "direct", "--dump-smt", queries]
            row("--engine direct (Z3)", measure(direct), ours)
            solver = Path(__file__).with_name("solve_with_bitwuzla.py")
            row("Bitwuzla, same queries", measure([sys.executable, solver, queries, self.args.timeout]), ours)

    def scale(self) -> None:
        """New programs, since copies would be answered from the cache; not llc, which gives up on most long ones."""
        heading("generated programs against the built-in pipeline's selected code", "first row's")
        count, base = self.args.sample or 500, None
        for label, functions, size in [
            ("usual", count, USUAL_SIZE),
            ("10 times the functions", count * 10, USUAL_SIZE),
            ("10 times the length", count, USUAL_SIZE * 10),
        ]:
            before = self.generate(functions, size)
            result = measure(self.check(before, self.lower(before, "selected")))
            base = base or result
            row(label, result, base, f"{before.stat().st_size // 1000} kB of input")

    def division(self) -> None:
        heading("divisions by constants, lowered by llc and checked with 0.1 s each", "first row's")
        base = None
        for machine in divisions.MACHINES:
            path = self.scratch / f"divisions-{machine.triple}.mir"
            path.write_text(divisions.functions(machine))
            target = [f"--triple={machine.triple}", f"--cpu={machine.cpu}", f"--passes={machine.passes}"]
            options = [f"--llc={self.args.llc}", "--json", "--jobs=1", "--timeout=0.1"]
            result = measure([self.args.mirtv, "lit", path, *target, *options])
            base = base or result
            row(machine.triple, result, base)

    def inputs(self) -> tuple[Path, dict[str, Path]]:
        """The reference files or their first functions; without those, generated ones."""
        before = self.args.files / "before.mir"
        if not before.is_file():
            print(f"there is no {before}, so functions are generated, and lowered by the built-in passes")
            before = self.generate(self.args.sample or 500, USUAL_SIZE)
            return before, {stage: self.lower(before, stage) for stage in STAGES}
        afters = {stage: self.sample(self.args.files / f"{stage}.mir") for stage in STAGES}
        return self.sample(before), afters

    def sample(self, path: Path) -> Path:
        if not self.args.sample:
            return path
        left, short = self.args.sample, self.scratch / path.name
        with path.open() as lines, short.open("w") as out:
            for line in lines:
                left -= line.rstrip() == "---"
                if left < 0:
                    break
                out.write(line)
        return short

    def generate(self, count: int, size: int) -> Path:
        path = self.scratch / f"generated-{count}-{size}.mir"
        options = ["--seed=1", f"--count={count}", f"--size={size}", f"--ops={OPS}", "--types=common"]
        with path.open("w") as out:
            subprocess.run([self.args.mirtv, "generate", *options], stdout=out, check=True)
        return path

    def lower(self, before: Path, stage: str) -> Path:
        after = before.with_suffix(f".{stage}.mir")
        with after.open("w") as out:
            subprocess.run([self.args.mirtv, "lower", before, "--passes", STAGES[stage]], stdout=out, check=True)
        return after

    def check(self, before: Path, after: Path, jobs: int = 1) -> Command:
        return [self.args.mirtv, "check", before, after, "--json", f"--jobs={jobs}", f"--timeout={self.args.timeout}"]

    def llc(self, before: Path, passes: str, out: Path) -> Command:
        return [self.args.llc, *TARGET, f"-run-pass={passes}", "-global-isel-abort=0", before, "-o", out]


def measure(command: Command, cores: int = 1) -> Measure:
    # The child inherits these cores.
    os.sched_setaffinity(0, CORES[:cores])
    with tempfile.TemporaryFile("w+") as out:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=out)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        # mirtv's 1 and 3 only say that something was not proved, which the table shows.
        if child.returncode not in ((0, 1, 3) if {"check", "lit"} & set(command) else (0,)):
            sys.exit(f"error: exit status {child.returncode} from {' '.join(map(str, command))}")
        out.seek(0)
        return Measure(seconds, usage.ru_maxrss / 1024, out.read())


def heading(title: str, base: str) -> None:
    print(f"\n{title}\n{'':26}{'seconds':>9}{'x ' + base:>15}{'MB':>7}")


def row(label: str, result: Measure, base: Measure, remark: str = "") -> None:
    remarks = "; ".join(filter(None, [result.verdicts(), remark]))
    ratio = result.seconds / base.seconds
    print(f"  {label:24}{result.seconds:9.2f}{ratio:15.2f}{result.megabytes:7.0f}  {remarks}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--mirtv", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--files", type=Path, default=Path("../shared/bench"), help="before, legalized, selected.mir")
    parser.add_argument("--llc", default="llc-22")
    parser.add_argument("--sample", type=int, metavar="N", help="take only N functions")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="solvers adds slow rows to compare")
    parser.add_argument("--repeat", type=int, default=5, metavar="N", help="runs of each quick command")
    parser.add_argument("--timeout", default="10", metavar="SECONDS", help="for each function")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args, Path(scratch))
        if {"compare", "solvers"} & set(args.parts):
            before, afters = bench.inputs()
            for stage, after in afters.items():
                bench.compare(before, after, STAGES[stage])
        if "scale" in args.parts:
            bench.scale()
        if "division" in args.parts and shutil.which(args.llc):
            bench.division()
        elif "division" in args.parts:
            print(f"\nthere is no {args.llc}, so no divisions are measured")


if __name__ == "__main__":
    main()
