"""Tokens, roles, TLS, and which scripts and files a client can reach."""
import asyncio
import json
import signal
import ssl
import subprocess
import urllib.request
from pathlib import Path

import pytest
import websockets

import animd as library
from harness import TIMEOUT
from test_web import UPGRADE, fetch, write_model

CONTROL, WATCH = "control-0123456789abcdef", "watch-0123456789abcdef"
LISTEN = ("tcp://127.0.0.1:0", "http://127.0.0.1:0")
NOT_ALLOWED = -32002
METHODS = [method["name"] for method in json.loads(
    (Path(__file__).parents[2] / "protocol/openrpc.json").read_text())["methods"]]


@pytest.fixture
def guarded(serve, small_world, tmp_path):
    def start(*flags, listen=LISTEN):
        (tmp_path / "token").write_text(f"\ufeff {CONTROL}\r\n")
        return serve(small_world, "--token-file", tmp_path / "token", "--log-level", "debug",
                     *flags, listen=listen, env={"ANIMD_WATCH_TOKEN": WATCH})
    return start


def admitted(daemon, token):
    client = daemon.connect()
    client.role = client.call("hello", token=token)["role"]
    return client


def still_serves(daemon):
    assert admitted(daemon, CONTROL).call("world.get")["actors"] == ["hero"]
    assert CONTROL not in daemon.log and WATCH not in daemon.log


def run(animd, *words, **env):
    return subprocess.run([animd, *words], capture_output=True, text=True, timeout=TIMEOUT, env=env)


@pytest.mark.parametrize("address", ["tcp://0.0.0.0:0", "http://0.0.0.0:0", "tcp://[::]:0"])
def test_an_address_beyond_loopback_is_not_opened_without_a_token(animd, small_world, address):
    result = run(animd, "serve", small_world, "--listen", address)
    assert result.returncode == 1 and "needs a token" in result.stderr
    assert "listening" not in result.stderr


@pytest.mark.parametrize("token", ["", "short", "with a space in the middle", "x" * 256])
def test_a_weak_token_is_refused_and_not_shown(animd, small_world, token):
    result = run(animd, "serve", small_world, "--listen", LISTEN[0], ANIMD_TOKEN=token)
    assert result.returncode == 1 and "ANIMD_TOKEN: a token must be" in result.stderr
    assert not token or token not in result.stderr


def test_with_a_watch_token_alone_only_the_unix_socket_has_control(serve, small_world, tmp_path):
    daemon = serve(small_world, listen=(LISTEN[0], f"unix:{tmp_path}/socket"),
                   env={"ANIMD_WATCH_TOKEN": WATCH})
    assert daemon.connect().refusal("world.get").code == NOT_ALLOWED
    assert daemon.connect().refusal("hello", token="").code == NOT_ALLOWED
    assert admitted(daemon, WATCH).refusal("world.step").code == NOT_ALLOWED
    assert daemon.connect(daemon.addresses[1]).call("world.step")["tick"] == 1


def test_without_a_token_nothing_but_hello_is_answered(guarded):
    daemon = guarded()
    client = daemon.connect()
    for method in ("hello", "world.list", "world.get", "subscribe", "world.step"):
        assert client.refusal(method).code == NOT_ALLOWED
    assert client.refusal("world.get", world="mian").code == NOT_ALLOWED
    assert client.call("hello", token=CONTROL)["role"] == "control"
    assert client.call("world.get")["tick"] == 0
    still_serves(daemon)


@pytest.mark.parametrize("guess", ["", CONTROL[:-1], CONTROL + "0", CONTROL.upper(), "x" * 5000])
def test_one_wrong_token_ends_the_connection(guarded, guess):
    daemon = guarded()
    client = daemon.connect()
    client.send([client.request("hello", token=guess), client.request("hello", token=CONTROL),
                 client.request("world.step")])
    assert [reply["error"]["code"] for reply in client.reply()] == [NOT_ALLOWED] * 3
    assert client.receive() is None
    still_serves(daemon)


def test_a_large_request_may_follow_the_token_without_waiting(guarded):
    client = guarded().connect()
    first = client.request("hello", token=CONTROL)
    second = client.request("actor.set", actor="hero", vars={"text": "x" * 500_000})
    client.send(f"{json.dumps(first)}\n{json.dumps(second)}\n".encode())
    assert "result" in client.reply() and "result" in client.reply()


def test_a_client_that_presents_no_token_in_time_is_sent_away(guarded):
    daemon = guarded("--limit", "hello-time=100ms")
    silent, unfinished = daemon.connect(), daemon.connect()
    unfinished.send(b"[" * 100)
    for client in (silent, unfinished):
        assert "within 100 ms" in client.reply()["error"]["message"]
        assert client.receive() is None


def test_the_watch_token_reads_and_changes_nothing(guarded):
    daemon = guarded()
    watcher, controller = admitted(daemon, WATCH), admitted(daemon, CONTROL)
    before = controller.call("world.get")["hash"]
    assert watcher.role == "watch"
    watcher.call("subscribe")
    assert "arm" in watcher.call("actor.pose", actor="hero")["joints"]
    for method, params in [("world.step", {}), ("world.resume", {}), ("world.destroy", {}),
                           ("world.reload", {}), ("world.snapshot", {}), ("world.what_if", {}),
                           ("world.create", {"world": "w", "script": "small.lua"}),
                           ("actor.set", {"actor": "hero", "params": {"speed": 1}}),
                           ("actor.despawn", {"actor": "hero"})]:
        assert watcher.refusal(method, **params).code == NOT_ALLOWED
    with library.Client(daemon.address, token=WATCH) as client:
        bulk = library.Bulk()
        bulk.set(1, params={"speed": 2.0})
        with pytest.raises(library.RpcError, match="may only watch"):
            client.call_bulk(bulk)
    assert controller.call("world.get")["hash"] == before
    still_serves(daemon)


def test_a_unix_socket_goes_by_its_permissions(guarded, tmp_path):
    daemon = guarded(listen=[f"unix:{tmp_path}/s"])
    assert (tmp_path / "s").stat().st_mode & 0o777 == 0o600
    assert daemon.connect().call("hello")["role"] == "control"


def test_models_and_metrics_need_a_token(guarded):
    daemon = guarded()
    url = admitted(daemon, WATCH).call("character.describe", character="figure")["model_url"]
    plain = url[url.index("/models/"):]
    assert fetch(daemon, url).body[:4] == b"glTF" and WATCH not in url
    for path in (plain, "/metrics", "/key/" + "0" * 32 + plain, "/key/" + plain):
        assert fetch(daemon, path).status == 401
        assert fetch(daemon, path, Authorization=f"Bearer {WATCH}x").status == 401
    assert fetch(daemon, url.replace(plain, "/metrics")).status == 404
    for path in (plain, "/metrics"):
        assert fetch(daemon, path, Authorization=f"bearer {WATCH}").status == 200
    assert fetch(daemon, "/").status == fetch(daemon, "/health").status == 200


async def ask_over_websocket(url, *requests, **options):
    async with websockets.connect(url.replace("http", "ws"), **options) as link:
        replies = []
        for method, params in requests:
            await link.send(json.dumps(dict(jsonrpc="2.0", id=1, method=method, params=params)))
            replies.append(json.loads(await asyncio.wait_for(link.recv(), TIMEOUT)))
        return replies


def test_a_websocket_needs_a_token_too(guarded):
    url = guarded().addresses[1]
    refused, _, allowed = asyncio.run(ask_over_websocket(
        url, ("world.list", {}), ("hello", {"token": WATCH}), ("world.list", {})))
    assert refused["error"]["code"] == NOT_ALLOWED and allowed["result"] == {"worlds": ["main"]}


def test_the_commands_and_the_python_clients_present_a_token(guarded, animd, tmp_path):
    address = guarded().address
    call = ("call", "--connect", address, "world.list")
    assert "needs a token" in run(animd, *call).stderr
    assert "wrong" in run(animd, *call, ANIMD_TOKEN="x" * 20).stderr
    assert "main" in run(animd, *call, ANIMD_TOKEN=WATCH).stdout
    assert run(animd, "watch", "--connect", address, "--frames", "1", "--token-file",
               tmp_path / "token").returncode == 0
    with pytest.raises((library.RpcError, library.ConnectionError)):
        library.Client(address, token="x" * 20)

    async def role():
        async with library.AsyncClient(address, token=CONTROL) as client:
            return (await client.call("hello"))["role"]
    assert asyncio.run(role()) == "control"


def test_a_client_presents_its_token_again_when_it_reconnects(guarded):
    daemon = guarded()
    with library.Client(daemon.address, timeout=TIMEOUT, token=WATCH) as client:
        daemon.stop()
        assert isinstance(client.poll(), library.Disconnected)
        guarded(listen=[daemon.address])
        assert client.call("hello")["role"] == "watch"


def test_sighup_takes_a_new_token_and_keeps_the_old_over_a_broken_one(guarded, tmp_path):
    daemon = guarded()
    url = admitted(daemon, WATCH).call("character.describe", character="figure")["model_url"]
    (tmp_path / "token").write_text("oops")
    daemon.process.send_signal(signal.SIGHUP)
    daemon.wait_for_log("reloading on SIGHUP")
    assert "the old tokens stay" in daemon.log and fetch(daemon, url).status == 200
    still_serves(daemon)
    (tmp_path / "token").write_text("new-" + CONTROL)
    daemon.process.send_signal(signal.SIGHUP)
    daemon.wait_for_log("reloading on SIGHUP", 2)
    assert daemon.connect().refusal("hello", token=CONTROL).code == NOT_ALLOWED
    assert admitted(daemon, "new-" + CONTROL).role == "control"
    assert fetch(daemon, url).status == 401


def make_certificate(folder, name):
    """Gives a client's context that trusts it alone."""
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-days", "2", "-subj", f"/CN={name}",
                    "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", folder / "key.pem", "-out",
                    folder / "cert.pem"], check=True, capture_output=True)
    return ssl.create_default_context(cafile=folder / "cert.pem")


def test_https_serves_pages_and_websockets_and_renews_its_certificate(guarded, tmp_path):
    first = make_certificate(tmp_path, "first")
    daemon = guarded("--tls-cert", tmp_path / "cert.pem", "--tls-key", tmp_path / "key.pem",
                     listen=(LISTEN[0], "https://127.0.0.1:0"))
    url = daemon.addresses[1]

    def health(context):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}),
                                             urllib.request.HTTPSHandler(context=context))
        with opener.open(url + "/health", timeout=TIMEOUT) as response:
            return response.read()

    assert health(first) == b"ok\n"
    text = "x" * 300_000
    *_, state = asyncio.run(ask_over_websocket(
        url, ("hello", {"token": CONTROL}), ("actor.set", {"actor": "hero", "vars": {"v": text}}),
        ("actor.get", {"actor": "hero"}), ssl=first))
    assert state["result"]["vars"] == {"v": text}

    (tmp_path / "key.pem").write_text("half written")
    daemon.process.send_signal(signal.SIGHUP)
    daemon.wait_for_log("the old certificate stays: .*key.pem")
    assert health(first) == b"ok\n"
    second = make_certificate(tmp_path, "second")
    daemon.process.send_signal(signal.SIGHUP)
    daemon.wait_for_log("reloading on SIGHUP", 2)
    assert health(second) == b"ok\n"
    with pytest.raises(OSError, match="CERTIFICATE_VERIFY_FAILED"):
        health(first)


def test_https_without_a_usable_certificate_does_not_start(animd, small_world):
    serve = ("serve", small_world, "--listen", "https://127.0.0.1:0")
    assert run(animd, *serve).returncode == 2
    result = run(animd, *serve, "--tls-cert", "absent.pem", "--tls-key", "absent.pem")
    assert result.returncode == 1 and "absent.pem: cannot be used" in result.stderr


def test_another_site_connects_only_when_it_is_allowed(serve, small_world):
    daemon = serve(small_world, "--allow-origin", "https://game.example", listen=LISTEN)
    for origin, status in [("https://game.example", 101), ("http://game.example", 403),
                           ("https://game.example.test", 403), ("null", 403)]:
        assert fetch(daemon, "/", Origin=origin, **UPGRADE).status == status
    assert fetch(daemon, "/", Host="game.example").status == 200
    assert fetch(daemon, "/", Host="other.example").status == 403


def test_worlds_come_only_from_folders_that_the_operator_named(serve, small_world, tmp_path):
    home, named = tmp_path / "home", tmp_path / "named"
    for folder in (home, named):
        folder.mkdir()
        (folder / f"{folder.name}.lua").write_text("")
    (home / "link.lua").symlink_to(small_world)
    (home / "up").symlink_to(tmp_path)
    (tmp_path / "back.lua").symlink_to(home / "home.lua")
    client = serve(home / "home.lua", "--assets", named).connect()
    for script in (str(small_world), "../small.lua", "link.lua", "up/small.lua", "../figure.glb",
                   "../back.lua", "../absent.lua"):
        assert "leads outside" in client.refusal("world.create", world="w", script=script).message
    for number, script in enumerate(("home.lua", "named.lua", str(named / "named.lua"))):
        client.call("world.create", world=f"w{number}", script=script)


def test_a_models_image_outside_those_folders_is_not_served(serve, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    for folder in (tmp_path, home):
        (folder / "skin.png").write_bytes(b"image")
    (home / "link.png").symlink_to(tmp_path / "skin.png")
    write_model(home / "m.gltf", ["skin.png", "link.png", "../skin.png"])
    daemon = serve(home / "m.gltf", listen=LISTEN)
    url = daemon.connect().call("character.describe", character="m")["model_url"]
    assert [fetch(daemon, urllib.parse.urljoin(url, name)).status
            for name in ("skin.png", "link.png", "../skin.png")] == [200, 404, 404]


def test_call_checks_the_certificate_and_presents_its_token(animd, guarded, tmp_path):
    make_certificate(tmp_path, "own")
    url = guarded("--tls-cert", tmp_path / "cert.pem", "--tls-key", tmp_path / "key.pem",
                  listen=(LISTEN[0], "https://127.0.0.1:0")).addresses[1]

    def call(address=url, **environment):
        return run(animd, "call", "--connect", address, "world.get", **environment)

    trusting = {"SSL_CERT_FILE": str(tmp_path / "cert.pem")}
    assert json.loads(call(ANIMD_TOKEN=CONTROL, **trusting).stdout)["actors"] == ["hero"]
    assert "token" in call(ANIMD_TOKEN="wrong" + CONTROL, **trusting).stderr
    assert "cannot connect" in call(ANIMD_TOKEN=CONTROL).stderr
    other_name = url.replace("127.0.0.1", "localhost")
    assert "cannot connect" in call(other_name, ANIMD_TOKEN=CONTROL, **trusting).stderr
