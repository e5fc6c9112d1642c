"""What a newcomer gets wrong on the command line and with ports. Each message says what to do."""
import ctypes
import json
import os
import shlex
import socket
import subprocess
import urllib.error
import urllib.request

import pytest

from gltf_builder import Builder, run, run_json, turn
from harness import TIMEOUT
from small_world import write_small_world
from test_access import make_certificate

ANY = "--listen tcp://127.0.0.1:0"
CALL = "call --connect unix:nobody"

# The command, its exit status, and the words that its message must have.
MISTAKES = [
    ("sevre small.lua", 2, "did you mean 'serve'?"),
    ("small.lua", 2, "a command comes first, as in 'animd serve small.lua'"),
    ("serve", 2, "FILE is missing: a Lua script, or a model"),
    (f"serve small.lua {ANY} --pasued", 2, "did you mean '--paused'?"),
    (f"serve small.lua {ANY} -paused", 2, "did you mean '--paused'?"),
    (f"serve small.lua {ANY} --limit actor=3", 2, "did you mean 'actors'?"),
    (f"serve small.lua {ANY} --save-every 5", 2, "does nothing without --state"),
    (f"serve small.lua {ANY} --hash-every 5", 2, "does nothing without --record"),
    (f"serve small.lua {ANY} --nats-lease 5", 2, "does nothing without --nats"),
    (f"serve small.lua {ANY} --vmc-rate 5", 2, "does nothing without --vmc"),
    ("replay match.rec --paused", 2, "does nothing without --listen"),
    ("sample figure.glb --clip raech --time 0", 1, "did you mean 'reach'?"),
    ("sample figure.glb --clip reach", 2, "--time T is missing: seconds"),
    ("pack figure.glb out.pack", 2, "did you mean '-o out.pack'?"),
    ("pack figure.glb -o out.pack --error 1mm", 2, "--error METRES needs a plain number"),
    ("retarget figure.glb figure.glb -o out.fbx", 2, "end OUT with .glb or .gltf"),
    (f"{CALL} actor.get {{actor: hero}}", 2, "put single quotes around JSON"),
    (f"{CALL} actor.get {{actor:hero}}", 2, """as in '{"actor": "hero"}'"""),
    (f"{CALL} actor.get actor=hero", 2, """as in '{"actor": "hero"}'"""),
    (f"{CALL} world.get", 1, "is 'animd serve' running there?"),
    ("watch --connect unix:nobody", 1, "is 'animd serve' running there?"),

    ("serve small.lua --listen 8080", 2, "tcp://HOST:PORT"),
    ("serve small.lua --listen localhost:8080", 2, "tcp://HOST:PORT"),
    ("serve small.lua --listen tcp://localhost", 2, "needs a host and a port"),
    ("serve small.lua --listen unix:figure.glb", 1, "no socket is there; choose another path"),
    ("serve small.lua --listen unix:none/socket", 1, "make its folder first"),
    ("serve small.lua --listen unix:locked/socket", 1, "a folder that you may write to"),
    ("serve small.lua --listen https://127.0.0.1:0", 2, "--tls-cert, --tls-key"),
    ("serve small.lua --listen https://127.0.0.1:0 --tls-cert small.lua --tls-key small.lua", 1,
     "PEM certificate: it has no '-----BEGIN' line"),
    (f"serve small.lua {ANY} --token-file 0123456789abcdef", 1, "a file that holds the token"),

    (f"serve none.lua {ANY}", 1, "none.lua"),
    ("inspect none.glb", 1, "none.glb: No such file"),
    *((f"{command} {file}", 1, advice) for command in ("inspect", f"serve {ANY}")
      for file, advice in [
          ("folder", "folder: is a folder, where a file should be"),
          ("hero.blend", "export it as glTF 2.0 (.glb)"),
          ("hero.obj", "holds no skeleton or clips"),
          ("hero.zip", "unpack it first"),
          ("pointer.glb", "run 'git lfs pull'"),
          ("cut.glb", "cut short at 100 bytes; copy or export it again"),
          ("empty.glb", "is empty; copy or export it again"),
          ("page.glb", "is a web page or XML, not a model; download the raw file"),
          ("lonely.gltf", "lonely.bin: No such file or directory; keep it beside the model")]),
    ("inspect small.lua", 1, "a script is for 'animd check'"),
    ("replay small.lua", 1, "'animd serve --record' makes one"),

    ("pack figure.glb -o none/out.pack", 1, "there is no folder 'none'; make it first"),
    ("pack figure.glb -o locked/out.pack", 1, "a place that you may write to"),
    ("pack figure.glb -o folder", 1, "is a folder, where a file should be"),
    ("pack figure.glb -o figure.glb", 1, "choose another output"),
    ("bake figure.glb -o folder/", 2, "as in 'folder/crowd'"),
    ("retarget figure.glb figure.glb -o locked/out.glb", 1, "a place that you may write to"),
    (f"serve small.lua {ANY} --record none/match.rec", 1, "there is no folder 'none'"),
    (f"serve small.lua {ANY} --record small.lua", 1, "remove it or choose another name"),
    (f"serve small.lua {ANY} --state none/state", 1, "there is no folder 'none'"),
    (f"serve small.lua {ANY} --state locked", 1, "a place that you may write to"),
    (f"serve small.lua {ANY} --state small.lua", 1, "it is a file; name a folder"),
]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    write_small_world(folder)
    model = (folder / "figure.glb").read_bytes()
    document = json.loads(model[20:20 + int.from_bytes(model[12:16], "little")])
    document["buffers"][0]["uri"] = "lonely.bin"
    for name, contents in {
        "hero.blend": b"BLENDER-v304\0", "hero.obj": b"v 0 0 0\n", "hero.zip": b"PK\3\4",
        "pointer.glb": b"version https://git-lfs.github.com/spec/v1\n", "cut.glb": model[:100],
        "empty.glb": b"", "page.glb": b"<!DOCTYPE html>",
        "lonely.gltf": json.dumps(document).encode(),
    }.items():
        (folder / name).write_bytes(contents)
    (folder / "folder").mkdir()
    (folder / "locked").mkdir(0o500)
    return folder


def heed_permissions():
    """Even as root: PR_CAPBSET_DROP of CAP_DAC_OVERRIDE."""
    ctypes.CDLL(None).prctl(24, 1, 0, 0, 0)


@pytest.mark.parametrize("command, status, advice", MISTAKES, ids=[row[0] for row in MISTAKES])
def test_a_mistake_is_met_with_advice_and_leaves_nothing_behind(animd, desk, command, status,
                                                                advice):
    before = sorted(desk.rglob("*"))
    options = {"preexec_fn": heed_permissions} if "locked" in command else {}
    if options and subprocess.run(["mkdir", desk / "locked/probe"], capture_output=True,
                                  **options).returncode == 0:
        os.rmdir(desk / "locked/probe")
        pytest.skip("permissions do not bind this user")
    result = run(animd, *shlex.split(command), cwd=desk, **options)
    assert (result.returncode, result.stdout) == (status, "") and advice in result.stderr
    assert sorted(desk.rglob("*")) == before


def test_help_can_be_asked_for_before_the_command(animd):
    assert run(animd, "help", "pack").stdout == run(animd, "pack", "--help").stdout != ""


@pytest.mark.parametrize("height, warned", [(1.5, False), (150, True)])
def test_a_model_in_centimetres_is_noticed(animd, tmp_path, height, warned):
    gltf = Builder()
    gltf.node("armature", scale=[0.5] * 3, translation=[900, 0, 0], children=[1])
    gltf.node("hips", children=[2])
    gltf.node("head", translation=[0, 2 * height, 0])
    gltf.add("skins", joints=[1, 2])
    gltf.animation("nod")
    gltf.channel(2, "rotation", [0, 1], [turn([1, 0, 0], 0), turn([1, 0, 0], 9)])
    path, out = gltf.save(tmp_path / "tall.glb"), tmp_path / "tall.pack"
    assert run_json(animd, "inspect", path, "--json")["span"] == height
    assert ("scale = 0.01" in run(animd, "inspect", path).stdout) == warned
    assert ("--scale 0.01" in run(animd, "pack", path, "-o", out).stderr) == warned
    assert run(animd, "pack", path, "-o", out, "--scale", 0.01).stderr == ""


@pytest.mark.parametrize("kind", ["tcp://127.0.0.1:0", "http://127.0.0.1:0", "unix:"])
def test_an_address_in_use_is_left_to_its_daemon(animd, serve, small_world, tmp_path, kind):
    address = kind + f"{tmp_path}/socket" * (kind == "unix:")
    daemon = serve(small_world, listen=("tcp://127.0.0.1:0", address))
    result = run(animd, "serve", small_world, "--listen", daemon.addresses[1])
    assert result.returncode == 1 and "stop what is using it, or choose another" in result.stderr
    assert daemon.connect(daemon.addresses[kind == "unix:"]).call("world.get")["tick"] == 0


@pytest.mark.parametrize("headers", [{}, {"Upgrade": "websocket", "Connection": "Upgrade"}])
def test_http_on_a_tcp_port_is_refused(serve, small_world, headers):
    daemon = serve(small_world)
    url = daemon.address.replace("tcp", "http")
    with pytest.raises(urllib.error.HTTPError) as refusal:
        urllib.request.urlopen(urllib.request.Request(url, headers=headers), timeout=TIMEOUT)
    assert refusal.value.code == 400
    assert "takes lines of JSON-RPC, not HTTP" in refusal.value.read().decode()
    daemon.wait_for_log("refused a client: .*not HTTP")
    assert daemon.connect().call("world.get")["tick"] == 0


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_json_rpc_on_a_web_port_fails_and_runs_nothing(animd, serve, small_world, tmp_path, scheme):
    make_certificate(tmp_path, "test")
    daemon = serve(small_world, "--tls-cert", tmp_path / "cert.pem", "--tls-key",
                   tmp_path / "key.pem",
                   listen=[f"{each}://127.0.0.1:0" for each in ("tcp", "https", "http")])
    address = daemon.addresses[1 + (scheme == "http")].replace(scheme, "tcp")
    result = run(animd, "call", "--connect", address, "world.step")
    assert result.returncode == 1 and f"lost the connection to {address}" in result.stderr
    assert daemon.connect().call("world.get")["tick"] == 0


def test_a_client_that_never_speaks_does_not_hold_up_a_stop(serve, small_world):
    daemon = serve(small_world, listen=["http://127.0.0.1:0"])
    with socket.create_connection(("127.0.0.1", int(daemon.address.split(":")[2]))) as silent:
        metrics = urllib.request.urlopen(f"{daemon.address}/metrics").read()
        assert b"animd_connections 2\n" in metrics
        assert (daemon.stop(), silent.recv(1)) == (0, b"")


@pytest.mark.slow
def test_a_client_that_never_speaks_loses_its_place(serve, small_world):
    daemon = serve(small_world, "--limit", "connections=1", listen=["http://127.0.0.1:0"])
    with socket.create_connection(("127.0.0.1", int(daemon.address.split(":")[2])), 60) as silent:
        with pytest.raises(urllib.error.HTTPError, match="503"):
            urllib.request.urlopen(f"{daemon.address}/health")
        assert silent.recv(1) == b""
        assert urllib.request.urlopen(f"{daemon.address}/health").status == 200


@pytest.mark.parametrize("request_of, advice", [
    ({"data": b"{}"}, "Send JSON-RPC over a WebSocket"),
    ({"headers": {"Origin": "https://game.example"}}, "--allow-origin")])
def test_a_refused_http_request_says_why(serve, small_world, request_of, advice):
    daemon = serve(small_world, listen=["http://127.0.0.1:0"])
    with pytest.raises(urllib.error.HTTPError) as refusal:
        urllib.request.urlopen(urllib.request.Request(daemon.address, **request_of))
    assert advice in refusal.value.read().decode()
    assert ("from a page of https://game.example" in daemon.log) == ("headers" in request_of)
