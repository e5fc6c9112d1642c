"""JSON-RPC as its specification has it, and its framing on a stream."""
import json
import socket
import struct
import time

import pytest

PARSE_ERROR, INVALID_REQUEST, NO_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
WRONG_STATE = -32001
LONGEST_MESSAGE = 16 << 20
HELLO = b'{"jsonrpc":"2.0","id":1,"method":"hello"}'


@pytest.fixture
def daemon(serve, small_world):
    return serve(small_world)


@pytest.fixture
def client(daemon):
    return daemon.connect()


def request(method, params):
    return f'{{"jsonrpc":"2.0","id":7,"method":"{method}","params":{params}}}'.encode()


def change(members):
    """With a valid change on either side, which a careless handler would have made."""
    return request("actor.set", f'{{"actor":"hero","teleport":true,{members},"world":"main"}}')


def notification(method, **params):
    return {"jsonrpc": "2.0", "method": method, "params": params}


def assert_refused_without_effect(client, cases, code, answered_id):
    before = client.call("world.get"), client.call("actor.get", actor="hero")
    for line, mention in cases:
        client.send(line + b"\n")
        reply = client.reply()
        assert set(reply) == {"jsonrpc", "id", "error"}, line
        assert (reply["id"], reply["error"]["code"]) == (answered_id, code), (line, reply)
        assert mention in reply["error"]["message"], (line, reply)
        assert (client.call("world.get"), client.call("actor.get", actor="hero")) == before, line


def test_hello_is_optional_and_names_the_protocol(client):
    assert client.call("world.list") == {"worlds": ["main"]}
    assert client.call("hello")["protocol"] == 1


def test_malformed_json_is_a_parse_error(client):
    lines = [b"{", b"hello", b'{"a":1,}', b"[1 2]", b"{'a':1}", HELLO + b" x", HELLO + HELLO,
             b'"\xff"', b'"\xed\xa0\x80"', b'"a\\u0000b"', b'"a\0b"', b'"\t"', b"01", b"[" * 100000,
             change('"position":[NaN,0,0]'), change('"position":[Infinity,0,0]')]
    assert_refused_without_effect(client, [(line, "") for line in lines], PARSE_ERROR, None)


def test_what_is_no_request_is_invalid(client):
    assert_refused_without_effect(client, [
        (b"1", "object"), (b"null", "object"), (b"[]", "object"), (b"{}", "jsonrpc"),
        (b'{"jsonrpc":"2.0","method":1}', "method"),
        (b'{"jsonrpc":"2.0","id":[1],"method":"hello"}', "id"),
        (b'{"jsonrpc":"2.0","id":true,"method":"hello"}', "id"),
    ], INVALID_REQUEST, None)
    assert_refused_without_effect(client, [
        (b'{"id":7,"method":"world.step"}', "jsonrpc"),
        (b'{"jsonrpc":2.0,"id":7,"method":"world.step"}', "jsonrpc"),
        (b'{"jsonrpc":"2.0","id":7,"Method":"world.step"}', "method"),
    ], INVALID_REQUEST, 7)


def test_an_unknown_method_gets_the_nearest_name(client):
    cases = [(request("world.stpe", "{}"), "'world.step'"), (request("", "{}"), "method"),
             (request("x" * 100000, "{}"), "method")]
    assert_refused_without_effect(client, cases, NO_METHOD, 7)


def test_a_wrong_argument_is_named_and_changes_nothing(client):
    moved, faster = '"position":[1,2,3]', '"params":{"speed":2}'
    assert_refused_without_effect(client, [
        (request("world.step", "[1]"), "named"),
        (request("world.step", "3"), "named"),
        (request("world.step", '{"tiks":1}'), "'ticks'"),
        (request("world.step", '{"ticks":1,"ticks":2}'), "twice"),
        *[(request("world.step", f'{{"ticks":{ticks}}}'), "'ticks'")
          for ticks in ('"1"', "true", "1.5", "-1", "1e15", "1e300", "1e999")],
        (request("world.step", '{"world":1}'), "'world'"),
        (request("world.step", '{"world":"mian"}'), "'main'"),
        (request("actor.set", f"{{{moved}}}"), "'actor'"),
        (request("actor.set", f'{{"actor":"hreo",{moved}}}'), "'hero'"),
        *[(change(f'{faster},"position":{value}'), "position")
          for value in ("1", "[1,2]", "[1,2,3,4]", '[1,2,"3"]', "[1e999,0,0]", "[1e300,0,0]")],
        *[(change(f'{moved},"rotation":{value}'), "rotation")
          for value in ("[0,0,1]", "[0,0,0,0]", "[0,0,0,-1e999]", "[0,0,0,1e200]")],
        *[(change(f'{moved},"params":{{"wave":true,"{name}":{value}}}'), name)
          for name, value in [("speed", "1e999"), ("speed", "1e300"), ("speed", '"1"'),
                              ("speed", "true"), ("speed", "null"), ("armed", "1"),
                              ("count", "1.5"), ("aim", "[1,2]"), ("aim", "[0,1e999,0]"),
                              ("sped", "1")]],
        (change(f'{faster},"vars":{{"a":1,"b":[1e999]}}'), "'vars'"),
        (change(f'{faster},"vars":{{"a":{"[" * 100}{"]" * 100}}}'), "'vars'"),
        (change(f'{faster},"vars":[1]'), "'vars'"),
        (request("actor.spawn", '{"character":"figur"}'), "'figure'"),
        (request("actor.spawn", '{"character":"figure","name":"hero"}'), "already"),
        (request("actor.spawn", '{"character":"figure","name":""}'), "name"),
        (request("actor.spawn", '{"character":"figure","params":{"speed":1e999}}'), "speed"),
        (request("actor.despawn", '{"actor":null}'), "'actor'"),
        (request("actor.send", '{"actor":"hero","name":"x","data":1e999}'), "'data'"),
        (request("actor.go", '{"actor":"hero","state":"rset"}'), "'rest'"),
        (request("actor.go", '{"actor":"hero","state":"rest","fade":-1}'), "fade"),
        (request("actor.go", '{"actor":"hero","state":"rest","time":1e999}'), "time"),
        (request("actor.follow", '{"actor":"hero","leader":"hero"}'), "itself"),
        (request("actor.pose", '{"actor":"hero","space":"wrld"}'), "'world'"),
        (request("actor.pose", '{"actor":"hero","joints":["amr"]}'), "amr"),
        (request("actor.pose", '{"actor":"hero","joints":[1]}'), "'joints'"),
    ], INVALID_PARAMS, 7)
    assert client.call("actor.spawn", character="figure")["id"] == 2


def test_ids_come_back_as_they_were_spelt(client):
    for spelling in (b"0", b"-0", b"9007199254740993", b"123456789012345678901234567890", b"0.10",
                     b"1E+2", b"1e999", b"null", b'""', b'"7"', '"é\\"😀"'.encode()):
        for method in (b"hello", b"nothing"):
            client.send(b'{"params":{"token":"5"},"x":[1,{"id":2}],"id":%s,"jsonrpc":"2.0",'
                        b'"method":"%s"}\n' % (spelling, method))
            assert b'"id":%s,' % spelling in client.stream.readline()


def test_notifications_act_and_are_never_answered(client):
    client.send(notification("world.step", ticks=2))
    client.send(notification("nothing"))
    client.send(notification("world.step", ticks="x"))
    client.send(notification("world.step", world="none"))
    client.send([notification("world.step", ticks=3), notification("actor.get", actor="none")])
    assert client.call("world.get")["tick"] == 5


def test_a_batch_runs_in_order_and_goes_on_after_errors(client):
    client.send([client.request("world.step", ticks=2), 1, notification("world.step"),
                 client.request("nothing"), client.request("world.get", world="none"),
                 client.request("world.step", ticks=4)])
    outcomes = [(reply["id"], reply["error"]["code"] if "error" in reply
                 else reply["result"]["tick"]) for reply in client.reply()]
    assert outcomes == [(1, 2), (None, INVALID_REQUEST), (2, NO_METHOD), (3, INVALID_PARAMS),
                        (4, 7)]


def test_a_batch_of_too_many_is_refused_whole(client):
    client.send([notification("world.step"), *[1] * 250000])
    assert client.reply()["error"]["code"] == INVALID_REQUEST
    assert client.call("world.get")["tick"] == 0


def test_a_batch_stops_running_when_its_replies_pass_32_mib(client):
    client.call("actor.set", actor="hero", vars={"text": "x" * (1 << 20)})
    client.send([*[client.request("actor.get", actor="hero") for _ in range(40)],
                 client.request("world.step")])
    codes = [reply.get("error", {}).get("code") for reply in client.reply()]
    assert codes == [None] * 32 + [WRONG_STATE] * 9
    assert client.call("world.get")["tick"] == 0


def test_pipelined_requests_are_answered_in_order(client):
    client.send(b"".join(json.dumps(client.request("world.step")).encode() + b"\n"
                         for _ in range(2000)))
    replies = [client.reply() for _ in range(2000)]
    assert [(each["id"], each["result"]["tick"]) for each in replies] == [
        (number, number) for number in range(1, 2001)]


def test_messages_may_arrive_a_byte_at_a_time(client):
    bulk = bytes.fromhex("02010000 09000000 046d61696e 01 057370656564 00 01 01000000 00 01"
                         "0000c03f")
    for byte in b"\r\n \n" + HELLO + b"\r\n" + struct.pack("<BI", 0, len(bulk)) + bulk:
        client.send(bytes([byte]))
        time.sleep(0.001)
    assert [client.reply()["id"], client.reply()["id"]] == [1, 9]
    assert client.call("actor.get", actor="hero")["params"]["speed"] == 1.5


def test_an_unknown_binary_message_is_an_error_and_no_more(client):
    for payload in (b"", b"\x63", b"\x02\x01", b"\n" * 100):
        client.send_binary(payload)
        assert client.reply()["error"]["code"] == INVALID_REQUEST
    assert client.call("world.get")["tick"] == 0


def test_a_half_closed_client_gets_its_replies(client):
    client.send(request("world.step", '{"ticks":5000}') + b"\n" + HELLO)
    client.socket.shutdown(socket.SHUT_WR)
    assert [client.reply()["id"], client.reply()["id"], client.receive()] == [7, 1, None]


def test_a_binary_message_cut_short_is_reported(client):
    client.send(b"\0\x10\0\0\0abc")
    client.socket.shutdown(socket.SHUT_WR)
    assert "middle" in client.reply()["error"]["message"]
    assert client.receive() is None


def test_a_message_of_16_mib_is_taken(client):
    client.send(HELLO.ljust(LONGEST_MESSAGE) + b"\n")
    assert "result" in client.reply()


@pytest.mark.parametrize("start", [b" ", struct.pack("<BI", 0, LONGEST_MESSAGE + 1)])
def test_a_longer_one_is_refused_after_earlier_replies_and_ends_the_connection(daemon, start):
    client = daemon.connect()
    client.send(request("world.step", '{"ticks":20000}') + b"\n" + start)
    client.send(b" " * (2 * LONGEST_MESSAGE) + b"\n" + request("world.step", "{}") + b"\n")
    assert client.reply()["result"]["tick"] == 20000
    assert "16 MiB" in client.reply()["error"]["message"]
    assert client.receive() is None
    assert daemon.connect().call("world.get")["tick"] == 20000


def test_a_command_in_the_body_of_an_http_request_is_not_run(daemon, client):
    client.send(b"POST / HTTP/1.1\r\nHost: localhost\r\n\r\n" + request("world.step", "{}") + b"\n")
    assert client.stream.read().startswith(b"HTTP/1.1 400 ")
    assert daemon.connect().call("world.get")["tick"] == 0
