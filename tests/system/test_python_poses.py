"""The Python client's interpolation, spaces and bulk message, by hand calculation."""
from dataclasses import replace
from math import sqrt

import pytest
from pytest import approx

from animd import Actor, Bulk, Frame, Hair, Rig, RootMotion, Timeline, Transform

HALF = sqrt(0.5)
STILL, ONES = (0, 0, 0, 1), (1, 1, 1)
RIG = Rig("figure", ("hip",), (-1,), ("smile",), ("grip",), has_root_motion=True)


def actor(x, rotation=STILL, **changes):
    joint = Transform((0, 2 * x, 0), rotation, (1 + x, 1, 1))
    return replace(Actor("hero", 1, RIG, 0, (x, 0, 0), rotation, (joint,), (x / 8,), (-x,),
                         RootMotion((x, 0, 0), 100 * x)), **changes)


def frame(tick, *actors, **changes):
    """At 10 ticks a second."""
    return replace(Frame("main", 1, 0, tick, tick, tick / 10, 10, 1, False, 0,
                         {each.name: each for each in actors}), **changes)


def timeline_of(*frames, delay=0.2):
    """Each arrives on time, on a clock that is 100 s ahead of the world's."""
    timeline = Timeline(delay)
    for each in frames:
        timeline.add(each, 100 + each.time)
    return timeline


def test_everything_is_blended():
    hero = timeline_of(frame(0, actor(0)), frame(1, actor(4))).at(0.025).actors["hero"]
    assert hero.position + hero.joints[0].position + hero.joints[0].scale == approx(
        (1, 0, 0, 0, 2, 0, 2, 1, 1))
    assert hero.morphs + hero.curves == approx((0.125, -1))
    assert (*hero.root_motion.position, hero.root_motion.yaw) == approx((1, 0, 0, 100))


@pytest.mark.parametrize("earlier, later, between", [
    ([3, 990, 1000, 1], [3, 30, 1000, 1], [3, 10, 1000, 1]),
    ([3, 1000, 1000, 1], [3, 1000, 1000, 1], [3, 1000, 1000, 1]),
    ([3.002, 100, 1000, 1], [1, 20, 500, 0.5, 2.998, 200, 1000, 0.5],
     [3, 150, 1000, 0.75, 1, 20, 500, 0.25]),
    ([3, 600, 1000, 1], [3, 10, 1000, 0.2, 3, 620, 1000, 0.8],
     [3, 610, 1000, 0.9, 3, 10, 1000, 0.1]),
    ([1, 0, 0, 0.1, 2, 0, 0, 0.2, 3, 0, 0, 0.3, 4, 0, 0, 0.4], [5, 0, 0, 1],
     [5, 0, 0, 0.5, 4, 0, 0, 0.2, 3, 0, 0, 0.15, 2, 0, 0, 0.1]),
], ids=["seam", "finished", "new slot", "restart", "five"])
def test_playing_clips_are_followed_from_slot_to_slot(earlier, later, between):
    names = tuple(f"{kind}.{n}" for n in range(4) for kind in ("clip", "ms", "length", "weight"))

    def playing(curves):
        return actor(0, rig=Rig("walker", (), (), (), names), joints=(), morphs=(),
                     curves=(*curves, *[0] * 16)[:16])
    timeline = timeline_of(frame(0, playing(earlier)), frame(1, playing(later)))
    assert timeline.at(0.05).actors["hero"].curves == approx(playing(between).curves)


@pytest.mark.parametrize("teleports, x", [(0, 1), (1, 0)])
def test_hair_is_blended_unless_it_teleports(teleports, x):
    def hair(x, teleports):
        strands = (((0, 0, 0), (x, -1, 0)),)
        return (Hair("hero", "mane", "", 1, teleports, (x, 0, 0), STILL, 1, strands, ((0, 0),)),)
    timeline = timeline_of(frame(0, hair=hair(0, 0)), frame(1, hair=hair(4, teleports)))
    assert timeline.at(0.025).hair == hair(x, 0)


@pytest.mark.parametrize("sign", [1, -1])
def test_rotations_go_the_shorter_way(sign):
    quarter_turn = (0, sign * HALF, 0, sign * HALF)
    timeline = timeline_of(frame(0, actor(0)), frame(1, actor(0, quarter_turn)))
    hero = timeline.at(0.05).actors["hero"]
    # The sine and cosine of 22.5 degrees.
    assert hero.rotation == hero.joints[0].rotation == approx((0, 0.38268343, 0, 0.92387953))


@pytest.mark.parametrize("later", [
    frame(6, actor(4, teleports=1)), frame(6, actor(4, id=2)), frame(6, actor(4), epoch=1),
    frame(6, actor(4), sequence=0), frame(6, actor(4, rig=replace(RIG, character="other"))),
    frame(6), frame(6, actor(4, name="newcomer")),
], ids=["teleport", "respawn", "epoch", "resubscribed", "rig", "despawn", "spawn"])
def test_a_break_is_never_blended(later):
    timeline = timeline_of(frame(5, actor(0)), later)
    assert timeline.at(0.599).actors == {"hero": actor(0)}
    assert timeline.at(0.6) == later


def test_lost_frames_are_bridged_and_nothing_is_extrapolated():
    timeline = timeline_of(frame(1, actor(1)), frame(5, actor(9), is_key=True))
    assert [timeline.at(time).actors["hero"].position[0] for time in (0, 0.2, 7)] == approx(
        [1, 3, 9])
    assert Timeline().sample() is None and Timeline().at(0) is None


def test_a_second_frame_of_one_tick_replaces_the_first():
    timeline = timeline_of(frame(0, actor(0)), frame(0, actor(2), epoch=1, sequence=1),
                           frame(1, actor(4), epoch=1, sequence=2))
    assert timeline.at(0.05).actors["hero"].position[0] == approx(3)


def test_a_sample_is_the_delay_late_and_jitter_hardly_moves_it():
    timeline = timeline_of(*[frame(tick, actor(tick)) for tick in range(4)])
    assert timeline.sample(100.35).actors["hero"].position[0] == approx(1.5)
    timeline.add(frame(4, actor(4)), 100.45)  # 50 ms late, of which the clock takes 2%
    assert timeline.sample(100.45).time == approx(0.249)
    assert timeline.sample(100.40).time == approx(0.249)
    assert timeline.sample(200).time == 0.4


def test_the_usual_delay_is_two_frames_and_50_ms():
    timeline = timeline_of(*[frame(tick) for tick in range(5)], delay=None)
    assert timeline.sample(100.4).time == approx(0.15)


@pytest.mark.parametrize("change", [0.2, 0.1, -0.1, -0.2])
def test_the_delay_comes_back_after_a_change_of_latency(change):
    timeline = timeline_of(*[frame(tick) for tick in range(10)], delay=0.15)
    for tick in range(10, 23):
        timeline.add(frame(tick), 100 + change + tick / 10)
    assert timeline.sample(102.2 + change).time == approx(2.2 - 0.15, abs=0.01)


def test_a_paused_or_restarted_world_shows_at_once():
    timeline = timeline_of(frame(50, actor(0)))
    timeline.add(frame(51, actor(1)), 300)
    assert timeline.sample(300).time == approx(5.1)
    timeline.add(frame(0, actor(7)), 301)
    assert timeline.sample(301).actors["hero"].position[0] == 7


def test_old_frames_are_forgotten():
    # The newest is at 9.9 s, and 0.45 s before it lies between ticks 94 and 95.
    assert timeline_of(*[frame(tick) for tick in range(100)]).at(0).tick == 94


def test_joints_in_model_and_world_space():
    rig = Rig("arm", ("shoulder", "hand"), (-1, 0), scale=2)
    joints = (Transform((0, 1, 0), (0, 0, HALF, HALF), (3, 1, 1)),
              Transform((1, 0, 0), STILL, ONES))
    hero = Actor("hero", 1, rig, 0, (10, 0, 0), (HALF, 0, 0, HALF), joints)
    # The shoulder stretches +X threefold and turns it to +Y, and the actor turns +Y to +Z.
    assert sum(hero.joint_transform("hand", "model"), ()) == approx(
        (0, 8, 0, 0, 0, HALF, HALF, 6, 2, 2))
    assert sum(hero.joint_transform("hand"), ()) == approx((10, 0, 8, 0.5, -0.5, 0.5, 0.5, 6, 2, 2))
    assert hero.joint_matrices()[1] == approx((0, 0, 6, 0, -2, 0, 0, 0, 0, -2, 0, 0, 10, 0, 8, 1))
    # Bound one unit along the hand's +X, which is +Z in the world and six times as long.
    skin = {"joints": ["hand"], "inverse_binds": [[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 1]]}
    assert hero.skin_palette(skin)[0][12:] == approx((10, 0, 14, 1))
    with pytest.raises(KeyError, match="no joint 'hnad'; did you mean 'hand'"):
        hero.joint_transform("hnad")
    with pytest.raises(ValueError):
        hero.joint_transform("hand", "local")


def test_a_bulk_message_is_as_specified_and_a_mistake_leaves_no_trace():
    bulk = Bulk("w")
    bulk.set(7, params={"s": 1.5})
    for mistake in ({"position": (1, 2)}, {"params": {"new": 1, "bad": "text"}},
                    {"params": {str(number): 0 for number in range(255)}}):
        with pytest.raises(ValueError):
            bulk.set(9, **mistake)
    bulk.set(8, params={"b": True, "s": 2}, position=(1, 0, 0), teleport=True)
    assert bulk.encode(9) == bytes.fromhex(
        "02 01 0000 09000000 01 77  02 01 73 01 01 62 02  02"
        "07000000 00 01 000000000000f83f"
        "08000000 05 0000803f 00000000 00000000 03 0000000000000040 01")


def test_an_actor_at_a_lower_rate_is_blended_between_its_own_poses():
    timeline = timeline_of(*(
        frame(tick, actor(tick // 3 * 3, tick=tick // 3 * 3, interval=3),
              actor(tick, name="near", id=2, tick=tick, interval=1)) for tick in range(8)),
        delay=None)

    def places(shown):
        return [each.position[0] for each in shown.actors.values()]
    for half in range(2, 15):
        assert places(timeline.at(half / 20)) == approx([min(half / 2, 6), half / 2])
    # One tick, three, and 50 ms behind.
    assert places(timeline.sample(100.7)) == approx([2.5, 2.5])
