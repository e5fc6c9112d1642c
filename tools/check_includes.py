"""Checks that includes in src/ point only to earlier folders, and to each one's own libraries."""
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# In order, each with the outside libraries that it may include.
FOLDERS: dict[str, set[str]] = {
    "base": set(),
    "math": {"cglm"},
    "pose": set(),
    "rig": set(),
    "graph": set(),
    "physics": set(),
    "world": set(),
    "save": set(),
    "io": {"cJSON", "the operating system"},
    "asset": {"cJSON", "meshoptimizer", "the operating system"},
    "derive": set(),
    "wire": set(),
    "script": {"Lua", "the operating system"},
    "rpc": {"cJSON"},
    "server": {"libuv", "libwebsockets", "the operating system"},
    "fleet": {"libuv", "libnats", "the operating system"},
    "import": {"assimp", "zlib", "the operating system"},
    "cli": {"the C client", "the operating system"},
}

# The first pattern that matches a header names its owner.
HEADER_OWNERS = {
    "standard C": r"(assert|ctype|errno|float|inttypes|limits|math|setjmp|string|strings"
                  r"|std(align|arg|atomic|bool|def|int|io|lib|noreturn)|\w*intrin|arm_neon)\.h",
    "cglm": r"cglm/.*",
    "cJSON": r"(cjson/)?cJSON.*",
    "meshoptimizer": r"meshoptimizer\.h",
    "assimp": r"assimp/.*",
    "zlib": r"zlib\.h",
    "Lua": r"(lua[\d.]*/)?(lua|lauxlib|lualib|luaconf)\.h",
    "libuv": r"uv(\.h|/.*)",
    "libwebsockets": r"libwebsockets.*",
    "libnats": r"nats/.*",
    "the C client": r"animd\.h",
    "the operating system": r".*",
}

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def library_fault(folder: str, header: str) -> str | None:
    owner = next(name for name, pattern in HEADER_OWNERS.items() if re.fullmatch(pattern, header))
    if owner == "standard C" or owner in FOLDERS[folder]:
        return None
    return f"{folder}/ may not use {owner} (<{header}>)"


def order_fault(folder: str, header: str) -> str | None:
    order = list(FOLDERS)
    target = header.split("/")[0]
    if target not in FOLDERS or ".." in header:
        return f'write "{header}" as "FOLDER/FILE", from src/'
    if order.index(target) > order.index(folder):
        return f'{folder}/ may not include "{header}", because {target}/ comes after it'
    return None


def faults(path: Path, folder: str) -> Iterator[str]:
    if folder not in FOLDERS:
        yield f"{path}: add {folder}/ to the table in tools/check_includes.py"
        return
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if include := INCLUDE.match(line):
            check = library_fault if include[1] == "<" else order_fault
            if fault := check(folder, include[2]):
                yield f"{path}:{number}: {fault}"


def main(source: Path) -> int:
    found = [fault for path in sorted(source.rglob("*.[ch]"))
             for fault in faults(path, path.relative_to(source).parts[0])]
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else "src")))
