"""Every fenced block in the manual is run or checked, and every link leads somewhere.

| A block of | Is |
| lua | Served, and its characters are spawned and triggered |
| sh, console, python, a JSON request | Typed in, in the page's order, and what is shown compared |
| js, in docs/ | Run by clients/js/test/package.test.js, which refuses any that it does not know |
| Any language, whose first line is a comment with a path | Found in that file, line by line |
| Anything else | Listed below, in CHECKED_HERE or COVERED_ELSEWHERE |
"""
import json
import re
import shutil
import subprocess
from urllib.parse import unquote

import pytest

import manual
from gltf_builder import run
from manual import PAGES, ROOT, Reader, block_with, blocks_of
from rigs import Stage

BLOCKS = [block for page in PAGES for block in blocks_of(page)]

# Commands that a test cannot type, by how they begin, and what runs them instead.
NOT_TYPED = {
    "make demo": "tools/checks.mk",  # its last step is test_the_demo_shows_its_stream
    "make test": ".ci/run",
    "make BUILD=": "tools/checks.mk",  # for the sanitizers and the other compiler
    "make viewer": "clients/js/client.mk",  # `make test` bundles it too
    "make arena": "examples/arena/arena.mk",  # examples/arena/test plays a round
    "make bench": "tests/bench/run.py",
    "python3 tests/bench/viewers.py": "tests/bench/viewers.py",  # a benchmark of minutes
    "python3 tests/bench/fleet_log.py": "tests/bench/fleet_log.py",
    "python3 -m pytest": "tools/checks.mk",
    "lua5.4 examples/mannequin/generate.lua": "Makefile",
    "examples/fleet.sh": "tests/system/test_fleet.py",
    "animd serve world.lua --hair-device": "tests/system/test_hair_device.py",
}

# By page and a few words of the block: the test that checks it, which must name the page.
COVERED_ELSEWHERE = {
    ("docs/embedding.md", "cc embed.c"): "tests/system/test_install.py",
    ("docs/crowds.md", "frames_per_row"): "tests/system/test_bake.py",
    ("docs/scaling.md", "publish:"): "tests/system/test_fleet.py",
    ("docs/skinning.md", "animd_skin_palette"): "tests/system/test_client_c.py",
    # Pseudocode, which independent decoders follow.
    ("protocol/binary.md", "step(step_code) ="): "tests/system/wire_reference.py",
    ("protocol/binary.md", "repeat code(0) times"): "tests/system/wire_reference.py",
    ("protocol/binary.md", "coded = bits(1)"): "tests/system/wire_reference.py",
    ("protocol/binary.md", "factor   ="): "tests/system/wire_reference.py",
    ("protocol/recipes.md", "if whole:"): "tests/system/recipe_reference.py",
    ("protocol/recipes.md", "new_ops():"): "tests/system/recipe_reference.py",
    ("protocol/recipes.md", "skip = flag"): "tests/system/recipe_reference.py",
    ("protocol/hair.md", "repeat S times"): "tests/system/hair_reference.py",
    ("protocol/hair.md", "for each strand"): "tests/system/hair_reference.py",
}
CHECKED_HERE = []


def shown_in(page, words):
    """Gives a test the text of one block, as `shown`."""
    CHECKED_HERE.append((page, words))
    return pytest.mark.parametrize("shown", [block.text for block in blocks_of(page)
                                             if words in block.text], ids=lambda _: page)


def is_listed(block):
    return any(block.page == page and words in block.text
               for page, words in [*CHECKED_HERE, *COVERED_ELSEWHERE])


def is_script(block):
    return block.language == "lua" and not block.source


def is_request(block):
    return block.language == "json" and re.match(r'[\[\s]*{[^{]*"method"', block.text)


def is_typed(block):
    return not (block.source or is_listed(block)) and (
        block.language in ("sh", "console", "python") or is_request(block))


def is_run_by_node(block):
    return block.language == "js" and block.page.startswith("docs/")


def is_diagram(block):
    return not block.language and "──" in block.text


def test_every_block_is_covered():
    assert [str(block) for block in BLOCKS if not (
        is_script(block) or is_typed(block) or block.source or is_listed(block)
        or is_diagram(block) or is_run_by_node(block))] == []
    for page in PAGES:
        assert (ROOT / page).read_text().count("```") == 2 * len(blocks_of(page)), page
    assert {"README.md", "docs/tutorial.md"} <= {block.page for block in BLOCKS if is_script(block)}


def test_the_lists_of_exceptions_are_up_to_date():
    for page, words in [*CHECKED_HERE, *COVERED_ELSEWHERE]:
        assert block_with(page, words)
    for (page, _), test in COVERED_ELSEWHERE.items():
        assert page in (ROOT / test).read_text(), test
    used = {excuse_for(command) for block in BLOCKS if block.language in ("sh", "console")
            for command, _ in block.commands()}
    assert set(NOT_TYPED) <= used
    assert all((ROOT / path).exists() for path in NOT_TYPED.values())


@pytest.mark.parametrize("block", filter(is_script, BLOCKS), ids=str)
def test_a_script_loads_and_runs(animd, serve, examples, tmp_path, block):
    path = tmp_path / "example.lua"
    path.write_text(block.text)
    result = run(animd, "check", path, "--assets", examples)
    assert (result.returncode, result.stderr) == (0, "")

    stage = Stage(serve(path, "--assets", examples))
    characters = stage.call("world.get")["characters"]
    for character in characters:
        stage.call("actor.spawn", character=character, name=f"test {character}")
    stage.step(60)
    for character in characters:
        for param in stage.call("character.describe", character=character)["params"]:
            if param["type"] == "trigger":
                stage.set(f"test {character}", **{param["name"]: True})
                stage.step(90)
    stage.step(240)
    assert "warning" not in stage.daemon.log


def test_an_excerpt_is_in_its_file():
    """In order, whatever the indentation. A line may be `...`, for what is left out."""
    for block in (block for block in BLOCKS if block.source):
        rest = iter(line.strip() for line in block.source.read_text().splitlines())
        for line in block.text.splitlines()[1:]:
            assert re.fullmatch(r"\s*(\S+ )?\.\.\.|", line) or line.strip() in rest, (
                f"{block}: {line}")


@pytest.fixture
def reader(animd, tmp_path):
    reader = Reader(animd, tmp_path)
    reader.save_script(block_with("README.md", "anim.character").text)
    reader.script = "examples/demo.lua"
    for name in "Fox.glb", "Knight.glb":
        (tmp_path / name).symlink_to("mannequin.glb")
    yield reader
    reader.close()


def make_certificate(reader):
    reader.type("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
                "-subj /CN=localhost -keyout key.pem -out chain.pem")


def make_mocap(reader):
    """Two frames of a humanoid in a T-pose."""
    lines = []

    def limb(*joints):
        for name, offset in joints:
            lines.append(f"JOINT {name}\n{{\nOFFSET {offset}\nCHANNELS 1 Zrotation")
        lines.append("End Site\n{\nOFFSET 0 0 0.1\n}" + "\n}" * len(joints))
    for side, x in ("Left", ""), ("Right", "-"):
        limb((f"{side}UpLeg", f"{x}0.1 0 0"), (f"{side}Leg", "0 -0.45 0"),
             (f"{side}Foot", "0 -0.45 0"))
    lines.append("JOINT Spine\n{\nOFFSET 0 0.3 0\nCHANNELS 1 Zrotation")
    for side, x in ("Left", ""), ("Right", "-"):
        limb((f"{side}Arm", f"{x}0.2 0.2 0"), (f"{side}ForeArm", f"{x}0.3 0 0"),
             (f"{side}Hand", f"{x}0.3 0 0"))
    limb(("Head", "0 0.3 0"))
    (reader.folder / "mocap.bvh").write_text("\n".join([
        "HIERARCHY\nROOT Hips\n{\nOFFSET 0 1 0\nCHANNELS 1 Zrotation", *lines,
        "}\n}\nMOTION\nFrames: 2\nFrame Time: 1", "0 " * 15, "5 " * 15, ""]))


def damage_the_save(reader):
    reader.stop_daemon()
    path = reader.folder / "state/main.save"
    path.write_bytes(path.read_bytes()[:-9] + b"overwrite")


def step(ticks):
    return lambda reader: reader.call("world.step", ticks=ticks)


def spawn_ann(reader):
    if "ann" not in reader.call("world.get")["actors"]:
        reader.call("actor.spawn", character="mannequin", name="ann")


def serve_the_demo(reader):
    reader.type("animd serve examples/demo.lua --paused")


# What a page takes for granted, by a few words of the block that needs it.
BEFORE = {
    ("docs/avatars.md", "mocap.bvh"): make_mocap,
    ("docs/game-server.md", '"tick": 42'): spawn_ann,
    ("docs/hair.md", '"format": "hair"'): serve_the_demo,
    ("docs/views.md", "view.set"): serve_the_demo,
    ("docs/hits.md", "world.raycast"): step(30),
    ("docs/operations.md", "chain.pem"): make_certificate,
    ("docs/rollback.md", "world.snapshot"): step(120),
    ("docs/saves.md", "cannot resume"): damage_the_save,
}


def excuse_for(command):
    bare = re.sub(r"^(\w+=\S+ )*(build/)?", "", command)
    return next((start for start in NOT_TYPED if bare.startswith(start)), None)


def check_untyped(animd, command):
    """What it names must at least exist."""
    makefiles = "".join(path.read_text() for pattern in ("Makefile", "*/*.mk", "*/*/*.mk")
                        for path in ROOT.glob(pattern))
    if make := re.search(r"\bmake (.*)", command):
        for word in re.findall(r"(?:^| )([\w-]+=?)", re.sub(r'".*?"', "", make[1])):
            assert (f"$({word[:-1]})" if word.endswith("=") else f"\n{word}:") in makefiles, command
    if own := re.search(r"animd (\w+) (.*)", command):
        assert set(re.findall(r"--[\w-]+", own[2])) <= set(
            re.findall(r"--[\w-]+", run(animd, own[1], "--help").stdout))
    for path in re.findall(r"\b(?:tests|examples|tools)/\S+", command):
        assert (ROOT / path).exists(), command


def type_in(animd, reader, block):
    for (page, words), prepare in BEFORE.items():
        if block.page == page and words in block.text:
            prepare(reader)
    if block.language == "python":
        reader.run_python(block.text)
    elif block.language == "json":
        requests = json.loads(block.text)
        reader.exchange(*(requests if isinstance(requests, list) else [requests]))
    else:
        for command, shown in block.commands():
            if excuse_for(command):
                check_untyped(animd, command)
            else:
                reader.type(command, shown)


@pytest.mark.once
@pytest.mark.parametrize("page", sorted({block.page for block in BLOCKS if is_typed(block)}))
def test_a_page_can_be_followed(animd, reader, page):
    if "nats-server -js" in (ROOT / page).read_text() and (
            b"built without NATS" in animd.read_bytes()
            or not shutil.which("nats-server", path=reader.environment["PATH"])):
        pytest.skip("needs nats-server, and a build with libnats")
    for block in blocks_of(page):
        print("following", block)
        if is_typed(block):
            type_in(animd, reader, block)
        elif is_script(block) and ":spawn(" in block.text:
            reader.save_script(block.text)


@pytest.mark.once
def test_the_demo_shows_its_stream(reader):
    reader.type("tools/demo.sh --frames 2", [
        "Serving examples/demo.lua on tcp://...", "", "    Open the viewer: http://...", "",
        "...tick 1 ...key frame..."])


def shape_of(value, key=None):
    """Keys and types. Where the keys are users' names, only what they hold."""
    if isinstance(value, dict) and key in ("actors", "joints", "morphs"):
        return shape_of(list(value.values()))[:1]
    if isinstance(value, dict):
        return {key: shape_of(each, key) for key, each in value.items()}
    if isinstance(value, list):
        return [shape_of(each) for each in value]
    return "number" if type(value) in (int, float) else type(value).__name__


def fight(serve, examples):
    """The fighter of docs/hits.md punches a guest, by an input at tick 5."""
    text = block_with("docs/hits.md", 'weapon "fist"').text
    client = serve(text, "--assets", examples).connect()
    client.call("actor.spawn", character="fighter", name="guest", position=[0, 0, 0.7])
    client.call("actor.set", actor="hero", params={"attack": True}, tick=5)
    return client, client.step(45)


@shown_in("docs/hits.md", '"weapon": "fist"')
def test_a_weapons_hit_is_as_shown(serve, examples, shown):
    (hit,) = (event["data"] for event in fight(serve, examples)[1] if event["name"] == "weapon.hit")
    assert shape_of(json.loads(shown)) == shape_of(hit)


@shown_in("docs/rollback.md", '"name": "event.retracted"')
def test_a_retraction_is_as_shown(serve, examples, shown):
    client, _ = fight(serve, examples)
    client.call("actor.set", actor="hero", params={"attack": False}, tick=5)
    retraction = client.step()[0]
    assert shape_of(json.loads(shown)) == shape_of(retraction)
    assert retraction["name"] == "event.retracted"


@shown_in("docs/streaming.md", '"epoch": 0')
def test_a_json_frame_is_as_shown(serve, examples, shown):
    client = serve(examples / "demo.lua").connect()
    client.call("subscribe", format="json", actors=["hero"])
    assert shape_of(json.loads(shown)) == shape_of(client.wait_for("frame"))


@shown_in("protocol/binary.md", "6d 61 69 6e")
def test_the_bulk_message_does_what_is_said(serve, examples, shown):
    client = serve(block_with("README.md", "anim.character").text, "--assets", examples).connect()
    while (last := client.call("actor.spawn", character="hero"))["id"] < 7:
        pass
    client.send_binary(bytes.fromhex("".join(re.findall(r"(?m)^(?:[0-9a-f]{2} +)+", shown))))
    assert client.reply()["id"] == 9
    assert client.call("actor.get", actor=last["actor"])["params"]["speed"] == 1.5


@shown_in("docs/avatars.md", "Avatar: a humanoid")
def test_an_avatars_gaps_are_as_shown(animd, assets, shown):
    output = run(animd, "inspect", assets / "characters/RobotExpressive.glb").stdout.splitlines()
    assert set(shown.splitlines()) - set(output) == {"  ..."}


@shown_in("docs/lua.md", "workspace.library")
def test_the_editors_settings_lead_to_the_module(shown):
    settings, own = json.loads(shown), json.loads((ROOT / ".luarc.json").read_text())
    assert settings["runtime.version"] == own["runtime.version"]
    (library,) = settings["workspace.library"]
    assert (ROOT / library.removeprefix("path/to/animd/") / "animd.lua").exists()


def prose_of(path):
    return manual.FENCE.sub("", path.read_text())


def anchors_of(path):
    """As GitHub makes them from headings."""
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"(?m)^#+ (.*)", prose_of(path))}


def test_every_link_leads_somewhere():
    links, broken = 0, []
    for page in [*map(ROOT.joinpath, PAGES), *ROOT.glob("clients/*.md"),
                 *ROOT.glob("clients/*/*.md")]:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose_of(page)):
            name, _, anchor = unquote(link).partition("#")
            target = page.parent / name if name else page
            links += 1
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.relative_to(ROOT)}: {link}")
    assert links and broken == []


def test_every_source_file_that_maintainers_are_sent_to_exists():
    """`history/history_frame.h` is in src/, and so on: a path may leave out its first folders."""
    listed = subprocess.run(["find", ".", "-name", "node_modules", "-prune", "-o", "-name", ".git",
                             "-prune", "-o", "-path", "./build", "-prune", "-o", "-print"],
                            cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert [f"{page}: {path}" for page in ("CONTRIBUTING.md", "docs/architecture.md")
            for path in re.findall(r"`((?:[\w-]+/)+[\w.-]+\.(?:[ch]|lua|py|ts|js|sh|mk|md))`",
                                   prose_of(ROOT / page)) if f"/{path}\n" not in listed] == []
