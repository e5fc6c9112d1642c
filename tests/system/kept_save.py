"""The world in tests/fixtures/save1: how it got to where it was saved, and what is asked of it."""
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "fixtures/save1"

STORY = [
    ("actor.set", {"actor": "a", "params": {"speed": 0.7, "mouth": 1}}),
    ("actor.attach", {"actor": "c", "to": "b", "socket": "head"}),
    ("actor.follow", {"actor": "b", "leader": "a"}),
    ("world.step", {"ticks": 20}),
    ("actor.set", {"actor": "a", "params": {"kick": True}, "position": [0.2, 0, 0]}),
    ("actor.go", {"actor": "b", "state": "kick", "fade": 0.4}),
    ("actor.send", {"actor": "b", "name": "poke"}),
    ("world.step", {"ticks": 3}),
    ("actor.send", {"actor": "a", "name": "poke", "data": {"by": [1, "x"]}}),
    ("actor.set", {"actor": "b", "params": {"speed": 1}, "tick": 25}),
    ("actor.despawn", {"actor": "c"}),
    ("actor.attach", {"actor": "b", "to": "a", "socket": "head"}),
]

LOOK = [(method, {"actor": name}) for name in "ab" for method in ("actor.get", "actor.pose")]
QUESTIONS = [*LOOK, ("actor.pose", {"actor": "c", "time": 22.5 / 60}), ("world.step", {"ticks": 5}),
             *LOOK, ("actor.points", {"actor": "a", "part": "lock"})]
