"""Gives each SMT-LIB file of a folder to Bitwuzla, which prints `sat`, `unsat` or `unknown` for each.

Usage: solve_with_bitwuzla.py FOLDER SECONDS
"""

import sys
from pathlib import Path

import bitwuzla  # type: ignore


def main() -> None:
    folder, seconds = sys.argv[1:]
    for path in sorted(Path(folder).glob("*.smt2")):
        options = bitwuzla.Options()
        options.set(bitwuzla.Option.TIME_LIMIT_PER, round(float(seconds) * 1000))
        bitwuzla.Parser(bitwuzla.TermManager(), options).parse(str(path))


if __name__ == "__main__":
    main()
