"""What `world.step` reports of its actors."""
from busy_world import deliver, random_inputs, serve_busy


def rows(report):
    return [(name, report["ids"][i], report["positions"][3 * i:3 * i + 3],
             report["rotations"][4 * i:4 * i + 4], report["states"][i])
            for i, name in enumerate(report["names"])]


def row_of(client, name):
    got = client.call("actor.get", actor=name)
    return (name, got["id"], got["position"], got["rotation"],
            [layer["state"] for layer in got["layers"].values()])


def test_it_agrees_with_actor_get_after_random_late_inputs(serve, examples):
    client = serve_busy(serve, examples).connect()
    deliver(client, random_inputs(3, 0, 90), 3, 90)
    for ticks in 0, 1, 7:
        report = client.call("world.step", ticks=ticks, report=True)["report"]
        names = client.call("world.get")["actors"]
        assert len(names) > 1 and rows(report) == [row_of(client, name) for name in names]


def test_named_actors_come_once_in_that_order_if_they_exist(serve, small_world):
    client = serve(small_world).connect()
    client.batch(*[("actor.spawn", {"character": "figure", "name": name}) for name in "abc"])
    client.call("actor.despawn", actor="b", tick=1)
    step = client.call("world.step", actors=["c", "b", "hero", "c", "nobody"])
    assert rows(step["report"]) == [row_of(client, "c"), row_of(client, "hero")]
    assert rows(client.call("world.step", actors=[])["report"]) == []
    assert "report" not in client.call("world.step")
