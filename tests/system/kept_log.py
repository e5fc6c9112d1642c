"""The world in tests/fixtures/log1: what its daemon did before it was killed, and what is asked."""
import kept_save

FOLDER = kept_save.FOLDER.with_name("log1")
SCRIPT = kept_save.FOLDER / "world.lua"

# The log has a state, since an input reaches before the save, and then most other kinds of record.
STORY = [
    ("world.step", {"ticks": 6}),
    ("world.save", {}),
    ("actor.set", {"actor": "a", "vars": {"first": 1}}),
    ("world.step", {"ticks": 2}),
    ("actor.go", {"actor": "b", "state": "kick", "tick": 4}),
    ("world.step", {"ticks": 0}),
    ("world.snapshot", {}),
    ("actor.despawn", {"actor": "c"}),
    ("world.step", {"ticks": 3}),
    ("world.restore", {"snapshot": 1}),
    ("world.release", {"snapshot": 1}),
    ("actor.set", {"actor": "b", "vars": {"second": [2]}, "tick": 12}),
    ("world.pause", {}),
    ("world.step", {"ticks": 60}),
    ("actor.set", {"actor": "c", "vars": {"third": "3"}, "tick": 66}),
]


def ask(client):
    """Only what a later version of the simulation will not change."""
    world = client.call("world.get")
    actors = [client.call("actor.get", actor=name) for name in world["actors"]]
    return [world["tick"], [[actor["id"], actor["layers"]["base"]["state"],
                             {key: actor["vars"].get(key) for key in ("first", "second", "third")}]
                            for actor in actors]]
