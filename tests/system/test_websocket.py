"""The protocol over WebSocket, with an independent implementation as the client."""
import asyncio
import json
import signal
import struct

import pytest
import websockets

from harness import TIMEOUT

LONGEST_MESSAGE = 16 << 20
MEBIBYTE = "é" * (1 << 19)


@pytest.fixture
def daemon(serve, small_world):
    return serve(small_world, listen=("tcp://127.0.0.1:0", "http://127.0.0.1:0"))


@pytest.fixture
def talk(daemon):
    """Runs a coroutine function with an open WebSocket."""
    async def connected(conversation):
        url = daemon.addresses[1].replace("http://", "ws://")
        async with websockets.connect(url, max_size=None, max_queue=1, ping_interval=None,
                                      open_timeout=TIMEOUT) as link:
            await asyncio.wait_for(conversation(link), TIMEOUT)

    return lambda conversation: asyncio.run(connected(conversation))


def request(method, number=1, **params):
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params},
                      ensure_ascii=False)


async def ask(link, message):
    await link.send(message)
    return json.loads(await link.recv())


def test_a_text_message_is_a_request_or_batch_and_errors_end_nothing(talk):
    async def conversation(link):
        for broken in ("", "{", request("hello") + "\n" + request("hello")):
            assert (await ask(link, broken))["error"]["code"] == -32700
        assert (await ask(link, b""))["error"]["code"] == -32600
        await (await link.ping())
        replies = await ask(link, f"[\n{request('world.step')},\n{request('world.step', 2)}\n]")
        assert [reply["result"]["tick"] for reply in replies] == [1, 2]

    talk(conversation)


def test_binary_messages_have_no_prefix_and_may_be_fragmented(daemon, talk):
    bulk = bytes.fromhex("02010000 09000000 046d61696e 01 057370656564 00 01 01000000 00 01"
                         "0000c03f")

    async def conversation(link):
        await link.send(request("subscribe", format="raw"))
        assert struct.unpack_from("<4B3IQ", await link.recv()) == (1, 1, 0, 1, 1, 0, 0, 0)
        assert json.loads(await link.recv())["result"] == {"subscription": 1}
        assert (await ask(link, [bulk[:3], b"", bulk[3:]]))["id"] == 9
        actor = await ask(link, list(request("actor.get", actor="hero")))
        assert actor["result"]["params"]["speed"] == 1.5

    talk(conversation)


def test_big_messages_pass_both_ways(talk):
    async def conversation(link):
        await ask(link, request("actor.set", actor="hero", vars={"text": MEBIBYTE * 3}))
        actor = await ask(link, request("actor.get", actor="hero"))
        assert actor["result"]["vars"] == {"text": MEBIBYTE * 3}
        assert "result" in await ask(link, request("hello").ljust(LONGEST_MESSAGE))

    talk(conversation)


def test_a_message_over_16_mib_closes_the_connection_as_too_big(talk):
    async def conversation(link):
        with pytest.raises(websockets.ConnectionClosed) as closed:
            await ask(link, request("hello").ljust(LONGEST_MESSAGE + 1))
        assert closed.value.rcvd.code == 1009

    talk(conversation)


def test_more_input_than_is_queued_is_all_answered_in_order(talk):
    async def conversation(link):
        await link.send(request("world.step", 0, ticks=100000))
        for number in range(1, 301):
            await link.send(request("world.step", number).ljust(40000 if number < 200 else 0))
        for number in range(301):
            assert json.loads(await link.recv())["result"]["tick"] == 100000 + number

    talk(conversation)


def test_a_slow_reader_loses_no_reply(daemon, talk):
    other = daemon.connect()
    other.call("actor.set", actor="hero", vars={"text": MEBIBYTE})

    async def conversation(link):
        for number in range(20):
            await link.send(request("actor.get", number, actor="hero"))
        await link.send(request("world.step", 20))
        while other.call("world.stats")["tick"] == 0:
            await asyncio.sleep(0.01)
        assert [json.loads(await link.recv())["id"] for _ in range(21)] == list(range(21))

    talk(conversation)


def test_one_that_does_not_read_is_disconnected(daemon, talk):
    daemon.connect().call("actor.set", actor="hero", vars={"text": MEBIBYTE})

    async def conversation(link):
        link.transport.pause_reading()
        for number in range(100):
            await link.send(request("actor.get", number, actor="hero"))
        daemon.wait_for_log("disconnected a client that does not read")
        link.transport.resume_reading()
        with pytest.raises(websockets.ConnectionClosed):
            for _ in range(100):
                await link.recv()

    talk(conversation)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_shutdown_answers_and_says_that_it_is_going_away(daemon, talk, how):
    async def conversation(link):
        await link.send(request("subscribe", format="json", rate=60 / 1000))
        await link.send(request("world.step", 2, ticks=100_000_000))
        for _ in range(3):
            await link.recv()
        daemon.process.send_signal(how)
        errors = []
        with pytest.raises(websockets.ConnectionClosed) as closed:
            while True:
                errors.append(json.loads(await link.recv()).get("error"))
        assert {"code": -32001, "message": "the daemon is stopping"} in errors
        assert closed.value.rcvd.code == 1001

    talk(conversation)
    assert daemon.process.wait(TIMEOUT) == 0
