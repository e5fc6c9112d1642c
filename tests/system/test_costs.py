"""Ten times a job takes about ten times the instructions, for every method and Lua call.

Callgrind counts them by function, so a quadratic loop shows, by name, while it is still a small
part of the whole. cost_rows.py has the jobs. COST_SIZE sets the smaller size.
"""
import json
import os
import re
import shutil
import subprocess
from collections import Counter

import numpy as np
import pytest

import harness
from cost_rows import EMPTY_SCRIPT, LARGE_SCRIPT, ROWS, SCRIPT, name
from gltf_builder import Builder, small_character
from manual import ROOT

SIZE = int(os.environ.get("COST_SIZE", 100))
# n log n grows 15 times from 100, and n squared 100 times.
MAX_GROWTH, MAX_FUNCTION_GROWTH = 15, 30
# A function that grows more has work only past some size, as when a long message is measured first.
THRESHOLD_GROWTH = 300
# Below this part of a job, a function's count may jump as a table doubles or garbage is collected.
LEAST_SHARE = 0.02
# Short sorted lists, such as that of views, close up by a copy, and a new block is zeroed.
LEAST_SHARE_OF_COPIES = 0.1
# These work off what earlier jobs have left, at no fixed time. They count only in the whole.
HOUSEKEEPING = re.compile(
    r"alloc|free|unlink_chunk|slabs_|sweep(list|gen)|propagate|traverse|reallymark|^0x")
# Callgrind counts `rep movsb` once for each byte, and the C library uses it only for long copies.
TUNABLES = ":".join(f"glibc.cpu.x86_rep_{name}_threshold={1 << 40}" for name in ("movsb", "stosb"))

# Only a fleet has it, and there it is one look-up in NATS.
NOT_COUNTED = {"world.locate"}


def test_every_method_and_lua_call_has_a_row():
    methods = json.loads((ROOT / "protocol/openrpc.json").read_text())["methods"]
    wanted = {method["name"] for method in methods}
    types = (ROOT / "scripts/animd/types.lua").read_text()
    for kind in "Actor", "World", "Vec3", "Quat":
        fields = re.search(rf"(?s)---@class animd\.{kind}\n(.*?)\n\n", types)[1]
        wanted |= {f"{kind}.{field}" for field in re.findall(r"@field (\w+)", fields)}
    for library in "string", "table":
        source = (ROOT / f"src/script/{library}_library.c").read_text()
        wanted |= {f"{library}.{each}" for each in re.findall(r'{"(\w+)", \w+}', source)}
    covered = {word for row in ROWS for word in re.findall(r"[\w.]+", row.name)}
    assert len(wanted) > 90 and wanted - covered == NOT_COUNTED


def write_large_model(path, n, seed):
    """`n` joints in a binary tree, each with a triangle and a key."""
    gltf = Builder()
    for i in range(1, n + 1):
        children = [child - 1 for child in (2 * i, 2 * i + 1) if child <= n]
        gltf.node(f"j{i}", translation=[0, 0.01, 0], **({"children": children} if children else {}))
        gltf.channel(i - 1, "translation", [0, 0.1], [[0, 0.01, 0], [0.01, 0.01, 0]])
    gltf.json["animations"][0]["name"] = "reach"
    points = np.random.default_rng(seed).random((3 * n, 3))
    joints = [[i // 3, 0, 0, 0] for i in range(3 * n)]
    mesh = gltf.add("meshes", primitives=[{"attributes": {
        "POSITION": gltf.accessor(points), "JOINTS_0": gltf.accessor(joints, "u2"),
        "WEIGHTS_0": gltf.accessor([[1, 0, 0, 0]] * (3 * n))}}])
    gltf.node("face", mesh=mesh, skin=0)
    gltf.add("skins", joints=list(range(n)))
    gltf.save(path)


class Scene:
    """What a row's functions act on: a connection, and the world `main` at tick 0."""

    def __init__(self, daemon, n):
        self.folder, self.n, self.client = daemon.script.parent, n, daemon.connect()
        self.ids, self.subscriptions, self.snapshots = [], [], []
        self.client.socket.settimeout(900)
        self.call, self.large = self.client.call, f"large{n}"

    def batch(self, calls):
        return self.client.batch(*calls) if calls else []

    def fill(self, params):
        return {key: value(self) if callable(value) else value for key, value in params.items()}

    def spawn(self, character="plain"):
        """In a line, 2 m apart."""
        self.ids = [reply["id"] for reply in self.batch([
            ("actor.spawn", {"character": character, "name": name(i), "position": [2 * i, 0, 0]})
            for i in range(self.n)])]

    def create_large(self):
        folder = self.folder / self.large
        if folder.exists():
            return
        folder.mkdir()
        shutil.copy(self.folder / "figure.glb", folder)
        write_large_model(folder / "large.glb", self.n, seed=1)
        write_large_model(folder / "sculpt.glb", self.n, seed=2)
        (folder / "large.lua").write_text(LARGE_SCRIPT.replace("@N", str(self.n)))
        self.call("world.create", world=self.large, script=f"{self.large}/large.lua", paused=True)

    def reload(self, large=False):
        path = self.folder / (f"{self.large}/large.lua" if large else "main.lua")
        with open(path, "a") as script:
            script.write("\n-- edited")
        self.call("world.reload", world=self.large if large else "main")


def read_counts(path):
    """Each function's own instructions, from a dump of callgrind's."""
    counts, function, is_call = Counter(), None, False
    for line in path.read_text().splitlines():
        if line.startswith("fn="):
            function = re.sub(r"'\d+$", "", line[3:])
        elif line[:1].isdigit() and not is_call:
            counts[function] += int(line.split()[1])
        is_call = line.startswith("calls=")
    return counts


class Counted:
    """A daemon under callgrind, which writes its counts and clears them at each `hello`."""

    def __init__(self, animd, folder):
        small_character().save(folder / "figure.glb")
        jobs = "".join(f'["{row.name}"] = function(world, me, actors, n) {row.lua} end,\n'
                       for row in ROWS if row.lua)
        (folder / "main.lua").write_text(SCRIPT.replace("@JOBS", jobs + "idle = function() end"))
        (folder / "empty.lua").write_text(EMPTY_SCRIPT)
        program = folder / "counted"
        program.write_text(
            f"#!/bin/sh\nexec valgrind -q --tool=callgrind --dump-before=handle_hello "
            f"--compress-strings=no --compress-pos=no --callgrind-out-file='{folder}/counts' "
            f"'{animd}' \"$@\"\n")
        program.chmod(0o755)
        times = re.findall(r"(\S+-time)=", subprocess.check_output([animd, "limits"], text=True))
        limits = [*(f"{each}=3600s" for each in times), "subscriptions=65536", "snapshots=65536",
                  "views=65536",
                  f"particles={100 * SIZE}"]
        flags = ["--paused", "--threads", 1, "--state", folder / "state", "--save-every", 3600,
                 *(word for limit in limits for word in ("--limit", limit))]
        self.daemon = harness.Daemon(program, folder / "main.lua", folder / "log", flags,
                                     env={"GLIBC_TUNABLES": TUNABLES})
        self.folder, self.start = folder, 0

    def take_counts(self, scene):
        scene.call("hello")
        counts = Counter()
        for dump in list(self.folder.glob("counts.*")):
            counts += read_counts(dump)
            dump.unlink()
        return counts

    def reset(self, scene):
        """Loading a script takes longer than most jobs, so worlds are used again."""
        scene.batch([("world.destroy", {"world": each})
                     for each in scene.call("world.list")["worlds"] if each.startswith("w")])
        if self.start:
            scene.call("world.restore", snapshot=self.start)
            return
        scene.call("world.destroy")
        scene.call("world.create", script="main.lua", paused=True)
        self.start = scene.call("world.snapshot")["snapshot"]

    def count(self, row, n):
        scene = Scene(self.daemon, n)
        self.reset(scene)
        start, self.start = self.start, None
        row.prepare(scene)
        # Its size has the C library merge now the blocks that earlier requests have freed.
        scene.call("hello", token="x" * 2000)
        self.take_counts(scene)
        row.job(scene)
        counts = self.take_counts(scene)
        for snapshot in scene.snapshots:
            scene.call("world.release", snapshot=snapshot)
        scene.client.close()
        # A reload releases snapshots, and a restore leaves views.
        self.start = None if row.name.startswith(("world.reload", "view.")) else start
        return counts


@pytest.fixture(scope="module")
def counted(animd, tmp_path_factory):
    if not shutil.which("valgrind"):
        pytest.skip("needs valgrind")
    started = Counted(animd, tmp_path_factory.mktemp("costs"))
    yield started
    assert started.daemon.stop() == 0


def least_share(function):
    return LEAST_SHARE_OF_COPIES if re.search("memcpy|memset", function) else LEAST_SHARE


@pytest.mark.slow
@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_ten_times_the_job_takes_about_ten_times_the_instructions(counted, row):
    n = max(SIZE // row.share, 2)
    small, large = counted.count(row, n), counted.count(row, 10 * n)
    assert not re.search(r"\.lua:\d+", counted.daemon.log), counted.daemon.log
    before, after = sum(small.values()), sum(large.values())
    print(f"\n{row.name}: {before:,} for {n}, and {after / before:.1f} times that for {10 * n}")
    steep = [f"{function} grows from {small[function]:,} to {count:,}"
             for function, count in large.most_common()
             if MAX_FUNCTION_GROWTH * small[function] < count < THRESHOLD_GROWTH * small[function]
             and count > least_share(function) * after and not HOUSEKEEPING.search(function)]
    assert after < MAX_GROWTH * before and not steep, "; ".join(steep)
