"""Scores `mirtv lit --first-run` against a table of a suite's functions, by target and class.

The suite's folder holds `functions.tsv`, with the columns `file`, `function` and `class`. The decided share is
that of proofs and miscompiles among the functions that are not vacuous.

With `--real-code` it scores `mirtv verify` on libraries instead: the decided share, time against llc's, and memory.
With `--mutants` too, it checks mutants of the lowered functions; other arguments then go to hunt/examples/mutants.rs.
"""

import argparse
import csv
import json
import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import real_code

VERDICTS = ["proved", "miscompile", "vacuous", "unknown", "unsupported", "failed", "missing"]
DECIDED = VERDICTS[:2]

Record = dict[str, str]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev score", description=__doc__, epilog="Other arguments go to mirtv.")
    parser.add_argument("--mirtv", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--suite", type=Path, default=Path("../shared/llvm-tests"))
    parser.add_argument("--llc", default="llc-22")
    parser.add_argument("--only", default="", metavar="FOLDER", help="one target's folder, such as AMDGPU")
    parser.add_argument("--results", type=Path, metavar="FILE", help="score this saved output of lit --json")
    parser.add_argument("--why", metavar="CLASS", help="also count the reasons why this class is not decided")
    parser.add_argument("--real-code", type=Path, metavar="DIR", help="score verify on DIR/TARGET/*.ll")
    parser.add_argument(
        "--save", type=Path, metavar="DIR", help="with --real-code, keep verify's JSON, or the failing mutants"
    )
    parser.add_argument("--stop-after", metavar="PASS", help="with --real-code; by default, as far as verify goes")
    parser.add_argument("--isel", choices=real_code.LEVELS, default="global", help="with --real-code, the selector")
    parser.add_argument("--mutants", action="store_true", help="with --real-code, look for wrong proofs of mutants")
    args, rest = parser.parse_known_args()
    if args.mutants and not args.real_code:
        parser.error("--mutants needs --real-code")
    if args.mutants and args.isel != "global":
        parser.error("--mutants takes only GlobalISel's output")
    if args.mutants:
        sys.exit(real_code.check_mutants(args, rest))
    if args.real_code:
        real_code.score(args, rest)
        return
    table = args.suite / "functions.tsv"
    if not table.is_file():
        sys.exit(f"error: there is no {table}; name the suite with --suite")
    if args.results:
        lines = args.results.read_text()
    else:
        command = [args.mirtv, "lit", args.suite / args.only, "--llc", args.llc, "--first-run", "--json", *rest]
        lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
    groups = group(table, args.only, [json.loads(line) for line in lines.splitlines()])
    print_table(groups)
    if args.why:
        print_reasons(groups, args.why)


def group(table: Path, only: str, records: list[Record]) -> dict[tuple[str, str], list[Record]]:
    """The table's functions by class and target. One that lit did not report is `missing`."""
    found = {}
    for record in reversed(records):
        parts = Path(record["file"]).parts
        for start in range(len(parts)):
            found["/".join(parts[start:]), record["function"]] = record
    groups = defaultdict(list)
    with table.open(newline="") as rows:
        for row in csv.DictReader(rows, delimiter="\t"):
            if row["file"].startswith(only):
                record = found.get((row["file"], row["function"]), {**row, "verdict": "missing"})
                target = row["file"].split("/")[0]
                groups[row["class"], target].append(record)
                if target != "AMDGPU":
                    groups[row["class"], "not AMDGPU"].append(record)
    return groups


def print_table(groups: dict[tuple[str, str], list[Record]]) -> None:
    print(f"{'class':9}{'target':11}" + "".join(f"{name:>12}" for name in ["functions", *VERDICTS, "decided"]))
    for (kind, target), records in sorted(groups.items()):
        counts = Counter(record["verdict"] for record in records)
        share = sum(counts[verdict] for verdict in DECIDED) / max(len(records) - counts["vacuous"], 1)
        cells = "".join(f"{count:12}" for count in [len(records), *(counts[verdict] for verdict in VERDICTS)])
        print(f"{kind:9}{target:11}{cells}{share:12.1%}")


def print_reasons(groups: dict[tuple[str, str], list[Record]], wanted: str) -> None:
    reasons = defaultdict(list)
    for (kind, target), records in groups.items():
        for record in records:
            if kind == wanted and target != "not AMDGPU" and record["verdict"] not in [*DECIDED, "vacuous"]:
                # Without registers and types, the same cause reads the same in every function.
                reason = re.sub(r"[%$][\w.:]+|\([^)]*\)|in function \S+", "", record.get("reason", ""))
                reasons[f"{record['verdict']}: {' '.join(reason.split())[:100]}"].append(record)
    for reason, records in sorted(reasons.items(), key=lambda item: -len(item[1])):
        print(f"{len(records):5}  {reason}  [{Path(records[0]['file']).name}:{records[0]['function']}]")


if __name__ == "__main__":
    main()
