"""Tables in Markdown, which read as well in a terminal as in the manual, and the cells that count verdicts."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from timing import Record

DECIDED = ["proved", "miscompile"]
VERDICTS = [*DECIDED, "unknown", "unsupported", "vacuous", "failed"]
VERDICT_COLUMNS = ["Functions", *(verdict.capitalize() for verdict in VERDICTS), "Decided"]


@dataclass
class Table:
    columns: list[str]
    rows: list[list[str]] = field(default_factory=list)

    def add(self, *cells: str) -> None:
        self.rows.append(list(cells))

    def __str__(self) -> str:
        widths = [max(map(len, column)) for column in zip(self.columns, *self.rows, strict=True)]
        lines = [self.columns, ["-" * width for width in widths], *self.rows]
        padded = ([cell.ljust(width) for cell, width in zip(line, widths, strict=True)] for line in lines)
        return "\n".join(f"| {' | '.join(cells)} |" for cells in padded)


def verdict_cells(records: list[Record]) -> list[str]:
    """Those under `VERDICT_COLUMNS`."""
    counts = Counter(record["verdict"] for record in records)
    return [f"{len(records):,}", *(f"{counts[verdict]:,}" for verdict in VERDICTS), decided(records)]


def decided(records: list[Record]) -> str:
    """The share of all these functions that is proved or refuted."""
    return f"{sum(record['verdict'] in DECIDED for record in records) / max(len(records), 1):.1%}"


def reasons(records: list[Record], most: int | None = None) -> str:
    """Why functions are not decided, the commonest reason first, each with an example."""
    alike = defaultdict(list)
    for record in records:
        if record["verdict"] not in DECIDED:
            # Without registers, types and numbers, one cause reads the same in every function.
            particulars = r"[%$@][\w.:]+|\([^)]*\)|in function \S+|; \d+ inputs were tried"
            reason = " ".join(re.sub(particulars, "", record.get("reason", "")).split())
            alike[f"{record['verdict']}: {reason[:100]}"].append(record)
    commonest = sorted(alike, key=lambda reason: -len(alike[reason]))[:most]
    examples = {reason: f"{Path(alike[reason][0]['file']).name}:{alike[reason][0]['function']}" for reason in commonest}
    return "\n".join(f"{len(alike[reason]):5}  {reason}  [{example}]" for reason, example in examples.items())
