"""examples/course.lua does what it says."""
import numpy as np
import pytest

from ik_rigs import rotate
from mover_tools import depths, read_level

TICKS = 800


@pytest.fixture
def run(serve, examples):
    """For each tick: its events, actor.get of the hero and of the foe, and the hero's hips."""
    client = serve(examples / "course.lua").connect()
    asks = [("world.step", {}), ("actor.get", {"actor": "hero"}), ("actor.get", {"actor": "foe"}),
            ("actor.pose", {"actor": "hero", "joints": ["hips"]})]
    results = [result for _ in range(TICKS // 100) for result in client.batch(*asks * 100)]
    return results[::4], results[1::4], results[2::4], results[3::4]


def states_of(ticks):
    states = [got["layers"]["base"]["state"] for got in ticks]
    return [state for i, state in enumerate(states) if not i or state != states[i - 1]]


def test_it_is_short(examples):
    assert len((examples / "course.lua").read_text().splitlines()) < 150


def test_it_runs_up_stairs_vaults_two_walls_lunges_and_plays_its_scene(run, examples):
    steps, hero, foe, poses = run
    events = [event for step in steps for event in step["events"]]
    assert [event["name"] for event in events if not event["name"].startswith("thrust")] == [
        "weapon.hit", "peace"]
    assert states_of(hero)[:8] == [
        "move", "vault", "move", "vault", "move", "lunge", "move", "wave"]
    assert states_of(foe)[:4] == ["move", "stagger", "move", "wave"]
    path = np.array([got["position"] for got in hero])
    assert depths(read_level(examples / "course.glb"), path).max() < 1e-3
    assert all(got["grounded"] for got in hero)
    for z, height in ((-4.6, 1.2), (3.15, 0.6), (7.15, 1.1)):
        assert path[abs(path[:, 2] - z).argmin(), 1] == pytest.approx(height, abs=0.02)
    # The steps are 15 cm high, and it takes them at 4 m/s.
    on_stairs = np.flatnonzero((path[:300, 2] > -9) & (path[:300, 2] < -4.6))
    hips = np.array([poses[tick]["joints"]["hips"]["position"][1] for tick in on_stairs])
    assert abs(np.diff(hips, 2)).max() < 0.02 and (hips - path[on_stairs, 1]).min() > 0.6

    lunge = [tick for tick, got in enumerate(hero) if got["layers"]["base"]["state"] == "lunge"]
    hit = next(event["tick"] for event in events if event["name"] == "weapon.hit")
    assert hit in lunge and np.linalg.norm(foe[hit - 3]["velocity"]) == pytest.approx(1.4, abs=0.01)
    apart = np.subtract(foe[lunge[-1]]["position"], hero[lunge[-1]]["position"])
    assert rotate(hero[lunge[-1]]["rotation"], [0, 0, 1]) @ apart > 0.95 * np.linalg.norm(apart)
