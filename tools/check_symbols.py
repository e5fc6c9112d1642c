"""Checks what object files import, and that they keep no state.

The simulation may have no mutable global, and may import only what gives the same result
everywhere: no I/O, no clock, and none of the C library's transcendental functions.

Loading may also use its parsers, Lua and a few named services of os/, but no file system.
"""
import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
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
LOADING_IMPORTS = re.compile(PURE_IMPORTS.pattern + r"""
    | memmem | strtof | is(alnum|alpha|cntrl|x?digit|graph|lower|punct|space|upper) | tolower
    | __ctype_\w+ | _?setjmp | (__)?longjmp(_chk)?
    | cJSON_\w+ | meshopt_\w+ | EVP_(Digest\w+|MD_CTX_\w+|sha256)
    # Lua, without the parts that open files.
    | (__real_)?lua_\w+ | luaL_(?!loadfile|openlibs)\w+
    | luaopen_(base|debug|math|string|table|utf8)
    | embedded_modules
    | cpu_timer_start | mutex_(un)?lock | process_run
""", re.VERBOSE)
# A signal handler can find its thread's budget in no other way, and worlds share clips and levels.
LOADING_GLOBALS = {("watchdog", "innermost"), ("watchdog", "has_timer"),
                   ("shared_clips", "all"), ("shared_clips", "lock"),
                   ("shared_trees", "all"), ("shared_trees", "lock")}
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


def faults(table: list[Symbol], below: list[Symbol], part: str, imports: re.Pattern[str],
           mutable: set[tuple[str, str]]) -> Iterator[str]:
    """The files of `table` may also use what those of `below` define."""
    defined = {symbol.name for symbol in table + below if symbol.section != UNDEFINED}
    for file, name, section in table:
        if name not in defined and not imports.fullmatch(name):
            yield f"{file}: imports {name}, which {part} may not use"
        if WRITABLE_SECTION.fullmatch(section) and (Path(file).stem, name) not in mutable:
            yield f"{file}: {name} is a mutable global"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("simulation", nargs="+")
    parser.add_argument("--loading", nargs="+", default=[])
    files = parser.parse_args()
    simulation = [symbol for file in files.simulation for symbol in symbols(file)]
    loading = [symbol for file in files.loading for symbol in symbols(file)]
    found = [*faults(simulation, [], "the simulation", PURE_IMPORTS, set()),
             *faults(loading, simulation, "loading", LOADING_IMPORTS, LOADING_GLOBALS)]
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
