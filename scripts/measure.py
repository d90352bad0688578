"""Measures every figure of the manual in one run, and with --write puts the tables into its pages.

A page marks the place of a table with `<!-- measured: NAME -->` and `<!-- end -->`. docs/performance.md has the method.
"""

import argparse
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import real_code
import suite
import tables
import timing
from bench import Bench
from tables import Table
from timing import ANY_VERDICT, Command, Record

PAGES = [Path("README.md"), Path("docs/performance.md")]
SELECTORS = {"dag": "SelectionDAG", "global": "GlobalISel"}
GPUS = ["gfx90a", "gfx1100"]
CAMPAIGNS = ["", "--ops moves --llc LLC", "--isel dag --triple x86_64 --llc LLC", "--isel global --llc LLC"]
CAMPAIGN_SECONDS = 20


class Measurement:
    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        self.args = args
        self.scratch = scratch
        # The functions behind each row of the README's table.
        self.headlines: dict[str, list[Record]] = defaultdict(list)

    def parts(self) -> Iterator[tuple[str, Table]]:
        bench = Bench(self.args.mirtv, self.args.llc, self.args.files, self.scratch)
        yield "machine", self.machine()
        yield "kernels", self.kernels()
        yield "scale", bench.scale()
        yield "division", bench.division()
        yield "campaigns", self.campaigns()
        yield "solvers", bench.compare(with_solvers=True)
        yield "findings", self.findings()
        yield "real-code", self.real_code()
        yield "suite", self.suite()
        yield "headlines", self.headline_table()

    def machine(self) -> Table:
        processor = found(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        llc = found(r"LLVM version (\S+)", timing.run([self.args.llc, "--version"]).output)
        z3 = found(r"Z3 (\S+)", timing.run([self.args.mirtv, "--version"]).output)
        commit = timing.run(["git", "describe", "--always", "--dirty"]).output.strip()
        return Table(["Commit", "Processor", "`llc`", "Z3"], [[commit, processor, llc, z3]])

    def real_code(self) -> Table:
        table = Table(["Selector", "Set", "Target", *real_code.COLUMNS])
        for isel, selector in SELECTORS.items():
            for number, libraries in enumerate(self.args.real_code, 1):
                for folder in real_code.folders(libraries, isel):
                    score = real_code.score(self.args.mirtv, self.args.llc, folder, isel, [])
                    self.save(f"{isel}-{number}-{folder.name}", score.run)
                    table.add(selector, str(number), folder.name, *score.cells())
                    if real_code.LEVELS[isel][folder.name] > 0:
                        code = "libclc on AMDGPU" if folder.name == "amdgpu" else "C libraries on CPUs"
                        self.headlines[f"{code}, through {selector}"] += score.functions
        return table

    def kernels(self) -> Table:
        table = Table(["Selector", "GPU", *tables.VERDICT_COLUMNS, "Seconds"])
        for isel, selector in SELECTORS.items():
            for gpu in GPUS:
                path = self.scratch / f"{gpu}.ll"
                options = ["--target=amdgcn-amd-amdhsa", f"-mcpu={gpu}", "-nogpulib", "-O2", "-S", "-emit-llvm"]
                timing.run([self.args.clang, *options, self.args.kernels, "-o", path])
                run = self.check("verify", path, f"--isel={isel}")
                table.add(selector, gpu, *tables.verdict_cells(run.records()), f"{run.seconds:.1f}")
        return table

    def suite(self) -> Table:
        records = suite.check(self.args.mirtv, self.args.llc, self.args.suite, [])
        functions = suite.classified(suite.listing(self.args.suite), records)
        self.headlines["LLVM's GlobalISel tests in MIR"] = functions
        return suite.table(functions)

    def findings(self) -> Table:
        run = self.check("lit", Path("docs/findings"))
        self.save("findings", run)
        records = run.records()
        refuted = {record["file"] for record in records if record["verdict"] == "miscompile"}
        files = {record["file"] for record in records}
        return Table(["Reproducers", "With a miscompile"], [[str(len(files)), str(len(refuted))]])

    def campaigns(self) -> Table:
        table = Table(["`mirtv fuzz` with", "Programs a second", "Verdicts"])
        for number, options in enumerate(CAMPAIGNS):
            words = [self.args.llc if word == "LLC" else word for word in options.split()]
            command: Command = [self.args.mirtv, "fuzz", *words, "--jobs=1", f"--time={CAMPAIGN_SECONDS}"]
            messages = timing.run([*command, "--out", self.scratch / f"campaign-{number}"], ANY_VERDICT).messages
            label = f"`{options}`" if options else "The built-in passes"
            table.add(label, found(r"(\d+) a second", messages), found(r"programs: (.*);", messages))
        return table

    def headline_table(self) -> Table:
        table = Table(["Input", "Functions", "Proved or refuted"])
        for label, functions in sorted(self.headlines.items(), key=lambda item: item[0].lower()):
            table.add(label, f"{len(functions):,}", tables.decided(functions))
        return table

    def check(self, command: str, path: Path, *options: str) -> timing.Run:
        shared = [f"--llc={self.args.llc}", "--json", "--jobs=1"]
        return timing.run([self.args.mirtv, command, path, *shared, *options], ANY_VERDICT)

    def save(self, name: str, run: timing.Run) -> None:
        if self.args.save:
            self.args.save.mkdir(parents=True, exist_ok=True)
            (self.args.save / f"{name}.jsonl").write_text(run.output)


def found(pattern: str, text: str) -> str:
    match = re.search(pattern, text)
    if not match:
        sys.exit(f"error: nothing matches {pattern} in:\n{text}")
    return match[1]


def write(measured: dict[str, Table]) -> None:
    place = re.compile(r"(<!-- measured: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
    for page in PAGES:
        page.write_text(place.sub(lambda match: f"{match[1]}\n{measured[match[2]]}\n\n{match[3]}", page.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev measure", description=__doc__)
    parser.add_argument("--mirtv", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--real-code", type=Path, nargs="+", required=True, metavar="DIR", help="of TARGET/*.ll")
    parser.add_argument("--suite", type=Path, default=Path("../shared/llvm-tests"), help="as for ./dev score")
    parser.add_argument("--files", type=Path, default=Path("../shared/bench"), help="as for ./dev bench")
    parser.add_argument("--kernels", type=Path, default=Path("../shared/programs/kernels.cl"), help="in OpenCL")
    parser.add_argument("--llc", default="llc-22")
    parser.add_argument("--clang", default="clang-22")
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep the verdicts on real code and on the findings")
    parser.add_argument("--write", action="store_true", help="put the tables into the manual")
    args = parser.parse_args()
    for path in [*args.real_code, args.suite, args.files, args.kernels]:
        if not path.exists():
            parser.error(f"there is no {path}")
    measured = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, table in Measurement(args, Path(scratch)).parts():
            print(f"{name}\n\n{table}\n", flush=True)
            measured[name] = table
    if args.write:
        write(measured)


if __name__ == "__main__":
    main()
