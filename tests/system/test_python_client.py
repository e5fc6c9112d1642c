"""The blocking and the asyncio Python client, against a real daemon and a faulty one."""
import asyncio
import inspect
import json
import os
import signal
import socket
import struct
import tempfile
import threading
from array import array
from pathlib import Path
from time import monotonic

import pytest
from pytest import approx

from animd import (AnimdError, AsyncClient, Bulk, Client, Connected, ConnectionError, DecodeError,
                   Disconnected, Event, Failure, Frame, Notification, Reply, RpcError,
                   read_report)
from harness import TIMEOUT
from small_world import ENDLESS

VECTORS = Path(__file__).resolve().parents[2] / "protocol/vectors"


class Awaited:
    """An AsyncClient that is used like a Client, so that one test serves for both."""

    def __init__(self, address, timeout):
        self.loop, self.client = asyncio.new_event_loop(), AsyncClient(address, timeout=timeout)

    def __getattr__(self, name):
        def run(*arguments, **keywords):
            result = getattr(self.client, name)(*arguments, **keywords)
            return self.loop.run_until_complete(result) if inspect.isawaitable(result) else result
        return run


@pytest.fixture(params=["blocking", "asyncio"])
def connect(request):
    clients = []

    def make(address, timeout=TIMEOUT):
        clients.append((Client if request.param == "blocking" else Awaited)(
            address, timeout=timeout))
        if request.param == "asyncio":
            clients[-1].__getattr__("__aenter__")()
        return clients[-1]

    yield make
    for client in clients:
        client.close()
        if request.param == "asyncio":
            client.loop.close()


@pytest.fixture
def daemon(serve, small_world):
    return serve(small_world)


@pytest.fixture
def client(connect, daemon):
    return connect(daemon.address)


def expect(client, *kinds):
    messages = [client.poll(TIMEOUT) for _ in kinds]
    assert [type(message) for message in messages] == list(kinds), messages
    return messages


def test_calls_and_their_errors(client):
    assert client.call("world.step", ticks=3)["tick"] == 3
    for params, code in [({"actor": "hreo"}, -32602), ({"actor": "\0"}, -32700)]:
        with pytest.raises(RpcError) as refusal:
            client.call("actor.get", **params)
        assert refusal.value.code == code
    for value in (float("nan"), "x" * (16 << 20)):
        with pytest.raises(ValueError):
            client.call("actor.set", actor="hero", vars={"value": value})
    client.call("actor.set", actor="hero", vars={"text": "é\n" * 1000000})
    assert client.call("actor.get", actor="hero")["vars"] == {"text": "é\n" * 1000000}
    client.call("actor.set", actor="hero", position=array("f", [1, 2, 3]))
    assert client.call("actor.get", actor="hero")["position"] == [1, 2, 3]
    assert client.poll(0) is None


def test_recipes_are_refused_with_what_to_use(client):
    with pytest.raises(ValueError, match='cannot evaluate recipes.*"packed"'):
        client.subscribe(format="recipe")


def test_batches(client):
    calls = ("world.step", {}), ("nothing", {}), ("world.step", {"ticks": 2})
    with pytest.raises(RpcError, match="nothing"):
        client.batch(calls)
    first, error, last = client.batch(calls, return_errors=True)
    assert (first["tick"], error.code, last["tick"]) == (4, -32601, 6)
    assert client.batch([]) == [] and client.batch(calls[:1])[0]["tick"] == 7
    with pytest.raises(TypeError, match="a list of pairs"):
        client.batch(calls[0])


def test_what_is_sent_without_waiting_is_answered_by_a_message(client):
    bulk = Bulk()
    bulk.set(99, position=(0, 0, 0))
    numbers = [client.send("world.step"), client.send_bulk(bulk)]
    reply, failure = expect(client, Reply, Failure)
    assert [reply.request, failure.request] == numbers
    assert (reply.result["tick"], failure.error.code) == (1, -32602)


def test_a_bulk_message_does_what_actor_set_does(client, small_world):
    client.call("world.create", world="twin", script=small_world.name)
    change = {"params": {"speed": 0.1, "armed": True, "count": 3, "aim": [1, 2, 0.5], "wave": True},
              "position": [1, 2, 3], "rotation": [0, 1, 0, 0], "teleport": True}
    bulk = Bulk("twin")
    bulk.set(1, **change)
    client.call_bulk(bulk)
    client.call("actor.set", actor="hero", **change)
    assert client.call("world.get", world="twin") == client.call("world.get")


def test_moves_are_read_back_from_a_step_and_a_rider_is_passed_over(client):
    client.call("actor.spawn", character="figure", name="rider")
    client.call("actor.attach", actor="rider", to="hero", offset=[0, 2, 0])
    bulk = Bulk()
    for id in 1, 2:
        bulk.set(id, move=(1, 0, 3), params={"wave": True})
    assert (client.call_bulk(bulk), client.call_bulk(Bulk())) == ([2], [])
    assert read_report(client.call("world.step", report=True)) == {
        "hero": (1, (1, 0, 3), (0, 0, 0, 1), ["rest"]),
        "rider": (2, (1, 2, 3), (0, 0, 0, 1), ["reach"])}
    with pytest.raises(ValueError, match="report=True"):
        read_report(client.call("world.step"))


def test_a_bulk_message_waits_for_its_tick(client):
    bulk = Bulk(tick=2)
    bulk.set(1, position=(7, 0, 0))
    client.call_bulk(bulk)
    for x in (0, 7):
        client.call("world.step")
        assert client.call("actor.get", actor="hero")["position"][0] == x


@pytest.mark.parametrize("encoding, tolerance", [("raw", 1e-5), ("packed", 0.001)])
def test_frames_agree_with_actor_pose(serve, connect, examples, encoding, tolerance):
    client = connect(serve(examples / "demo.lua").address)
    name = client.call("world.get")["actors"][0]
    subscription = client.subscribe(format=encoding, actors=[name], events=False)
    client.call("world.step", ticks=40)
    frames = expect(client, *[Frame] * 41)
    assert [(each.subscription, each.tick) for each in frames] == [
        (subscription.id, tick) for tick in range(41)]
    assert subscription.latest is frames[-1] is subscription.sample(monotonic() + 10)
    actor = frames[-1].actors[name]
    for space in ("model", "world"):
        wanted = client.call("actor.pose", actor=name, space=space)["joints"]
        assert set(wanted) == set(actor.rig.joint_names)
        for joint, transform in zip(actor.rig.joint_names, actor.joint_transforms(space)):
            assert transform.position == approx(wanted[joint]["position"], abs=tolerance)


def test_events_notifications_and_unsubscribing(client):
    gone, kept = client.subscribe(), client.subscribe(format="json", rate=1)
    client.call("actor.send", actor="hero", name="poke", data={"hard": True})
    client.call("world.step")
    gone.close()
    client.call("world.destroy")
    frame, event, end = expect(client, Notification, Event, Notification)
    assert (frame.method, frame.subscription, end.method) == ("frame", kept.id, "world.destroyed")
    assert event == Event("main", kept.id, "1:hero:poke:0", 1, "hero", "poke", {"hard": True})
    with pytest.raises(RpcError):
        client.subscribe()
    assert (gone.is_closed, kept.is_closed) == (True, False)
    gone.close()
    assert client.poll(0.01) is None
    client.close()
    assert kept.is_closed


def test_subscriptions_outlast_the_daemon(serve, connect, small_world):
    with tempfile.TemporaryDirectory() as folder:
        daemon = serve(small_world, listen=[f"unix:{folder}/animd"])
        client = connect(daemon.address)
        client.call("world.create", world="other", script=small_world.name)
        client.subscribe().close()
        moving = client.subscribe(near={"position": [100, 0, 0], "radius": 1})
        orphan = client.subscribe(world="other", frames=False)
        assert expect(client, Frame)[0].actors == {}
        assert daemon.stop() == 0
        expect(client, Notification, Notification, Disconnected)
        moving.move((0, 0, 0), 5)
        with pytest.raises(ConnectionError):
            client.call("hello")
        assert client.poll(0.1) is None

        serve(small_world, listen=[daemon.address])
        _, key, failure = expect(client, Connected, Frame, Failure)
        assert (key.subscription, key.is_key, list(key.actors)) == (moving.id, True, ["hero"])
        assert failure.subscription == orphan.id and "other" in str(failure.error)
        moving.move((100, 0, 0), 1)
        client.call("world.step")
        change, frame = expect(client, Notification, Frame)
        assert (change.params["left"], frame.actors) == (["hero"], {})


def test_a_late_reply_is_dropped(daemon, client):
    daemon.process.send_signal(signal.SIGSTOP)
    os.waitpid(daemon.process.pid, os.WUNTRACED)
    try:
        getattr(client, "client", client).timeout = 0.01
        with pytest.raises(TimeoutError):
            client.call("world.step", ticks=5)
        with pytest.raises(TimeoutError):
            client.subscribe()
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    getattr(client, "client", client).timeout = TIMEOUT
    assert client.call("world.step")["tick"] == 6
    assert client.poll(0) is None


def test_a_daemon_that_is_not_there(connect, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address in (f"tcp://localhost:{deaf.getsockname()[1]}", f"unix:{tmp_path}/none"):
            with pytest.raises(ConnectionError, match="cannot connect.*is 'animd serve' running"):
                connect(address)
    for address in ("localhost:1", "tcp://localhost", "tcp://localhost:65536", "unix:"):
        with pytest.raises(ValueError, match="write unix:PATH or tcp://HOST:PORT"):
            connect(address)


def test_an_address_of_another_protocol_is_explained(connect, serve, small_world):
    web = serve(small_world, listen=["http://127.0.0.1:0"]).address
    with pytest.raises(ValueError, match="is for browsers; use the daemon's tcp://"):
        connect(web)
    with pytest.raises(ValueError, match="does not speak NATS"):
        connect(web.replace("http", "nats"))
    with pytest.raises(AnimdError, match="HTTP.*tcp://"):
        connect(web.replace("http", "tcp")).call("world.get")


@pytest.fixture
def impostor():
    """Answers the first request of each connection with the next of the given runs of bytes, in
    which ID stands for that request's. Then it waits for the client to hang up."""
    def answer(listener, scripts):
        for script in scripts:
            with listener.accept()[0] as link, link.makefile("rb") as lines:
                link.sendall(script.replace(b"ID", b"%d" % json.loads(lines.readline())["id"]))
                if not script:
                    link.shutdown(socket.SHUT_WR)
                lines.read()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        def start(*scripts):
            threading.Thread(target=answer, args=(listener, scripts), daemon=True).start()
            return f"tcp://127.0.0.1:{listener.getsockname()[1]}"
        yield start


def test_a_frame_out_of_sequence_is_one_failure_and_then_a_key_frame(connect, impostor):
    messages = [bytes.fromhex(step["message"])
                for step in json.loads((VECTORS / "packed_first.json").read_text())["steps"]]
    key, _, *later = [struct.pack("<BI", 0, len(message)) + message for message in messages]
    start = key + b'{"id":ID,"result":{"subscription":1}}\n'
    client = connect(impostor(start + b"".join(later), start))
    number = client.subscribe().id
    _, failure, _, _, again = expect(client, Frame, Failure, Disconnected, Connected, Frame)
    assert isinstance(failure.error, DecodeError) and failure.subscription == number
    assert again.is_key


def test_what_a_later_daemon_may_add_is_passed_over(connect, impostor):
    steps = json.loads((VECTORS / "packed_first.json").read_text())["steps"]
    key = bytes.fromhex(steps[0]["message"])
    event = {"world": "main", "subscription": 1, "id": "1::a:0", "tick": 1, "actor": None,
             "name": "a", "data": None, "new": 1}
    client = connect(impostor(
        b'{"id":ID,"result":{"subscription":1,"new":1},"new":1}\n' + b"\0\1\0\0\0\x63"
        + b'{"method":"world.new"}\n' + json.dumps({"method": "event", "params": event}).encode()
        + b"\n" + struct.pack("<BI", 0, len(key)) + key))
    client.subscribe()
    assert expect(client, Notification, Event, Frame)[0].method == "world.new"


def test_nonsense_ends_the_connection_with_an_error(connect, impostor):
    scripts = [b"HTTP/1.1 400\r\n", b"5\n", b"[]\n", b'{"id":0,"result":{}}\n', b"\xff\n",
               b'{"id":ID,"error":5}\n', b'{"id":ID,"result":null}\n', b'{"method":"event"}\n',
               b'{"method":"event","params":{}}\n', b"[" * 100000 + b"\n", b"\0\1\0\0\0\1",
               b"\0\xff\xff\xff\xff"]
    client = connect(impostor(*scripts, b""))
    for _ in scripts:
        with pytest.raises(ConnectionError, match="closed the connection"):
            client.subscribe()
    with pytest.raises(ConnectionError, match="hung up"):
        client.call("hello")
    expect(client, *[Failure, Disconnected, Connected] * len(scripts), Disconnected)


def test_tasks_share_a_client_and_closing_it_ends_them_all(daemon):
    async def collect(client):
        return [message.tick async for message in client]

    async def main():
        async with AsyncClient(daemon.address, timeout=TIMEOUT) as client:
            await client.subscribe(rate=60 / 10 ** 9)
            watcher = asyncio.create_task(collect(client))
            steps = await asyncio.gather(*[client.call("world.step") for _ in range(50)])
            assert [step["tick"] for step in steps] == list(range(1, 51))
            endless = asyncio.create_task(client.call("world.step", ticks=ENDLESS))
            await asyncio.sleep(0.01)
        assert await watcher == [0]
        with pytest.raises(ConnectionError):
            await endless

    asyncio.run(asyncio.wait_for(main(), TIMEOUT))
