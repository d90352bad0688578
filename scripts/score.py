"""Counts the verdicts of `mirtv lit --first-run` on a classified suite, or of `mirtv verify` on real libraries.

With `--mutants` it checks mutants of the libraries' lowered functions; other arguments then go to
hunt/examples/mutants.rs.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import real_code
import suite
import tables
import timing

REASONS_SHOWN = 8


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
    if args.stop_after:
        rest.append(f"--stop-after={args.stop_after}")
    if args.mutants:
        sys.exit(check_mutants(args, rest))
    elif args.real_code:
        score_real_code(args, rest)
    else:
        score_suite(args, rest)


def score_suite(args: argparse.Namespace, rest: list[str]) -> None:
    listed = [row for row in suite.listing(args.suite) if row["file"].startswith(args.only)]
    if args.results:
        records = [json.loads(line) for line in args.results.read_text().splitlines()]
    else:
        records = suite.check(args.mirtv, args.llc, args.suite / args.only, rest)
    functions = suite.classified(listed, records)
    print(suite.table(functions))
    if args.why:
        print(tables.reasons([function for function in functions if function["class"] == args.why]))


def score_real_code(args: argparse.Namespace, rest: list[str]) -> None:
    table = tables.Table(["Target", *real_code.COLUMNS])
    for folder in folders(args):
        score = real_code.score(args.mirtv, args.llc, folder, args.isel, rest)
        if args.save:
            args.save.mkdir(parents=True, exist_ok=True)
            (args.save / f"{folder.name}.jsonl").write_text(score.run.output)
        print(f"{folder.name}\n{tables.reasons(score.functions, REASONS_SHOWN)}", flush=True)
        table.add(folder.name, *score.cells())
    print(table)


def check_mutants(args: argparse.Namespace, rest: list[str]) -> int:
    """Gives the exit status, which is 1 after a wrong proof. Cargo puts the program beside mirtv."""
    command: timing.Command = [Path(args.mirtv).parent / "examples/mutants", f"--llc={args.llc}", *rest]
    if args.save:
        command.append(f"--out={args.save}")
    for folder in folders(args):
        command += [f"--opt={real_code.LEVELS[args.isel][folder.name]}", *sorted(folder.glob("*.ll"))]
    return subprocess.run(command, check=False).returncode


def folders(args: argparse.Namespace) -> list[Path]:
    found = [folder for folder in real_code.folders(args.real_code, args.isel) if args.only in ("", folder.name)]
    if not found:
        sys.exit(f"error: {args.real_code} has no .ll file in {args.only or ' or '.join(real_code.LEVELS[args.isel])}")
    return found


if __name__ == "__main__":
    main()
