"""Scores `mirtv lit --first-run` on a suite of tests, whose `functions.tsv` has the columns file, function and class."""

import csv
import sys
from collections import defaultdict
from pathlib import Path

import tables
import timing
from timing import Record


def check(mirtv: str, llc: str, folder: Path, options: list[str]) -> list[Record]:
    command: timing.Command = [mirtv, "lit", folder, f"--llc={llc}", "--first-run", "--json", *options]
    # A suite holds files that are invalid on purpose, which give the status 2.
    return timing.run(command, (*timing.ANY_VERDICT, 2), cores=len(timing.CORES)).records()


def listing(suite: Path) -> list[Record]:
    path = suite / "functions.tsv"
    if not path.is_file():
        sys.exit(f"error: there is no {path}; name the suite with --suite")
    with path.open(newline="") as rows:
        return list(csv.DictReader(rows, delimiter="\t"))


def classified(listed: list[Record], records: list[Record]) -> list[Record]:
    """The listed functions with their verdicts. One that lit did not report has `failed`."""
    found = {}
    for record in reversed(records):
        parts = Path(record["file"]).parts
        for start in range(len(parts)):
            found["/".join(parts[start:]), record["function"]] = record
    missing = {"verdict": "failed", "reason": "lit did not report it"}
    return [found.get((row["file"], row["function"]), missing) | row for row in listed]


def table(functions: list[Record]) -> tables.Table:
    groups = defaultdict(list)
    for function in functions:
        groups["Target", function["file"].split("/")[0]].append(function)
        groups["Class", function["class"]].append(function)
    result = tables.Table(["By", "Part", *tables.VERDICT_COLUMNS])
    for (by, part), records in sorted(groups.items()):
        result.add(by, part, *tables.verdict_cells(records))
    result.add("All", "", *tables.verdict_cells(functions))
    return result
