"""What a newcomer types into nc, and the advice that comes back."""
import json


def test_each_broken_line_says_what_to_do(serve, small_world):
    client = serve(small_world).connect()
    start = '{"jsonrpc":"2.0","id":1,"method":"world.step"'
    for line, code, advice in [
            ("world.get", -32700, 'one line of JSON, as in {"jsonrpc":"2.0","id":1,'),
            (start + ' "params":{}}', -32700, "column 47: expected ',' or '}'"),
            ("{'method':'world.get'}", -32700, "double quotes"),
            ("{", -32700, "one line"),
            ('{"id":1,"method":"world.get"}', -32600, 'needs "jsonrpc":"2.0"'),
            (start + ',"parms":{"ticks":3}}', -32602, "no member 'parms'; its arguments go in"),
            (start + ',"ticks":3}', -32602, 'its arguments go in "params"'),
            (start + ',"params":[3]}', -32602, "an object of named arguments")]:
        client.send(line.encode() + b"\n")
        error = client.reply()["error"]
        assert error["code"] == code and advice in error["message"], line
    assert client.call("world.get")["tick"] == 0


def test_the_request_that_is_held_up_as_an_example_works(serve, small_world):
    client = serve(small_world).connect()
    client.send(b"help\n")
    example = json.loads(client.reply()["error"]["message"].split("as in ")[1])
    client.send({**example, "traceparent": "other members are passed over"})
    assert client.reply()["result"]["tick"] == 0
    client.send({"jsonrpc": "2.0", "id": 2, "method": "world.get", "traceparent": "without params"})
    assert client.reply()["result"]["tick"] == 0


def test_each_wrong_call_says_what_to_do(serve, small_world):
    client = serve(small_world, paused=False).connect()
    hero = {"actor": "hero"}
    for method, params, advice in [
            ("world.list", {"world": "main"}, "no argument 'world'; world.list takes none"),
            ("actor.sett", {}, "did you mean 'actor.set'?"),
            ("spawn", {}, "did you mean 'actor.spawn'?"),
            ("world.spawn", {}, "did you mean 'actor.spawn'?"),
            ("actor.emit", {}, "did you mean 'actor.send'?"),
            ("world.locate", {}, "only a fleet has it"),
            ("world.step", {}, "call world.pause first, or serve with --paused"),
            ("world.get", {"world": "mian"}, "did you mean 'main'?"),
            ("world.save", {}, "serve with --state DIR"),
            ("actor.get", {"actor": "hreo"}, "did you mean 'hero'?"),
            ("actor.get", {"name": "hero"}, "actor.get takes world, actor"),
            ("actor.set", {**hero, "postion": [0, 0, 0]}, "did you mean 'position'?"),
            ("actor.set", {**hero, "speed": 1}, "actor.set takes world, tick, actor, params"),
            ("actor.set", {**hero, "params": {"sped": 1}}, "did you mean 'speed'?"),
            ("actor.set", {**hero, "rotation": [0, 90, 0]}, "must be [x, y, z, w]"),
            ("actor.pose", {**hero, "joints": ["Arm"]}, "did you mean 'arm'?"),
            ("actor.pose", {**hero, "time": 1.7e9}, "outside the history, which spans 0 to"),
            ("subscribe", {"joints": ["amr"]}, "did you mean 'arm'?")]:
        assert advice in client.refusal(method, **params).message
