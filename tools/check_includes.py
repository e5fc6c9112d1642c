"""Checks that includes in src/ point only to earlier folders, and to each one's own libraries, that
no modules include each other in a ring, and that no two headers define one type."""
import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# In order, each with the outside libraries that it may include.
FOLDERS: dict[str, set[str]] = {
    "base": set(),
    "math": {"cglm"},
    "level": set(),
    "mover": set(),
    "pose": set(),
    "rig": set(),
    "retarget": set(),
    "graph": set(),
    "physics": set(),
    "hair": set(),
    "character": set(),
    "world": set(),
    "history": set(),
    "hits": set(),
    "step": set(),
    "save": set(),
    "rollback": set(),
    "io": {"cJSON"},
    "model": set(),
    "gltf": {"cJSON", "meshoptimizer"},
    "pack": set(),
    "os": {"libuv", "the operating system"},
    "asset": set(),
    "derive": set(),
    "wire": set(),
    "compiled": set(),
    "playback": set(),
    "script": {"Lua"},
    "load": {"Lua", "OpenSSL"},
    "sim": {"the library"},
    "session": set(),
    "stream": set(),
    "rpc": {"cJSON"},
    "scheduler": {"libuv"},
    "net": {"libuv", "libwebsockets", "OpenSSL"},
    "server": {"libuv"},
    "fleet": {"libuv", "libnats"},
    "import": {"assimp", "zlib", "the operating system"},
    "cli": {"the C client", "libwebsockets"},
}

# The folders of loading that come after os/, and all that they may include of it. Their files come
# from a FileSource.
LOADING_FOLDERS = {"asset", "derive", "script", "load", "sim"}
LOADING_OS_HEADERS = {"os/cpu_timer.h", "os/mutex.h", "os/process.h"}

# The first pattern that matches a header names its owner.
HEADER_OWNERS = {
    "standard C": r"(assert|ctype|errno|fenv|float|inttypes|limits|locale|math|setjmp|strings?"
                  r"|std(align|arg|atomic|bool|def|int|io|lib|noreturn)|\w*intrin|arm_neon"
                  r"|wasm_simd128)\.h",
    "cglm": r"cglm/.*",
    "cJSON": r"(cjson/)?cJSON.*",
    "meshoptimizer": r"meshoptimizer\.h",
    "assimp": r"assimp/.*",
    "zlib": r"zlib\.h",
    "Lua": r"(lua[\d.]*/)?(lua|lauxlib|lualib|luaconf)\.h",
    "OpenSSL": r"openssl/.*",
    "libuv": r"uv(\.h|/.*)",
    "libwebsockets": r"libwebsockets.*",
    "OpenSSL": r"openssl/.*",
    "libnats": r"nats/.*",
    "the C client": r"animd(_transport)?\.h",
    "the library": r"animd/sim\.h",
    "the operating system": r".*",
}

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')

TYPE = re.compile(r"^(?:\} |typedef (?!struct (\w+) \1;)[^;(\n]*?[ *])([A-Z]\w+)(?:[;(]| __attr)"
                  r"|^struct (\w+) \{", re.MULTILINE)

# Only one of these is compiled at a time.
WIDE_BACK_END = re.compile(r"wide_(scalar|sse2|avx2|avx512|neon|simd128)")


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
    if folder in LOADING_FOLDERS and target == "os" and header not in LOADING_OS_HEADERS:
        return f'{folder}/ may not include "{header}"; it reads files through a FileSource'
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


def ring_faults(source: Path) -> Iterator[str]:
    """A module is a header and the source file of its name."""
    includes: dict[str, set[str]] = defaultdict(set)
    for path in sorted(source.rglob("*.[ch]")):
        module = path.relative_to(source).with_suffix("").as_posix()
        for line in path.read_text(encoding="utf-8").splitlines():
            if (include := INCLUDE.match(line)) and include[1] == '"':
                includes[module] |= {include[2].removesuffix(".h")} - {module}
    while True:
        try:
            graphlib.TopologicalSorter(includes).prepare()
            return
        except graphlib.CycleError as error:
            ring = error.args[1][::-1]
            yield "these include each other in a ring: " + " -> ".join(ring)
            includes[ring[0]].remove(ring[1])


def type_faults(source: Path) -> Iterator[str]:
    headers: dict[str, set[str]] = defaultdict(set)
    for path in source.rglob("*.h"):
        module = WIDE_BACK_END.sub("wide", path.relative_to(source).as_posix())
        for found in TYPE.finditer(path.read_text(encoding="utf-8")):
            headers[found[2] or found[3]].add(module)
    for name, paths in sorted(headers.items()):
        if len(paths) > 1:
            yield f"the type {name} is defined in {' and '.join(sorted(paths))}"


def main(source: Path) -> int:
    found = [fault for path in sorted(source.rglob("*.[ch]"))
             for fault in faults(path, path.relative_to(source).parts[0])]
    found += [*ring_faults(source), *type_faults(source)]
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else "src")))
