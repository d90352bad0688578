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
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import divisions
import timing
from tables import Table
from timing import ANY_VERDICT, Command, Run

PARTS = ["compare", "solvers", "scale", "division"]
STAGES = {"legalized": "legalizer", "selected": "legalizer,regbankselect,instruction-select"}
TARGET = ["-mtriple=amdgcn-mesa-mesa3d", "-mcpu=gfx900"]
# What generated programs are made of: the opcodes of the reference files.
OPS = "moves,extend,logic"
USUAL_SIZE = 8


@dataclass
class Bench:
    mirtv: str
    llc: str
    files: Path
    scratch: Path
    sample_size: int | None = None
    repeat: int = 5
    timeout: str = "10"

    def compare(self, with_solvers: bool) -> Table:
        table = new_table("After", "Program", "Times `mirtv`'s")
        before, afters = self.inputs()
        for stage, after in afters.items():
            runs = self.quick_runs(before, after, STAGES[stage])
            if with_solvers:
                queries = self.scratch / f"queries-{stage}"
                direct: Command = [*self.check(before, after), "--engine", "direct", "--dump-smt", queries]
                runs["`--engine direct`, with Z3"] = timing.run(direct, ANY_VERDICT)
                solver = Path(__file__).with_name("solve_with_bitwuzla.py")
                runs["Bitwuzla on those queries"] = timing.run([sys.executable, solver, queries, self.timeout])
            for label, run in runs.items():
                table.add(STAGES[stage].split(",")[-1], label, *cells(run, runs["`mirtv check`"]))
        return table

    def quick_runs(self, before: Path, after: Path, passes: str) -> dict[str, Run]:
        """The median of each. They take turns, since a machine's speed drifts."""
        starts = {"`mirtv check`": partial(timing.run, self.check(before, after), ANY_VERDICT)}
        if shutil.which(self.llc):
            options = [*TARGET, f"-run-pass={passes}", "-global-isel-abort=0", "-o", os.devnull]
            starts["`llc`, lowering only"] = partial(timing.run, [self.llc, *options, before], is_llc=True)
        rounds = [{label: start() for label, start in starts.items()} for _ in range(self.repeat)]
        in_order = {label: sorted((runs[label] for runs in rounds), key=lambda run: run.seconds) for label in starts}
        return {label: runs[len(runs) // 2] for label, runs in in_order.items()}

    def scale(self) -> Table:
        """New programs, since copies would be answered from the cache; not llc, which gives up on most long ones."""
        table = new_table("Input", "Size", "Times the first")
        count, first = self.sample_size or 500, None
        for label, functions, size in [
            ("Usual", count, USUAL_SIZE),
            ("Ten times the functions", count * 10, USUAL_SIZE),
            ("Ten times the length", count, USUAL_SIZE * 10),
        ]:
            before = self.generate(functions, size)
            run = timing.run(self.check(before, self.lower(before, "selected")), ANY_VERDICT)
            first = first or run
            table.add(label, f"{before.stat().st_size // 1000:,} kB", *cells(run, first))
        return table

    def division(self) -> Table:
        table, first = new_table("Target", "After", "Times the first"), None
        for machine in divisions.MACHINES:
            path = self.scratch / f"divisions-{machine.triple}.mir"
            path.write_text(divisions.functions(machine))
            target = [f"--triple={machine.triple}", f"--cpu={machine.cpu}", f"--passes={machine.passes}"]
            options = [f"--llc={self.llc}", "--json", "--jobs=1", "--timeout=0.1"]
            run = timing.run([self.mirtv, "lit", path, *target, *options], ANY_VERDICT)
            first = first or run
            table.add(machine.triple, machine.passes.split(",")[-1], *cells(run, first))
        return table

    def inputs(self) -> tuple[Path, dict[str, Path]]:
        """The reference files or their first functions; without those, generated ones."""
        before = self.files / "before.mir"
        if not before.is_file():
            print(f"there is no {before}, so functions are generated, and lowered by the built-in passes")
            before = self.generate(self.sample_size or 500, USUAL_SIZE)
            return before, {stage: self.lower(before, stage) for stage in STAGES}
        afters = {stage: self.sample(self.files / f"{stage}.mir") for stage in STAGES}
        return self.sample(before), afters

    def sample(self, path: Path) -> Path:
        if not self.sample_size:
            return path
        left, short = self.sample_size, self.scratch / path.name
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
            subprocess.run([self.mirtv, "generate", *options], stdout=out, check=True)
        return path

    def lower(self, before: Path, stage: str) -> Path:
        after = before.with_suffix(f".{stage}.mir")
        with after.open("w") as out:
            subprocess.run([self.mirtv, "lower", before, "--passes", STAGES[stage]], stdout=out, check=True)
        return after

    def check(self, before: Path, after: Path) -> Command:
        return [self.mirtv, "check", before, after, "--json", "--jobs=1", f"--timeout={self.timeout}"]


def new_table(first: str, second: str, ratio: str) -> Table:
    return Table([first, second, "Seconds", ratio, "Memory", "Verdicts"])


def cells(run: Run, base: Run) -> list[str]:
    """A solver prints one answer a line, and mirtv one object."""
    words = (json.loads(line)["verdict"] if line.startswith("{") else line for line in run.output.splitlines())
    verdicts = ", ".join(f"{count:,} {word}" for word, count in Counter(words).most_common())
    return [f"{run.seconds:.2f}", f"{run.seconds / base.seconds:.1f}", f"{run.megabytes:.0f} MB", verdicts]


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
        bench = Bench(args.mirtv, args.llc, args.files, Path(scratch), args.sample, args.repeat, args.timeout)
        if {"compare", "solvers"} & set(args.parts):
            print(bench.compare("solvers" in args.parts), end="\n\n", flush=True)
        if "scale" in args.parts:
            print(bench.scale(), end="\n\n", flush=True)
        if "division" in args.parts and shutil.which(args.llc):
            print(bench.division())
        elif "division" in args.parts:
            print(f"there is no {args.llc}, so no divisions are measured")


if __name__ == "__main__":
    main()
