"""The solver's short cuts: strands solved a few at a time, and joints taken to be at rest."""
import numpy as np
import pytest

from gltf_builder import Builder, turn
from physics_rigs import Puppet, add_strand, kernel_sets, script, violent

STRANDS, BONES = 11, 5
SWING = "stiffness = 1, damping = { root = 3, tip = 1 }, bending = 0.4"


def fan_rig():
    gltf = Builder()
    base = gltf.node("base")
    for strand in range(STRANDS):
        bone = (0.05 * np.cos(strand), -0.05 - 0.01 * strand, 0.05 * np.sin(strand))
        add_strand(gltf, base, f"s{strand:02}_", [(strand / 10, 0, 0)] + [bone] * BONES)
    return gltf


@pytest.mark.parametrize("strand", [0, 5, 6, STRANDS - 1])
def test_a_strand_among_many_moves_as_it_does_alone(puppet, strand):
    among = puppet(fan_rig(), f'anim.chain "p" {{ root = "s*_0", {SWING} }}')
    alone = puppet(fan_rig(), f'anim.chain "p" {{ root = "s{strand:02}_0", {SWING} }}')
    together, single = among.record(20, violent(1)), alone.record(20, violent(1))
    assert np.ptp(single[:, 0, -1] - single[:, 0, 0], axis=0).max() > 0.1
    assert np.array_equal(together[:, strand], single[:, 0])


def test_a_full_batch_of_actors_moves_as_each_does_alone(puppet, serve):
    parts = f"""anim.collider "ball" {{ offset = {{ 0.5, -0.4, 0 }}, radius = 0.2 }},
                anim.chain "p" {{ root = "s*_0", colliders = {{ "ball" }}, {SWING} }}"""
    expected = puppet(fan_rig(), parts).record(20, violent(2))
    for name in kernel_sets():
        actor = Puppet(serve(script(parts), env={"ANIMD_SIMD": name}))
        for index in range(1, 20):
            actor.client.call("actor.spawn", character="rig", rotation=turn([0, 0, 1], 9 * index))
        assert np.array_equal(actor.record(20, violent(2)), expected), name


QUARTER = turn([0, 0, 1], 90)
MOVERS = {
    "clip": 'anim.layer "base" { anim.state "bent" { play = anim.clip "bent" } }',
    "stage": 'anim.adjust "bend" { joints = { "j12" }, axis = { 0, 0, 1 }, angle = 90 }',
}


@pytest.mark.parametrize("mover", MOVERS)
def test_a_stiff_chain_follows_a_joint_that_is_moved_far_down_it(puppet, mover):
    """Twelve bones of 0.1 m hang down, and a quarter turn about Z sends the last four along +X."""
    gltf = Builder()
    nodes = add_strand(gltf, gltf.node("base"), "j", [(0, 0, 0)] + [(0, -0.1, 0)] * 16)
    gltf.animation("bent")
    gltf.channel(nodes[12], "rotation", [0, 1], [QUARTER, QUARTER])
    actor = puppet(gltf, f"""{MOVERS[mover]},
                             anim.chain "p" {{ root = "j0", stiffness = 10, gravity = 0 }}""")
    actor.step(30)
    assert actor.points()[-1] == pytest.approx([0.4, -1.2, 0], abs=1e-4)


@pytest.mark.parametrize("root", ["j0", "j13"])
def test_a_reload_that_drops_the_only_mover_of_a_joint_eases_it_back(puppet, root):
    """With a weight of 0 a chain shows the animation, so it must match the rig without one."""
    gltf = Builder()
    nodes = add_strand(gltf, gltf.node("base"), "j", [(0, 0, 0)] + [(0, -0.1, 0)] * 16)
    gltf.add("skins", joints=nodes)
    gltf.animation("bent")
    for node in nodes[12:14]:
        gltf.channel(node, "rotation", [0, 1], [QUARTER, QUARTER])

    def ends(chain):
        actor = puppet(gltf, f'{MOVERS["clip"]}, {chain}')
        actor.daemon.script.write_text(script('anim.layer "base" { anim.state "bent" }, ' + chain))
        actor.client.batch(("world.reload", {}), ("actor.spawn", {"character": "rig"}))
        return np.array([actor.step(ticks) or actor.call("actor.pose")["joints"]["j16"]["position"]
                         for ticks in (1, 5, 20)])
    eased = ends("")
    assert eased[0, 1] > -1.1 and eased[-1] == pytest.approx([0, -1.6, 0], abs=1e-5)
    with_chain = ends(f'anim.chain "p" {{ root = "{root}", weight = 0 }}')
    assert with_chain == pytest.approx(eased, abs=1e-5)
