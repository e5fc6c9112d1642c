"""The names that docs/compatibility.md promises to keep. Run this to add new ones to the list."""
import json
import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KEPT = ROOT / "tests/fixtures/public_names.txt"


def found(pattern, path):
    return re.findall(pattern, (ROOT / path).read_text(), re.MULTILINE | re.DOTALL)


def lua_names():
    for module in "animd", "animd/behaviours":
        for names in found(r"^(?:function \w+\.(\w+)|anim\.(\w+) =)", f"scripts/{module}.lua"):
            yield f"lua {module}", "".join(names)
    for path in ROOT.glob("scripts/**/types.lua"):
        for name, body in found(r"^---@class (animd\.\w+)[^\n]*\n(.*?)(?=^---@class|\Z)", path):
            for field in re.findall(r"^---@field (\w+)", body, re.MULTILINE):
                yield f"lua {name}", field
        for body in found(r"^---@class animd\n(.*?)(?=^---@class|\Z)", path):
            for word in re.findall(r"^---@field (\w+)", body, re.MULTILINE):
                yield "lua animd", word
        for name, method in found(r"^function (\w+)[.:](\w+)", path):
            yield f"lua animd.{name}", method


def members(schema):
    """At any depth, without following references."""
    if isinstance(schema, dict):
        yield from schema.get("properties", {})
    if isinstance(schema, (dict, list)):
        for part in schema.values() if isinstance(schema, dict) else schema:
            yield from members(part)


def protocol_names():
    document = json.loads((ROOT / "protocol/openrpc.json").read_text())
    for method in document["methods"]:
        yield "methods", method["name"]
        for param in method["params"]:
            yield f"params {method['name']}", param.get("name") or param["$ref"].split("/")[-1]
        for name in members(method.get("result")):
            yield f"result {method['name']}", name
    for title, schema in document["components"]["schemas"].items():
        for name in members(schema):
            yield f"schema {title}", name
    for page in "docs/operations.md", "docs/scaling.md":
        for name in re.findall(r"animd_\w+", " ".join(found(r"^\| (`animd_[^|]*)", page))):
            yield "metrics", name


def command_names(animd):
    def listed(pattern, *words):
        output = subprocess.run([animd, *words], capture_output=True, text=True, check=True).stdout
        return re.findall(pattern, output, re.MULTILINE)

    for command in listed(r"^  (\w+)  ", "--help"):
        yield "commands", command
        for flag in listed(r"^  (-[\w-]+)", command, "--help"):
            yield f"flags {command}", flag
    for name in listed(r"^([\w-]+)=", "limits"):
        yield "limits", name


def client_names():
    for name in found(r"\b(animd_\w+(?=\()|Animd[A-Z]\w*|ANIMD_\w\w+)", "clients/c/animd.h"):
        yield "c", name
    for name in found(r"\b(animd_\w+(?=\()|Animd[A-Z]\w*|ANIMD_SIM_\w\w+)", "include/animd/sim.h"):
        yield "library", name
    for name in found(r'"([A-Z]\w+)",', "clients/python/animd/__init__.py"):
        yield "python", name
    for entry in "index", "three/index":
        for names in found(r"^export (?:type )?{(.*?)}", f"clients/js/src/{entry}.ts"):
            for name in re.findall(r"(\w+)\s*(?:,|$)", names.strip()):
                yield f"js {entry}", name


def present(animd):
    return {*lua_names(), *protocol_names(), *command_names(animd), *client_names()}


def kept():
    lines = (line.split(": ") for line in KEPT.read_text().splitlines())
    return {(owner, name) for owner, names in lines for name in names.split()}


if __name__ == "__main__":
    by_owner = defaultdict(list)
    for owner, name in sorted(kept() | present(os.environ.get("ANIMD", ROOT / "build/animd"))):
        by_owner[owner].append(name)
    KEPT.write_text("".join(f"{owner}: {' '.join(names)}\n" for owner, names in by_owner.items()))
