"""Scores `mirtv verify` on real libraries, which a folder holds as `TARGET/*.ll`.

Times are those of whole processes on one core. llc's is that of compiling the same files to assembly, before and after
mirtv's run, since a machine's speed drifts.
"""

import graphlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

import tables
import timing
from timing import Record

# For each selector, the folders of its targets, and llc's level for each. GlobalISel does not end on some code for X86.
LEVELS = {
    "dag": {"aarch64": 2, "riscv64": 2, "x86_64": 2, "amdgpu": 2},
    "global": {"aarch64-O0": 0, "aarch64": 2, "riscv64": 2, "amdgpu": 2},
}
SELECTOR_OPTIONS = {"global": ["-global-isel", "-global-isel-abort=0"], "dag": ["-global-isel=0"]}
COLUMNS = [*tables.VERDICT_COLUMNS, "With loops", "Time", "Memory"]


@dataclass
class Score:
    run: timing.Run
    llc_processor_seconds: float
    functions: list[Record]
    with_loops: list[Record]

    def cells(self) -> list[str]:
        """Those under `COLUMNS`."""
        return [
            *tables.verdict_cells(self.functions),
            f"{tables.decided(self.with_loops)} of {len(self.with_loops)}",
            f"{self.run.processor_seconds / self.llc_processor_seconds:.0f} × `llc`",
            f"{self.run.megabytes:.0f} MB",
        ]


def folders(libraries: Path, isel: str) -> list[Path]:
    """Those that hold code for this selector."""
    return [libraries / name for name in LEVELS[isel] if any((libraries / name).glob("*.ll"))]


def score(mirtv: str, llc: str, folder: Path, isel: str, options: list[str]) -> Score:
    files, level = sorted(folder.glob("*.ll")), LEVELS[isel][folder.name]

    def compile_all() -> float:
        command = [llc, *SELECTOR_OPTIONS[isel], f"-O{level}", "-o", os.devnull]
        return sum(timing.run([*command, file], is_llc=True).processor_seconds for file in files)

    options = [f"--llc={llc}", f"--isel={isel}", f"--opt={level}", "--jobs=1", "--json", *options]
    if not any(option.startswith("--timeout") for option in options):
        options.append("--timeout=2")
    before = compile_all()
    # The status 2 is an error in some file, which is shown.
    run = timing.run([mirtv, "verify", *files, *options], (*timing.ANY_VERDICT, 2))
    llc_seconds = (before + compile_all()) / 2

    loops = {(str(file), name): has_loop(body) for file in files for name, body in functions(file.read_text())}
    records = run.records()
    # A file that ended in an error has no records, and must not raise the share.
    reported = {record["file"] for record in records}
    records += [{"file": file, "function": name, "verdict": "failed"} for file, name in loops if file not in reported]
    with_loops = [record for record in records if loops.get((record["file"], record["function"]))]
    return Score(run, llc_seconds, records, with_loops)


def functions(module: str) -> list[tuple[str, str]]:
    """The name and the body of each function that llc makes code for."""
    definition = r'^define (?!available_externally)[^@\n]*@"?([^("]+)"?\([^\n]*\n(.*?)^}'
    found = re.finditer(definition, module, re.MULTILINE | re.DOTALL)
    return [(match[1], match[2]) for match in found]


def has_loop(body: str) -> bool:
    """Whether the blocks of a function in IR form a cycle."""
    _, *pieces = re.split(r'^("[^"]*"|[\w.$-]+):', body, flags=re.MULTILINE)
    successors = {
        label: re.findall(r'label %("[^"]*"|[\w.$-]+)', block)
        for label, block in zip(pieces[::2], pieces[1::2], strict=True)
    }
    try:
        graphlib.TopologicalSorter(successors).prepare()
    except graphlib.CycleError:
        return True
    return False
