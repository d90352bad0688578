"""Divisions and remainders by constants, as generic MIR for each target."""

import random
from dataclasses import dataclass
from itertools import product

OPCODES = ["G_UDIV", "G_UREM", "G_SDIV", "G_SREM"]
WIDTHS = [8, 13, 16, 24, 32, 48, 64]


@dataclass(frozen=True)
class Machine:
    triple: str
    cpu: str
    passes: str
    register: str  # It has 64 bits.
    end: str


SELECTION = "legalizer,regbankselect,instruction-select"
MACHINES = [
    Machine("aarch64", "generic", "aarch64-prelegalizer-combiner,legalizer", "$x0", "RET_ReallyLR"),
    Machine("amdgcn", "gfx900", "amdgpu-prelegalizer-combiner,legalizer", "$vgpr0_vgpr1", "S_ENDPGM 0,"),
    Machine("riscv64", "sifive-u74", f"riscv-prelegalizer-combiner,{SELECTION}", "$x10", "PseudoRET"),
    Machine("x86_64", "x86-64", "legalizer", "$rdi", "RET 0,"),
]


def divisors(width: int) -> list[int]:
    """Small ones, those beside the ends of the range, and a random one of each eighth of the width."""
    rng, half = random.Random(width), 1 << width - 1
    drawn = [rng.getrandbits(width * eighth // 8) | 1 for eighth in range(1, 9)]
    edges = [half - 1, half, half + 1, -1, -2, -3, -7, -10]
    return sorted({divisor % (2 * half) for divisor in [3, 5, 6, 7, 10, 14, 19, 100, *edges, *drawn]})


def function(machine: Machine, opcode: str, width: int, divisor: int) -> str:
    narrow, widen = ("G_TRUNC", "G_ANYEXT") if width < 64 else ("COPY", "COPY")
    return f"""---
name: {opcode}_{width}_by_{divisor}
tracksRegLiveness: true
body: |
  bb.0:
    liveins: {machine.register}
    %in:_(s64) = COPY {machine.register}
    %x:_(s{width}) = {narrow} %in
    %d:_(s{width}) = G_CONSTANT i{width} {divisor}
    %q:_(s{width}) = {opcode} %x, %d
    %out:_(s64) = {widen} %q
    {machine.register} = COPY %out
    {machine.end} implicit {machine.register}
...
"""


def functions(machine: Machine) -> str:
    cases = product(OPCODES, WIDTHS)
    return "".join(function(machine, opcode, width, divisor) for opcode, width in cases for divisor in divisors(width))
