import itertools
import os
import zlib
from pathlib import Path

import pytest

import faulty_disk
import nats_tools
import physics_rigs
from harness import Daemon
from small_world import write_small_world
from rigs import CLIPS, Stage, build_rig, script

ROOT = Path(__file__).resolve().parents[2]
THREADED = ("access", "determinism", "fleet", "hair_device", "hair_stream", "log",
            "observability", "reload", "saves", "server", "slow_link", "stream", "views",
            "vmc", "web", "worlds")
RANDOM = ("continuity", "gltf_faults", "graph_property", "mover_random", "soak")
# These are not tools that set-up installs.
OPTIONAL = ("ANIMD_TEST_ASSETS", "make test-arm64", "make test-windows")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("ANIMD_TEST_STRICT"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if reason.startswith("needs") and not any(word in reason for word in OPTIONAL):
            report.outcome, report.longrepr = "failed", f"a tool is missing: it {reason}"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    seen = set()
    for item in items:
        if item.function in seen:
            item.add_marker("variant")
        seen.add(item.function)
        if zlib.crc32(item.originalname.encode()) % 2:
            item.add_marker("odd")
        if {"serve", "make_fleet"} & set(item.fixturenames):
            item.add_marker("serves")
        subject = item.module.__name__.removeprefix("test_")
        if subject.startswith(THREADED):
            item.add_marker("threaded")
        if subject in RANDOM:
            item.add_marker("random")
        if "assets" in item.fixturenames:
            item.add_marker("real")
        if item.module.__name__ in ("test_python_package", "test_mannequin"):
            item.add_marker("once")


@pytest.fixture(scope="session")
def animd():
    return Path(os.environ.get("ANIMD", ROOT / "build/animd")).resolve()


@pytest.fixture
def helper(animd):
    if not (animd.parent / "animd-import").exists():
        pytest.skip("needs assimp: run `tools/setup.sh build`, then `make`")
    return animd.parent / "animd-import"


@pytest.fixture(scope="session")
def assets():
    folder = os.environ.get("ANIMD_TEST_ASSETS")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs real characters: set ANIMD_TEST_ASSETS to their folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def examples():
    """The examples' folder, where the build has left mannequin.glb."""
    return ROOT / "examples"


@pytest.fixture(scope="session")
def disk_library(tmp_path_factory):
    """For a faulty_disk.FaultyDisk."""
    return faulty_disk.build_library(tmp_path_factory.mktemp("disk"))


@pytest.fixture
def small_world(tmp_path):
    """The path of a script that needs no assets: see small_world.py."""
    return write_small_world(tmp_path)


@pytest.fixture
def serve(animd, tmp_path, request):
    """Starts a daemon, paused unless told otherwise, on a file or on the text of a script, which
    goes in tmp_path. Each must exit cleanly at the end, unless the test has stopped it."""
    daemons, numbers = [], itertools.count(1)

    def start(script, *flags, paused=True, program=animd, **options):
        number = next(numbers)
        if isinstance(script, str):
            path = tmp_path / f"world{number}.lua"
            path.write_text(script)
            script = path
        flags = (*flags, "--paused") if paused else flags
        # A sanitizer or a busy machine must not get a test's sound script stopped.
        if not request.node.get_closest_marker("spins"):
            flags = ("--limit", "callback-time=30s", *flags)
        daemons.append(Daemon(program, script, tmp_path / f"daemon{number}.log", flags, **options))
        return daemons[-1]

    yield start
    running = [daemon for daemon in daemons if daemon.process.returncode is None]
    for daemon, status in [(daemon, daemon.stop()) for daemon in running]:
        assert status == 0, daemon.log


@pytest.fixture(scope="session")
def rig_bytes(tmp_path_factory):
    return build_rig(CLIPS).save(tmp_path_factory.mktemp("rig") / "rig.glb").read_bytes()


@pytest.fixture
def rig(rig_bytes, tmp_path):
    """The model that rigs.py describes, beside the test's scripts."""
    (tmp_path / "rig.glb").write_bytes(rig_bytes)
    return tmp_path / "rig.glb"


@pytest.fixture
def play(serve, rig):
    """Takes the arguments of rigs.script, and gives a Stage."""
    return lambda *parts, **named: Stage(serve(script(*parts, **named)))


@pytest.fixture
def puppet(serve, tmp_path):
    """Serves one actor of a rig from physics_rigs, with the given parts and world settings."""
    def start(gltf, parts, world="", **spawn):
        gltf.save(tmp_path / "rig.glb")
        return physics_rigs.Puppet(serve(physics_rigs.script(parts, world)), **spawn)
    return start


@pytest.fixture
def make_fleet(animd, serve, small_world, tmp_path):
    """Takes the text of nats-server's configuration, and gives a Fleet with no daemons yet."""
    if not nats_tools.SERVER or b"built without NATS" in animd.read_bytes():
        pytest.skip("needs nats-server, and a build with libnats")
    fleets = []

    def start(config="", cluster=False):
        server = (nats_tools.NatsCluster(tmp_path) if cluster
                  else nats_tools.NatsServer(tmp_path, config))
        fleets.append(nats_tools.Fleet(server, serve, small_world, animd))
        return fleets[-1]

    yield start
    for fleet in fleets:
        fleet.close()


@pytest.fixture
def fleet(make_fleet):
    return make_fleet()
