"""Scores `mirtv verify` on real libraries, which a folder holds as `TARGET/*.ll`.

Shares are of the functions that the selector compiles. Times are those of whole processes on one core, and llc's is that
of compiling the same files to assembly, before and after mirtv's run, since a machine's speed drifts.
"""

import argparse
import graphlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

# For each selector, the folders of its targets, and llc's level for each.
LEVELS = {
    "global": {"aarch64-O0": 0, "aarch64": 2, "riscv64": 2},
    "dag": {"aarch64": 2, "riscv64": 2, "x86_64": 2, "amdgpu": 2},
}
SELECTOR_OPTIONS = {"global": ["-global-isel", "-global-isel-abort=0"], "dag": ["-global-isel=0"]}
DECIDED = ["proved", "miscompile"]
REASONS_SHOWN = 8

Record = dict[str, str]
Command = list[str | Path]


@dataclass
class Cost:
    seconds: float
    # Unlike the seconds on the clock, these do not grow with other work on the machine.
    processor_seconds: float
    megabytes: float


def score(args: argparse.Namespace, rest: list[str]) -> None:
    for folder, level in targets(args):
        files = sorted(folder.glob("*.ll"))
        compile_all: list[Command] = [
            [args.llc, *SELECTOR_OPTIONS[args.isel], f"-O{level}", file, "-o", os.devnull] for file in files
        ]
        options = [f"--llc={args.llc}", f"--isel={args.isel}", f"--opt={level}", *last_pass(args), "--jobs=1", "--json"]
        if not any(arg.startswith("--timeout") for arg in rest):
            options.append("--timeout=2")
        before = [run(command, (0,))[0] for command in compile_all]
        # The statuses 1 and 3 only say that something was not proved. 2 is an error in some file, which is shown.
        ours, output = run([args.mirtv, "verify", *files, *options, *rest], (0, 1, 2, 3))
        after = [run(command, (0,))[0] for command in compile_all]
        if args.save:
            args.save.mkdir(parents=True, exist_ok=True)
            (args.save / f"{folder.name}.jsonl").write_text(output)
        print(folder.name)
        print_verdicts([json.loads(line) for line in output.splitlines()], files)
        print_cost(ours, [before, after])


def check_mutants(args: argparse.Namespace, rest: list[str]) -> int:
    """Gives the exit status, which is 1 after a wrong proof. Cargo puts the program beside mirtv."""
    command: Command = [Path(args.mirtv).parent / "examples/mutants", f"--llc={args.llc}", *last_pass(args)]
    command += [f"--out={args.save}", *rest] if args.save else rest
    for folder, level in targets(args):
        command += [f"--opt={level}", *sorted(folder.glob("*.ll"))]
    return subprocess.run(command, check=False).returncode


def last_pass(args: argparse.Namespace) -> list[str]:
    return [f"--stop-after={args.stop_after}"] if args.stop_after else []


def targets(args: argparse.Namespace) -> list[tuple[Path, int]]:
    levels = LEVELS[args.isel]
    found = [(args.real_code / name, level) for name, level in levels.items() if args.only in ("", name)]
    if not found:
        sys.exit(f"error: with --real-code, --only takes one of {', '.join(levels)}")
    for folder, _ in found:
        if not any(folder.glob("*.ll")):
            sys.exit(f"error: there is no .ll file in {folder}")
    return found


def run(command: Command, statuses: tuple[int, ...]) -> tuple[Cost, str]:
    """The memory is the peak of the largest process, be that the command or a child of it."""
    allowed = os.sched_getaffinity(0)
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        os.sched_setaffinity(0, {max(allowed)})
        start = time.perf_counter()
        try:
            child = subprocess.Popen(command, stdout=out, stderr=errors)
        except OSError as error:
            sys.exit(f"error: cannot run {command[0]}: {error.strerror}")
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        os.sched_setaffinity(0, allowed)
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        errors.seek(0)
        output = out.read()
        if child.returncode not in statuses or (child.returncode != 0 and not output):
            sys.exit(f"{errors.read()}error: exit status {child.returncode} from {' '.join(map(str, command))}")
        sys.stderr.writelines(line for line in errors if line.startswith("error"))
        return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024), output


def print_verdicts(records: list[Record], files: list[Path]) -> None:
    loops = {(str(file), name): has_loop(body) for file in files for name, body in functions(file.read_text())}
    # A file that ended in an error has no records, and must not raise the share.
    reported = {record["file"] for record in records}
    records += [{"file": file, "function": name, "verdict": "missing"} for file, name in loops if file not in reported]
    compiled = [record for record in records if record["verdict"] != "failed"]
    with_loops = [record for record in compiled if loops.get((record["file"], record["function"]))]
    counts = Counter(record["verdict"] for record in records)
    row("decided", share(compiled))
    row("with loops", share(with_loops))
    row("verdicts", ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    reasons = defaultdict(list)
    for record in compiled:
        if record["verdict"] not in DECIDED:
            # Without numbers and registers, the same cause reads the same in every function.
            reason = re.sub(r"[%$@][\w.:]+|; \d+ inputs were tried", "", record.get("reason", ""))
            reasons[f"{record['verdict']}: {' '.join(reason.split())[:100]}"].append(record)
    for reason, alike in sorted(reasons.items(), key=lambda item: -len(item[1]))[:REASONS_SHOWN]:
        row("", f"{len(alike):4}  {reason}  [{Path(alike[0]['file']).name}:{alike[0]['function']}]")


def print_cost(ours: Cost, rounds: list[list[Cost]]) -> None:
    seconds = statistics.mean(sum(cost.seconds for cost in costs) for costs in rounds)
    processor = statistics.mean(sum(cost.processor_seconds for cost in costs) for costs in rounds)
    row("time", f"{ours.seconds:.1f} s, {ours.seconds / seconds:.1f} times llc's {seconds:.2f} s")
    row("processor", f"{ours.processor_seconds:.1f} s, {ours.processor_seconds / processor:.1f} times llc's")
    row("memory", f"{ours.megabytes:.0f} MB")


def share(records: list[Record]) -> str:
    decided = sum(record["verdict"] in DECIDED for record in records)
    return f"{decided / max(len(records), 1):.1%} ({decided} of {len(records)})"


def row(label: str, text: str) -> None:
    print(f"  {label:12}{text}", flush=True)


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
