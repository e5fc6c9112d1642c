"""The simulation of strand hair."""
import numpy as np
import pytest

from hair_rigs import (COLLIDER_SHAPES, PONYTAIL, PONYTAIL_SCALE, SKULL, SKULL_RADIUS, drive, hair,
                       head_rig, ponytail_parts, read_tfx, shake, straight, unplaced, wig)
from physics_rigs import (G, Puppet, angle_between, bone_lengths, kernel_sets, period_of, script,
                          strand_rig, violent)

LIMP = "stiffness = 0, bending = 0,"
ON_SKULL = 'anim.collider "skull" { joint = "head", radius = 0.1 },'
TURN = [0, np.sin(0.6), 0, np.cos(0.6)]


def chord(strand):
    return strand[..., -1, :] - strand[..., 0, :]


def furthest(a, b):
    return np.linalg.norm(a - b, axis=-1).max(-1)


def real_hair(serve, assets, tmp_path, parts):
    head_rig(SKULL).save(tmp_path / "rig.glb")
    return Puppet(serve(script(parts), "--assets", assets / "hair"))


def shake_and_walk(p):
    """Yields the strands as the head sees them: hanging, at moments of the walk, and after it."""
    p.step(150)
    yield p.strands()
    for end in (23, 49, 75, 90):
        drive(p, range(p.client.call("world.get")["tick"] - 149, end + 1), lambda t: shake(t, 1.4))
        yield unplaced(p.strands(), **shake(end, 1.4))
    p.step(150)
    yield unplaced(p.strands(), **shake(90, 1.4))


def test_the_ponytail_keeps_its_lengths_stays_out_of_the_head_and_returns(serve, assets, tmp_path):
    authored = np.concatenate([read_tfx(assets / "hair" / name) for name in PONYTAIL])
    authored *= PONYTAIL_SCALE
    assert authored.shape == (4933, 16, 3)
    lengths = bone_lengths(authored)
    allowed = np.minimum(np.linalg.norm(authored - SKULL, axis=-1), SKULL_RADIUS) - 0.001
    moments = list(shake_and_walk(real_hair(serve, assets, tmp_path, ponytail_parts())))
    for strands in moments:
        assert abs(bone_lengths(strands) / lengths - 1).max() < 0.01
        assert (np.linalg.norm(strands - SKULL, axis=-1) >= allowed).all()
        assert abs(strands[:, :2] - authored[:, :2]).max() < 1e-5
    assert furthest(moments[2], moments[0]).max() > 0.1
    assert (furthest(moments[-1], moments[0]) < 0.02 * lengths.sum(1)).all()


def test_the_mohawk_keeps_its_lengths_stands_up_and_returns(serve, assets, tmp_path):
    authored = read_tfx(assets / "hair/Ratboy_mohawk.tfx")
    lengths = bone_lengths(authored).sum(1)
    # Its shortest strand is 7 micrometres, in coordinates that a float rounds by a quarter of one.
    rounding = 2e-6
    moments = list(shake_and_walk(real_hair(serve, assets, tmp_path, hair("Ratboy_mohawk.tfx"))))
    for strands in moments:
        assert (abs(bone_lengths(strands).sum(1) - lengths) < 0.01 * lengths + rounding).all()
    assert (furthest(moments[0], authored) < 0.25 * lengths + rounding).all()
    assert (furthest(moments[-1], moments[0]) < 0.02 * lengths + rounding).all()


def test_a_limp_strand_swings_like_a_pendulum(puppet):
    p = puppet(head_rig(), hair([straight((0.1, -0.995, 0), 0.5, 2)], LIMP + "damping = 0"))
    period = period_of(p.record(400)[:, 0, -1, 0])
    assert period == pytest.approx(2 * np.pi * (0.5 / G) ** 0.5, 0.01)


@pytest.mark.parametrize("points", [2, 16])
def test_a_whole_strand_returns_to_its_style_at_the_rate_of_its_stiffness(puppet, points):
    settings = "stiffness = 2, falloff = 0, bending = 0, damping = 0, gravity = 0"
    p = puppet(head_rig(), hair([straight((0, 1, 0), points=points)], settings))
    p.call("actor.impulse", velocity=[0.1, 0, 0])
    assert period_of(p.record(120)[:, 0, -1, 0]) == pytest.approx(0.5, 0.05)


def test_the_style_holds_less_toward_the_tip_and_short_strands_droop_alike(puppet):
    strands = [straight((1, 0, 0), length) for length in (0.2, 0.01)]
    p = puppet(head_rig(), hair(strands, "bending = 0, falloff = 0.6, settle = 4"))
    droops = angle_between(np.diff(p.strands(), axis=1), np.array([1, 0, 0]))
    assert (np.diff(droops[0]) > 0).all() and droops[1] == pytest.approx(droops[0], abs=0.1)


def test_bending_keeps_a_curl_that_has_turned_as_a_whole(puppet):
    turns = np.linspace(0, 4 * np.pi, 13)
    curl = np.stack([0.005 * turns, 0.02 * np.sin(turns), 0.02 * np.cos(turns)], -1)

    def straightening(bending):
        p = puppet(head_rig(), hair([curl], f"stiffness = 0, bending = {bending}, settle = 6"))
        return np.linalg.norm(chord(p.points())) / np.linalg.norm(chord(curl))
    assert straightening(0) > 3 and straightening(1) < 2


@pytest.mark.parametrize("settings, world", [
    ("", "wind = { 2, 0, 0 }"), ("flow = { 2, 0, 0 }, wind = 0", "wind = { 0, 0, 9 }")])
def test_wind_and_water_blow_a_limp_strand_to_where_drag_balances_weight(puppet, settings, world):
    p = puppet(head_rig(), hair([straight((0, -1, 0))], LIMP + "damping = 5, " + settings), world,
               rotation=TURN)
    p.step(400)
    assert angle_between(chord(p.points()), np.array([5 * 2, -G, 0])) < 1


def test_settings_are_live_and_wake_sleeping_hair(puppet):
    p = puppet(head_rig(), "params = { in_water = false }," + hair(
        [straight((1, 0, 0))],
        LIMP + "damping = 8, gravity = function(a) return a.params.in_water and -1 or 1 end"))
    p.step(400)
    assert p.asleep() and chord(p.points()) == pytest.approx([0, -0.3, 0], abs=0.002)
    p.set(in_water=True)
    p.call("actor.impulse", velocity=[0.1, 0, 0])
    p.step(500)
    assert p.asleep() and chord(p.points()) == pytest.approx([0, 0.3, 0], abs=0.002)
    p.set(in_water=False)
    p.step()
    assert not p.asleep()


@pytest.mark.parametrize("shape", COLLIDER_SHAPES)
def test_strands_rest_on_each_kind_of_collider(puppet, shape):
    fan = [straight((np.cos(a), 0, np.sin(a)), points=16) for a in np.arange(0.3, 6, 0.7)]
    p = puppet(head_rig((0, 0.3, 0), rotation=TURN), f'anim.collider "c" {{ {shape} }},' +
               hair(fan, LIMP + 'radius = 0.005, colliders = { "c" }'))
    record = p.record(90)
    assert COLLIDER_SHAPES[shape](record).min() == pytest.approx(0.005, abs=1e-4)
    assert abs(bone_lengths(record) - 0.02).max() < 1e-6


def test_a_moving_collider_pushes_through_the_style(puppet):
    ball = """params = { at = anim.vec3(-0.5, -0.2, 0) },
      anim.collider "c" { offset = "at", radius = 0.1 },"""
    p = puppet(head_rig(), ball + hair([straight((0, -1, 0), points=16)], 'colliders = { "c" }'))
    p.record(30, lambda tick: {"params": {"at": [-0.5 + tick / 60, -0.2, 0]}})
    p.step(60)
    assert np.linalg.norm(p.points() - [0, -0.2, 0], axis=-1).min() == pytest.approx(0.1, abs=1e-4)
    assert p.points()[-1, 0] > 0.05


# Each crosses the plane z = 0 at the param "at".
BARS = {"capsule": 'offset = "near", to_offset = "beyond", radius = 0.02',
        "swung capsule": 'offset = { 0, -0.15, -2 }, to_offset = "far", radius = 0.02',
        "box": 'offset = "at", size = { 0.04, 0.04, 1 }'}


@pytest.mark.parametrize("rate", [60, 120, 240])
@pytest.mark.parametrize("speed", [4, 9, 20])
@pytest.mark.parametrize("bar", BARS)
def test_a_fast_collider_sweeps_a_strand_over_itself(puppet, bar, speed, rate):
    def place(x):
        return {"at": [x, -0.15, 0], "near": [x, -0.15, -1], "beyond": [x, -0.15, 1],
                "far": [1.5 * x, -0.15, 1]}
    params = ", ".join(f"{name} = anim.vec3(0, 0, 0)" for name in place(0))
    parts = f'params = {{ {params} }}, anim.collider "c" {{ {BARS[bar]} }},'
    p = puppet(head_rig(), parts + hair([straight((0, -1, 0), points=24)], 'colliders = { "c" }'),
               f"tick_rate = {rate}", params=place(-0.21))
    p.step(2)
    places = -0.21 + speed * np.arange(int(0.55 * rate / speed) + 3) / rate
    record = p.record(len(places) - 1, lambda tick: {"params": place(places[tick])})[:, 0]
    # The strand is 0.3 m long and hangs from above the bar, so its tip can only get by over it.
    assert record[:, -1, 1].max() > -0.15
    assert abs(bone_lengths(record) - 0.3 / 23).max() < 1e-6


def test_a_fast_collider_that_misses_leaves_the_swing_as_it_is(puppet):
    def swing(height):
        p = puppet(head_rig(), f"""params = {{ at = anim.vec3(0, {height}, 0) }},
          anim.collider "c" {{ offset = "at", radius = 0.01 }},""" +
                   hair([straight((0.1, -0.995, 0), 0.5, 2)], LIMP + 'colliders = { "c" }'))
        return p.record(60, lambda tick: {"params": {"at": [0.2 * (tick // 3 % 2), height, 0]}})
    assert swing(0.2) == pytest.approx(swing(5), abs=0.002)


def test_what_was_authored_inside_a_collider_stays_in_its_style(puppet):
    strands = wig(20, radius=0.08)
    p = puppet(head_rig(), ON_SKULL + hair(strands, 'gravity = 0, colliders = { "skull" }'))
    p.step(20)
    assert p.strands() == pytest.approx(strands, abs=1e-5)


def test_the_swing_is_the_same_at_any_tick_rate(puppet):
    def peak(rate):
        p = puppet(head_rig(), hair([straight((0, -1, 0))]), f"tick_rate = {rate}")
        record = p.record(rate, lambda t: {"position": [0.05 * (1 - np.cos(6 * t / rate)), 0, 0]})
        return abs(chord(record)[..., 0]).max()
    assert [peak(30), peak(100), peak(240)] == pytest.approx([peak(120)] * 3, 0.05)


@pytest.mark.parametrize("flagged", [True, False])
def test_a_teleport_is_not_felt(puppet, flagged):
    p = puppet(head_rig((0, 1, 0)), hair(wig(5)))
    p.client.call("actor.spawn", character="rig", name="twin")
    p.step(5)
    place = {"position": [100, 0, 0], "rotation": TURN}
    p.call("actor.set", teleport=flagged, **place)
    p.step(5)
    assert unplaced(p.strands(), **place) == pytest.approx(p.strands(actor="twin"), abs=1e-4)


@pytest.mark.parametrize("setting", ["inertia = 0, gravity = 0", "weight = 0"])
def test_hair_without_inertia_or_weight_rides_on_its_actor(puppet, setting):
    p = puppet(head_rig((0.1, 1, 0)), hair(wig(5), setting))
    drive(p, range(1, 11), lambda tick: shake(tick, 2))
    assert unplaced(p.strands(), **shake(10, 2)) == pytest.approx(wig(5), abs=1e-5)


def test_roots_follow_a_joint_that_a_chain_swings(puppet):
    rig = strand_rig(2, bone=(0.1, 0, 0))
    p = puppet(rig, 'anim.chain "c" { root = "j0" },'
               'anim.hair "p" { joint = "j2", strands = { { { 0.2, 0, 0 }, { 0.3, 0, 0 } } } }')
    p.step(20)
    assert p.points()[0] == pytest.approx(p.points(part="c")[-1], abs=1e-5)
    assert p.points()[0, 1] < -0.01


def test_hair_and_its_colliders_grow_with_their_joint(puppet):
    rig = head_rig()
    rig.animation("grow")
    rig.channel(0, "scale", [0, 1], [[2, 2, 2]] * 2)
    p = puppet(rig, 'anim.layer "l" { anim.state "s" { play = anim.clip "grow" } },' + ON_SKULL +
               hair(wig(9), LIMP + 'colliders = { "skull" }'))
    assert p.strands() == pytest.approx(2 * wig(9), abs=1e-6)
    p.step(60)
    assert np.linalg.norm(p.strands()[:, 3:], axis=-1).min() == pytest.approx(0.2, abs=1e-4)


def test_a_tenth_of_the_strands_stands_in_for_the_rest(puppet):
    strands = wig(600, points=8)
    p = puppet(head_rig(), "params = { detail = 1 }," + ON_SKULL +
               hair(strands, 'detail = "detail", colliders = { "skull" }'))
    p.client.call("actor.spawn", character="rig", name="coarse", params={"detail": 0.1})
    for actor in ("a", "coarse"):
        p.call("actor.impulse", actor=actor, velocity=[1.5, 0, 0])
    p.step(4)
    full, coarse = p.strands(), p.strands(actor="coarse")
    assert 60 <= (furthest(full, coarse) == 0).sum() <= 64
    assert furthest(full, coarse).mean() < 0.2 * furthest(full, strands).mean()
    assert bone_lengths(coarse) == pytest.approx(bone_lengths(strands), abs=1e-6)
    assert np.linalg.norm(coarse, axis=-1).min() > 0.1 - 1e-5

    p.call("actor.set", actor="coarse", params={"detail": 1})
    p.step()
    assert furthest(p.strands(actor="coarse"), coarse).max() < 1.5 / 60
    p.step(200)
    assert p.strands(actor="coarse") == pytest.approx(p.strands(), abs=1e-3)


def test_a_reload_keeps_the_swing_and_a_reset_ends_it(puppet):
    p = puppet(head_rig(), hair(wig(9), LIMP))
    p.step(10)
    swung = p.strands()
    p.daemon.script.write_text(script(hair(wig(9), "gravity = 0")))
    p.client.call("world.reload")
    assert p.strands() == pytest.approx(swung, abs=1e-6) and furthest(swung, wig(9)).max() > 0.01
    p.call("actor.reset_physics")
    p.step()
    assert p.strands() == pytest.approx(wig(9), abs=1e-6)


def test_a_snapshot_holds_the_hair_and_cosmetic_hair_stays_out_of_the_hash(puppet):
    p = puppet(head_rig(), hair(wig(9)) + hair(wig(9), "cosmetic = true", name="q"))
    drive(p, range(5), shake)
    snapshot = p.client.call("world.snapshot")["snapshot"]
    drive(p, range(5, 10), shake)
    strands, state = p.strands(), p.client.call("world.get")["hash"]
    p.client.call("world.restore", snapshot=snapshot)
    watched = p.strands(part="q")
    drive(p, range(5, 10), shake)
    assert (p.strands() == strands).all() and p.client.call("world.get")["hash"] == state
    moved = furthest(unplaced(p.strands(part="q"), **shake(9)), unplaced(watched, **shake(4)))
    assert moved.min() > 0.001


@pytest.mark.parametrize("seed", range(3))
def test_violence_breaks_no_length_and_all_kernel_sets_and_threads_agree(serve, tmp_path, seed):
    random = np.random.default_rng(seed)
    strands = [strand[:random.integers(2, 13)] for strand in wig(300, seed=seed)]
    strands += [np.zeros((4, 3)), straight((0, 1, 0), 1e-6), np.repeat(straight((1, 0, 0)), 2, 0)]
    head_rig((0, 0.05, 0)).save(tmp_path / "rig.glb")
    colliders = "".join(f'anim.collider "c{i}" {{ {shape} }},'
                        for i, shape in enumerate(COLLIDER_SHAPES))
    settings = (f'colliders = {{ "*" }}, radius = 0.01, detail = 0.8, damping = {seed},'
                f"stiffness = {[0, 4, 1e9][seed]}, bending = {random.random()}")
    text = script(ON_SKULL + colliders + hair(strands, settings), "wind = { 9, 0, 0 }, gusts = 1")
    results = []
    for threads, kernels in enumerate(kernel_sets(), 1):
        p = Puppet(serve(text, "--threads", threads, env={"ANIMD_SIMD": kernels}))
        drive(p, range(15), violent(seed))
        results.append((p.call("actor.points", part="p"), p.client.call("world.get")["hash"]))
    assert all(result == results[0] for result in results)
    for now, authored in zip(results[0][0]["strands"], strands):
        assert bone_lengths(np.array(now)) == pytest.approx(bone_lengths(authored), abs=1e-6)
