"""Keeping clips in step: inside a blend, across a transition, and between actors."""
import pytest

from rigs import near, playing

# From left to right takes a quarter of one clip, and half of the other, across its end.
MARKED_SECOND = 'clip "second" { markers = { left = 0.25, right = 0.5 } }'
MARKED_DOUBLE = 'clip "double" { markers = { { "right", at = 0.5 }, { "left", at = 1.5 } } }'
RIDE = """params = { pace = 1 }, layer "base" {
  state "horse" { play = clip "second", speed = "pace" },
  state "rider" { play = clip "double" }, state "lean" { play = clip "half" } },"""


def blend(*entries):
    return playing("anim.blend { %s }" % ", ".join("{ %s, %s }" % entry for entry in entries))


def phase_gap(stage):
    gap = stage.layer(actor="rider")["phase"] - stage.layer(actor="horse")["phase"]
    return (gap + 0.5) % 1 - 0.5


def mounted(play, extra=""):
    """The rider is spawned first, so that it would tick before its leader."""
    stage = play(RIDE + extra)
    for name in ("rider", "horse"):
        stage.call("actor.spawn", character="rig", name=name)
    stage.go("rider", actor="rider", fade=0)
    stage.step(40)
    return stage


def test_a_blend_shares_one_phase_over_the_weighted_mean_length(play):
    stage = play(blend((3, 'clip "second"'), (1, 'clip "double"')))
    stage.step(30)
    phase = 0.5 / 1.25
    assert stage.position() == near([0, 0.75 * phase, 0.25 * 2 * phase])
    assert stage.layer()["phase"] == near(phase)


def test_a_clip_of_no_length_does_not_shorten_the_cycle(play):
    stage = play(blend((1, 'clip "still"'), (1, 'clip "second"')))
    stage.step(30)
    assert stage.position() == near([1.5, 0.25, 0])


def test_a_clip_can_run_free_of_its_blend(play):
    stage = play(blend((1, 'clip "second"'), (1, 'clip "double" { sync = false }')))
    stage.step(75)
    assert stage.position() == near([0, 0.25 / 2, 1.25 / 2])


def test_a_backwards_clip_shares_the_cycle(play):
    stage = play(blend((1, 'clip "second"'), (1, 'clip "double" { speed = -2 }')))
    stage.step(15)
    assert stage.position() == near([0, 0.25 / 2, 1.5 / 2])


def test_markers_line_up_inside_a_blend(play):
    stage = play(blend((1, MARKED_SECOND), (1, MARKED_DOUBLE)))
    for _ in range(45):
        stage.step(4)
        _, first, second = (2 * part for part in stage.position())
        since_left = (first - 0.25) % 1
        feet = since_left / 0.25 if since_left < 0.25 else 1 + (since_left - 0.25) / 0.75
        assert (second - 1.5 - feet + 1) % 2 - 1 == near(0, 1e-3)


def test_a_marked_blend_still_lasts_the_mean_length(play):
    stage = play(blend((1, MARKED_SECOND), (1, MARKED_DOUBLE)))
    stage.step(10)
    before = stage.position()
    stage.step(90)
    assert stage.position() == near(before)


def test_a_marked_clip_with_all_the_weight_plays_at_its_own_pace(play):
    times = play(blend((0, MARKED_SECOND), (1, MARKED_DOUBLE))).track(130, axis=2)
    assert [(b - a) % 2 for a, b in zip(times, times[1:])] == near([1 / 60] * 129)


def test_a_synced_transition_matches_markers(play):
    stage = play(f"""params = {{ go = false }}, layer "base" {{
      state "a" {{ play = {MARKED_SECOND},
        to "b" {{ when = {{ go = true }}, sync = true, fade = 0 }} }},
      state "b" {{ play = {MARKED_DOUBLE} }} }}""")
    stage.step(18)  # a fifth of the way from left to right
    stage.set(go=True)
    assert stage.track(1, axis=2) == near([1.7 + 1 / 60])


@pytest.mark.parametrize("ticks, time", [(6, 0.04), (45, 1.1), (60, 2)])
def test_between_one_shots_the_ends_count_as_markers(play, ticks, time):
    stage = play("""params = { go = false }, layer "base" {
      state "a" { play = clip "second" { loop = false, markers = { hit = 0.5 } },
        to "b" { when = { go = true }, sync = true, fade = 0 } },
      state "b" { play = clip "double" { loop = false, markers = { hit = 0.2 } }, speed = 0 } }""")
    stage.step(ticks)
    stage.set(go=True)
    assert stage.track(1, axis=2) == near([time])


def test_a_synced_source_stays_in_step_while_it_fades(play):
    stage = play("""params = { go = false }, layer "base" {
      state "a" { play = clip "second", to "b" { when = { go = true }, sync = true, fade = 1 } },
      state "b" { play = clip "double" } }""")
    stage.step(15)
    stage.set(go=True)
    stage.step(30)
    assert stage.position() == near([0, 0.5 / 2, 1 / 2])


def test_a_follower_falls_into_step_without_a_jump_and_stays_there(play):
    stage = mounted(play)
    assert abs(phase_gap(stage)) > 0.3
    stage.call("actor.follow", actor="rider", leader="horse")
    stage.step()
    assert abs(phase_gap(stage)) > 0.25
    stage.step(30)
    for pace in (1, 2.5, 0, -1):
        stage.set("horse", pace=pace)
        for ticks in (1, 37):
            stage.step(ticks)
            assert phase_gap(stage) == near(0, 1e-6)


def test_a_follower_enters_its_next_state_in_step(play):
    stage = mounted(play)
    stage.call("actor.follow", actor="rider", leader="horse")
    stage.go("lean", actor="rider")
    stage.step()
    assert phase_gap(stage) == near(0, 1e-6)


@pytest.mark.parametrize("method, actor", [("actor.follow", "rider"), ("actor.despawn", "horse")])
def test_a_follower_carries_on_at_its_own_pace(play, method, actor):
    stage = mounted(play)
    stage.call("actor.follow", actor="rider", leader="horse")
    stage.step(35)
    stage.call(method, actor=actor)
    stage.step(30)
    assert stage.layer(actor="rider")["phase"] == near(0.25 + 0.25)
    assert "leader" not in stage.layer(actor="rider")


def test_following_begins_and_ends_from_lua(play):
    stage = mounted(play, "on_event = function(actor, e) actor:follow(e.data, { fade = 0 }) end")
    stage.call("actor.send", actor="rider", name="mount", data="horse")
    stage.step(2)
    assert phase_gap(stage) == near(0, 1e-6)
    stage.call("actor.send", actor="rider", name="dismount")
    stage.step(31)
    assert phase_gap(stage) == near(-0.25)


def test_actors_cannot_follow_in_a_ring(play):
    stage = mounted(play)
    stage.call("actor.follow", actor="rider", leader="horse")
    for leader in ("rider", "horse"):
        error = stage.client.refusal("actor.follow", actor="horse", leader=leader)
        assert "following itself" in error.message


def test_a_very_long_line_of_followers_still_ticks(play):
    stage = play(RIDE, world="""on_tick = function(world)
      local last = world:actor "hero"
      for _ = 1, world.tick == 1 and 40000 or 0 do
        local ahead = world:spawn "rig"
        last:follow(ahead)
        last = ahead
      end
    end""")
    stage.step(3)
    assert stage.layer()["leader"] == "rig-2"
