"""Running one command to its end on chosen cores, and what that cost."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

CORES = sorted(os.sched_getaffinity(0))
# mirtv's 1 and 3 only say that something was not proved.
ANY_VERDICT = (0, 1, 3)
# Some inputs make llc grow without end. mirtv limits each llc that it starts, and these limit the others.
LLC_BYTES = 4 << 30
LLC_SECONDS = 300

Command = list[str | Path]
Record = dict[str, str]


@dataclass
class Run:
    seconds: float
    # Unlike the seconds on the clock, these do not grow with other work on the machine.
    processor_seconds: float
    # The peak of the largest process, be that the command or a child of it.
    megabytes: float
    output: str
    messages: str

    def records(self) -> list[Record]:
        return [json.loads(line) for line in self.output.splitlines()]


def run(command: Command, statuses: tuple[int, ...] = (0,), cores: int = 1, is_llc: bool = False) -> Run:
    # The child inherits these cores.
    os.sched_setaffinity(0, CORES[-cores:])
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        try:
            child = subprocess.Popen(command, stdout=out, stderr=errors)
        except OSError as error:
            sys.exit(f"error: cannot run {command[0]}: {error.strerror}")
        if is_llc:
            resource.prlimit(child.pid, resource.RLIMIT_AS, (LLC_BYTES, LLC_BYTES))
            resource.prlimit(child.pid, resource.RLIMIT_CPU, (LLC_SECONDS, LLC_SECONDS))
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        errors.seek(0)
        output, messages = out.read(), errors.read()
    if child.returncode not in statuses or (child.returncode == 2 and not output):
        sys.exit(f"{messages}error: exit status {child.returncode} from {' '.join(map(str, command))}")
    sys.stderr.writelines(line for line in messages.splitlines(keepends=True) if line.startswith("error"))
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output, messages)
