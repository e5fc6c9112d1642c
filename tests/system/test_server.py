"""Listening, limits on clients, and shutting down."""
import json
import os
import shlex
import shutil
import signal
import socket
import stat
import tempfile
from pathlib import Path

import pytest

from gltf_builder import run
from small_world import begin_endless_step

ANY_PORT = "tcp://127.0.0.1:0"


@pytest.fixture
def socket_path():
    """Not in tmp_path, which may be too long for a socket."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder) / "animd.sock"


def failure_to_listen(animd, script, *addresses, status=1):
    result = run(animd, "serve", script, *[f"--listen={address}" for address in addresses])
    assert (result.returncode, result.stdout) == (status, "")
    assert "listening on" not in result.stderr.replace("cannot listen on", "")
    return result.stderr


def test_every_address_leads_to_the_same_worlds(serve, small_world, socket_path):
    daemon = serve(small_world, listen=[ANY_PORT, "tcp://localhost:0", f"unix:{socket_path}"])
    assert [daemon.connect(address).call("world.step")["tick"]
            for address in daemon.addresses] == [1, 2, 3]
    assert "warning" not in daemon.log


def test_ipv6(serve, small_world):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    daemon = serve(small_world, listen=["tcp://[::1]:0"])
    assert daemon.address.startswith("tcp://[::1]:")
    assert daemon.connect().call("world.get")["actors"] == ["hero"]


@pytest.mark.parametrize("scheme", ["tcp", "http"])
def test_a_port_in_use_fails_and_leaves_no_socket_file(animd, small_world, socket_path, scheme):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"{scheme}://127.0.0.1:{taken.getsockname()[1]}"
        message = failure_to_listen(animd, small_world, f"unix:{socket_path}", address)
    assert f"cannot listen on {address}: address already in use" in message
    assert not socket_path.exists()


def test_a_port_is_free_again_at_once(serve, small_world):
    first = serve(small_world)
    first.connect().call("hello")
    assert first.stop() == 0
    assert serve(small_world, listen=[first.address]).connect().call("world.get")["tick"] == 0


def test_a_socket_file_can_be_opened_to_a_group(serve, small_world, socket_path):
    serve(small_world, "--socket-mode", "660", listen=[f"unix:{socket_path}"])
    assert stat.S_IMODE(socket_path.stat().st_mode) == 0o660


def test_a_socket_file_is_private_and_goes_with_the_daemon(serve, small_world, socket_path):
    daemon = serve(small_world, listen=[f"unix:{socket_path}"])
    assert stat.S_IMODE(socket_path.stat().st_mode) == 0o600
    assert daemon.stop() == 0
    assert not socket_path.exists()


def test_a_stale_socket_is_replaced_and_a_live_one_is_not(animd, serve, small_world, socket_path):
    with socket.socket(socket.AF_UNIX) as crashed:
        crashed.bind(str(socket_path))
    daemon = serve(small_world, listen=[f"unix:{socket_path}"])
    assert "already in use" in failure_to_listen(animd, small_world, f"unix:{socket_path}")
    assert daemon.connect().call("world.get")["tick"] == 0


def test_a_file_in_the_way_is_left_alone(animd, small_world, socket_path):
    socket_path.write_text("precious")
    assert str(socket_path) in failure_to_listen(animd, small_world, f"unix:{socket_path}")
    assert socket_path.read_text() == "precious"
    assert "no such file" in failure_to_listen(animd, small_world, f"unix:{socket_path}.d/sock")


def test_a_socket_path_is_never_cut_short(animd, serve, small_world, socket_path):
    longest = str(socket_path).ljust(107, "x")
    assert "107" in failure_to_listen(animd, small_world, f"unix:{longest}x", status=2)
    serve(small_world, listen=[f"unix:{longest}"]).connect().call("hello")
    assert os.listdir(socket_path.parent) == [Path(longest).name]


def test_a_client_that_does_not_read_its_replies_is_disconnected(serve, small_world):
    daemon = serve(small_world)
    deaf, other = daemon.connect(), daemon.connect()
    other.call("actor.set", actor="hero", vars={"text": "x" * (1 << 20)})
    deaf.send((json.dumps(deaf.request("actor.get", actor="hero")) + "\n").encode() * 100)
    daemon.wait_for_log("disconnected a client that does not read")
    assert other.call("world.step")["tick"] == 1
    assert len(deaf.stream.read()) < 100 << 20


def test_clients_may_vanish_at_any_point(serve, small_world):
    daemon = serve(small_world, paused=False)
    line = b'{"jsonrpc":"2.0","id":1,"method":"subscribe"}\n'
    for length in range(0, 2 * len(line) + 1, 4):
        client = daemon.connect()
        client.send((line * 2)[:length])
        client.close()
    survivor = daemon.connect()
    survivor.call("subscribe", format="json")
    assert survivor.wait_for("frame")["tick"] < survivor.wait_for("frame")["tick"]


def test_a_client_past_the_descriptor_limit_is_told_so(animd, serve, small_world, tmp_path):
    limited = tmp_path / "limited.sh"
    limited.write_text(f'#!/bin/sh\nulimit -n 64\nexec {shlex.quote(str(animd))} "$@"\n')
    limited.chmod(0o700)
    daemon = serve(small_world, program=limited)
    clients = [daemon.connect() for _ in range(32)]
    assert "too many connections" in daemon.connect().reply()["error"]["message"]
    assert [client.call("world.step")["tick"] for client in clients] == list(range(1, 33))


def test_a_watched_folder_may_be_replaced(serve, tmp_path):
    def install(version, remove):
        (tmp_path / "new").mkdir()
        (tmp_path / "new/part.lua").write_text(f'print "version {version}"')
        remove(tmp_path / "lib")
        (tmp_path / "new").rename(tmp_path / "lib")

    install(1, lambda folder: None)
    daemon = serve('require "lib.part"', "--watch")
    for version, remove in [(2, shutil.rmtree), (3, lambda folder: folder.rename(tmp_path / "old")),
                            (4, shutil.rmtree)]:
        install(version, remove)
        daemon.wait_for_log(f"version {version}")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_long_step_and_answers_what_waits(serve, small_world, how):
    daemon = serve(small_world)
    stepper, waiter = daemon.connect(), daemon.connect()
    waiter.call("world.create", world="running", script=small_world.name, paused=False)
    begin_endless_step(stepper)
    waiter.send(b"".join(json.dumps(waiter.request(method)).encode() + b"\n"
                         for method in ["hello", *["world.reload"] * 20]))
    waiter.reply()
    daemon.process.send_signal(how)
    for client in [stepper, *[waiter] * 20]:
        assert client.reply()["error"]["message"] == "the daemon is stopping"
    assert waiter.receive() is None
    assert daemon.process.wait() == 0
    assert f"stopping on {how.name}" in daemon.log


def test_more_signals_do_not_spoil_a_shutdown(serve, small_world, socket_path):
    daemon = serve(small_world, listen=[f"unix:{socket_path}", "http://127.0.0.1:0"], paused=False)
    while daemon.process.poll() is None:
        daemon.process.send_signal(signal.SIGTERM)
    assert daemon.process.returncode == 0
    assert not socket_path.exists()


@pytest.mark.slow
def test_a_runaway_script_cannot_prevent_a_shutdown(serve, socket_path):
    script = 'require("animd").world { on_tick = function() print "in" while true do end end }'
    daemon = serve(script, "--limit", "callback-time=100s", listen=[f"unix:{socket_path}"],
                   paused=False)
    daemon.wait_for_log(r"\] in$")
    assert daemon.stop() == 1
    assert "still running" in daemon.log and not socket_path.exists()
