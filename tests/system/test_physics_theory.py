"""The solver against mechanics."""
import numpy as np
import pytest

from physics_rigs import (G, add_strand, angle_between, bone_lengths, period_of, strand_rig,
                          violent)


def chain(settings):
    return f'anim.chain "p" {{ root = "j0", {settings} }}'


def swing(actor, seconds, velocity, rate=60):
    """The tip's X after a sideways push."""
    actor.call("actor.impulse", velocity=[velocity, 0, 0])
    return actor.record(round(seconds * rate))[:, 0, -1, 0]


@pytest.mark.parametrize("length", [0.1, 0.5, 2])
@pytest.mark.parametrize("two_way", ["true", "false"])
def test_a_pendulum_has_its_period(puppet, length, two_way):
    actor = puppet(strand_rig(1, (0, -length, 0)),
                   chain(f"stiffness = 0, damping = 0, two_way = {two_way}"))
    x = swing(actor, 9, 0.1 * np.sqrt(G * length))
    assert period_of(x) == pytest.approx(2 * np.pi * np.sqrt(length / G), rel=0.01)


def test_an_undamped_pendulum_keeps_its_energy(puppet):
    actor = puppet(strand_rig(1, (0, -0.2, 0)), chain("stiffness = 0, damping = 0"))
    x = swing(actor, 20, 0.5)
    rise = 0.5 ** 2 / (2 * G)
    assert x[-120:].max() == pytest.approx(np.sqrt(0.2 ** 2 - (0.2 - rise) ** 2), rel=0.01)


def test_a_double_pendulum_swings_in_its_slow_mode(puppet):
    # With equal masses and lengths the slow mode has w^2 = (2 - sqrt 2) g / L, and the lower bob
    # moves 1 + sqrt 2 times as far as the upper. Both one-way bones would have w^2 = g / L.
    actor = puppet(strand_rig(2, (0, -0.5, 0)), chain("stiffness = 0, damping = 0"))
    for y, speed in (-0.5, 0.05), (-1, 0.05 * (1 + np.sqrt(2))):
        actor.call("actor.impulse", velocity=[speed, 0, 0], position=[0, y, 0], radius=0.1)
    period = period_of(actor.record(600)[:, 0, -1, 0])
    assert period == pytest.approx(2 * np.pi / np.sqrt((2 - np.sqrt(2)) * G / 0.5), rel=0.01)


@pytest.mark.parametrize("damping", [0.5, 2, 20])
def test_velocity_decays_as_the_damping_says(puppet, damping):
    actor = puppet(strand_rig(1, (0, -1, 0)),
                   chain(f"stiffness = 0, gravity = 0, damping = {damping}"))
    steps = np.diff(np.arcsin(swing(actor, 0.2, 1)))
    assert steps[8] / steps[2] == pytest.approx(np.exp(-damping * 0.1), rel=0.005)


def test_a_swing_dies_away_at_half_the_damping(puppet):
    actor = puppet(strand_rig(1, (0, -0.25, 0)), chain("stiffness = 0, damping = 1"))
    x = swing(actor, 6, 0.2)
    peaks = np.flatnonzero((x[1:-1] > x[:-2]) & (x[1:-1] >= x[2:])) + 1
    assert -np.polyfit(peaks / 60, np.log(x[peaks]), 1)[0] == pytest.approx(0.5, rel=0.02)


@pytest.mark.parametrize("bones, hertz", [(1, 1), (1, 8), (8, 1), (8, 3)])
def test_stiffness_is_the_frequency_of_the_return(puppet, bones, hertz):
    actor = puppet(strand_rig(bones), chain(f"stiffness = {hertz}, gravity = 0, damping = 0"))
    # This push grows evenly from the root to the tip, which is the shape of the slowest swing.
    length = 0.1 * bones
    actor.call("actor.impulse", velocity=[0.3 * length * hertz, 0, 0], position=[0, -length, 0],
               radius=length)
    assert 1 / period_of(actor.record(240)[:, 0, -1, 0]) == pytest.approx(hertz, rel=0.02)


def catenary(span, length, arcs):
    """Points at those distances along a rope whose ends are level, from its left end."""
    low, high = 0.01, 100
    for _ in range(80):
        a = (low + high) / 2
        low, high = (a, high) if 2 * a * np.sinh(span / (2 * a)) > length else (low, a)
    s = arcs - length / 2
    return np.stack([span / 2 + a * np.arcsinh(s / a),
                     np.hypot(a, s) - np.hypot(a, length / 2), 0 * s], 1)


@pytest.mark.parametrize("bones, span", [(20, 0.6), (20, 0.9), (40, 0.75)])
def test_a_rope_hung_from_both_ends_is_a_catenary(puppet, bones, span):
    actor = puppet(strand_rig(bones, (1 / bones, 0, 0)),
                   chain(f"stiffness = 0, damping = 3, pin = {{ {span}, 0, 0 }}"))
    actor.step(600)
    expected = catenary(span, 1, np.linspace(0, 1, bones + 1))
    error = np.linalg.norm(actor.points() - expected, axis=1).max()
    assert error < 0.02 * -expected[:, 1].min()


@pytest.mark.parametrize("settings", ["", "stiffness = 0, damping = 0", "two_way = false",
                                      "stiffness = 50, cone = 20, bending = 1",
                                      "mass = { root = 0.01, tip = 100 }, pin = { 0.3, 0, 0 }"])
def test_rigid_bones_keep_their_length_under_violent_motion(puppet, settings):
    actor = puppet(strand_rig(10), chain(settings))
    assert np.abs(bone_lengths(actor.record(200, violent(1))) / 0.1 - 1).max() < 0.001


@pytest.mark.parametrize("settings", ["", "stiffness = 0", "stiffness = 12",
                                      "stiffness = 0, cone = 25, bending = 0.5",
                                      "stiffness = 0, stretch = 0.02"])
def test_a_long_chain_comes_to_rest_after_violent_motion(puppet, settings):
    actor = puppet(strand_rig(30, (0, -0.02, 0)), chain(f"sleep = false, {settings}"))
    actor.record(60, violent(2))
    actor.call("actor.set", position=[0, 0, 0], rotation=[0, 0, 0, 1])
    actor.step(900)
    last = actor.record(10)[:, 0]
    assert np.abs(np.diff(last, axis=0)).max() < 1e-5
    assert angle_between(last[-1, -1], np.array([0, -1, 0])) < 1


@pytest.mark.parametrize("settings", ["stiffness = 0.5, damping = 2", "stiffness = 0, bending = 1",
                                      "bending = 1, two_way = false"])
@pytest.mark.parametrize("stub", [0, 1e-4, 0.1])
def test_no_mix_of_forces_drives_a_chain_for_ever(puppet, settings, stub):
    gltf = strand_rig(2)
    add_strand(gltf, 3, "k", [(0, -stub, 0), (0, -0.1, 0), (0, -0.1, 0)])
    actor = puppet(gltf, chain(settings))
    actor.record(30, violent(6))
    actor.call("actor.set", position=[0, 0, 0], rotation=[0, 0, 0, 1])
    actor.step(1200)
    assert actor.asleep() and actor.points()[-1] == pytest.approx([0, -0.4 - stub, 0], abs=1e-3)


def test_a_bone_without_length_changes_nothing(puppet):
    gltf = strand_rig(1, (0.1, 0, 0))
    add_strand(gltf, 2, "k", [(0, 0, 0), (0.1, 0, 0), (0, 0, 0)])
    settings = chain("stiffness = 0.5, cone = 40, bending = 0.2")
    with_stubs = puppet(gltf, settings).record(60)[:, 0]
    plain = puppet(strand_rig(2, (0.1, 0, 0)), settings).record(60)[:, 0]
    assert plain[:, -1, 1].min() < -0.05
    assert with_stubs == pytest.approx(plain[:, [0, 1, 1, 2, 2]], abs=1e-5)


def test_a_limit_passes_its_reaction_up_the_chain(puppet):
    # With no bend allowed, two bobs at L and 2L are one pendulum of length (1 + 4) L / (1 + 2).
    actor = puppet(strand_rig(2, (0, -0.3, 0)), chain(
        "stiffness = 0, damping = 0, cone = { root = 180, tip = 0 }, iterations = 8"))
    assert period_of(swing(actor, 9, 0.1)) == pytest.approx(2 * np.pi * np.sqrt(0.5 / G), rel=0.01)


def test_an_elastic_bone_stretches_by_the_weight_on_it(puppet):
    actor = puppet(strand_rig(2), chain("stiffness = 0, damping = 8, stretch = 0.1"))
    actor.step(300)
    assert bone_lengths(actor.points()) == pytest.approx([0.12, 0.11], rel=0.005)


def test_a_heavy_tip_pulls_the_rope_straighter(puppet):
    # Wind of speed w drags each particle with m * damping * w, so mass alone changes no angle;
    # but a tip that feels no wind holds the rest down by its weight.
    def lean(mass):
        actor = puppet(strand_rig(2), chain(
            f"stiffness = 0, wind = {{ root = 1, tip = 0 }}, mass = {{ root = 1, tip = {mass} }}"),
            "wind = { 2, 0, 0 }")
        actor.step(400)
        return actor.points()[1, 0] / -actor.points()[1, 1]
    drag = (1 - np.exp(-4 / 120)) * 120 * 2
    assert [lean(1), lean(4)] == pytest.approx([drag / (2 * G), drag / (5 * G)], rel=0.02)


@pytest.mark.parametrize("rate, physics_rate", [(30, 120), (120, 120), (50, 120), (144, 120)])
def test_the_swing_does_not_depend_on_the_tick_rate(puppet, rate, physics_rate):
    def peak(rate):
        actor = puppet(strand_rig(4), chain("stiffness = 1, damping = 2"),
                       f"tick_rate = {rate}, physics_rate = {physics_rate}")
        path = actor.record(3 * rate, lambda tick: {
            "position": [0.05 * (1 - np.cos(2 * np.pi * tick / rate)), 0, 0]})[:, 0]
        return np.abs(path[:, -1, 0] - path[:, 0, 0]).max()
    assert peak(rate) == pytest.approx(peak(60), rel=0.02)


def test_motion_is_smooth_when_substeps_do_not_divide_a_tick(puppet):
    actor = puppet(strand_rig(1, (0, -1, 0)), chain("stiffness = 0, gravity = 0, damping = 0"),
                   "tick_rate = 50, physics_rate = 70")
    angles = np.arcsin(swing(actor, 0.5, 1, rate=50))
    assert np.diff(angles) == pytest.approx(1 / 50, rel=0.01)
