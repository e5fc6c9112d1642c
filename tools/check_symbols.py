"""Checks that the simulation's object files, given as arguments, are pure.

They may have no mutable global, and may import only what gives the same result everywhere: no I/O,
no clock, and none of the C library's transcendental functions.
"""
import re
import subprocess
import sys
from collections.abc import Iterator
from typing import NamedTuple

PURE_IMPORTS = re.compile(r"""
    (__)?(mem(chr|cmp|cpy|move|set)|bcmp|v?snprintf|strn?cpy)(_chk)?
    | str(n?cmp|n?len|r?chr|c?spn|str|casestr|n?casecmp|n?dup) | (__isoc23_)?strto(d|l|ll|ul|ull)
    | aligned_alloc | malloc | calloc | realloc | free | abort | qsort | bsearch | l?l?abs
    # Exact, or correctly rounded.
    | (sqrt|floor|ceil|trunc|l?l?round|l?l?rint|nearbyint|fabs|fmin|fmax|fmod|remainder|frexp|ldexp
       |modf|copysign|nextafter)f?
    # The compiler's own.
    | __(float|fix)\w+ | __cpu_(model|features2|indicator_init) | __stack_chk_\w+ | __assert_fail
    | _GLOBAL_OFFSET_TABLE_
""", re.VERBOSE)
WRITABLE_SECTION = re.compile(r"\.t?bss.*|\.t?data(?!\.rel\.ro).*|\*COM\*")
UNDEFINED = "*UND*"


class Symbol(NamedTuple):
    file: str
    name: str
    section: str


def symbols(file: str) -> Iterator[Symbol]:
    table = subprocess.run(["nm", "--format=sysv", file], check=True, stdout=subprocess.PIPE,
                           text=True).stdout
    for line in table.splitlines():
        if "|" in line:
            columns = line.split("|")
            yield Symbol(file, columns[0].strip(), columns[-1].strip())


def faults(table: list[Symbol]) -> Iterator[str]:
    defined = {symbol.name for symbol in table if symbol.section != UNDEFINED}
    for file, name, section in table:
        if name not in defined and not PURE_IMPORTS.fullmatch(name):
            yield f"{file}: imports {name}, which the simulation may not use"
        if WRITABLE_SECTION.fullmatch(section):
            yield f"{file}: {name} is a mutable global"


def main(files: list[str]) -> int:
    found = list(faults([symbol for file in files for symbol in symbols(file)]))
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
