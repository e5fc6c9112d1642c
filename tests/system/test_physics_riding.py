"""Parts that are on, below or pinned to a joint that another part swings."""
import numpy as np
import pytest

from physics_rigs import add_strand, strand_rig

# Four bones of 0.1 m start along +X, and end up hanging straight down.
ROPE = 'anim.chain "rope" { root = "j0", stiffness = 0 }'
JOINTS = range(5)


def rope_rig():
    return strand_rig(4, (0.1, 0, 0))


@pytest.mark.parametrize("cosmetic", ["false", "true"])
@pytest.mark.parametrize("joint", JOINTS)
def test_a_flag_goes_along_with_the_swinging_joint_that_it_is_on(puppet, joint, cosmetic):
    actor = puppet(rope_rig(), f"""{ROPE}, anim.cloth "p" {{ joint = "j{joint}",
        cosmetic = {cosmetic},
        grid = {{ columns = 2, rows = 2, across = {{ 0, 0, 0.1 }}, down = {{ 0, -0.1, 0 }} }} }}""")
    actor.step(400)
    assert actor.points()[0] == pytest.approx([0, -0.1 * joint, 0], abs=1e-3)


@pytest.mark.parametrize("is_first", [False, True])
@pytest.mark.parametrize("joint", JOINTS)
def test_a_chain_below_a_swinging_joint_hangs_straight_down(puppet, joint, is_first):
    gltf = rope_rig()
    gltf.add("skins", joints=[1 + each for each in JOINTS])
    add_strand(gltf, 1 + joint, "charm", [(0, 0, 0.1), (0, -0.1, 0), (0, -0.1, 0)])
    parts = [ROPE, 'anim.chain "p" { root = "charm0", stiffness = 0 }']
    actor = puppet(gltf, ", ".join(parts[::-1] if is_first else parts))
    actor.step(400)
    hanging = np.array([(0, -0.1 * (joint + bone), 0.1) for bone in range(3)])
    assert actor.points() == pytest.approx(hanging, abs=1e-3)


def leash_rig():
    gltf = rope_rig()
    add_strand(gltf, 0, "leash", [(0, 0, 0.1)] + [(0.1, 0, 0)] * 6)
    return gltf


@pytest.mark.parametrize("is_first", [False, True])
def test_a_pin_holds_to_the_swinging_end_of_another_chain(puppet, is_first):
    parts = [ROPE, 'anim.chain "p" { root = "leash0", stiffness = 0, pin = { joint = "j4" } }']
    actor = puppet(leash_rig(), ", ".join(parts[::-1] if is_first else parts))
    actor.step(400)
    assert actor.points()[-1] == pytest.approx([0, -0.4, 0], abs=1e-3)


def test_of_two_chains_pinned_to_each_other_one_goes_by_the_animation(puppet):
    """The rope's end is animated at 0.4 m along +X, which both can reach."""
    actor = puppet(leash_rig(), """
        anim.chain "rope" { root = "j0", stiffness = 0, pin = { joint = "leash6" } },
        anim.chain "p" { root = "leash0", stiffness = 0, pin = { joint = "j4" } }""")
    actor.step(400)
    for part in ("p", "rope"):
        assert actor.points(part=part)[-1] == pytest.approx([0.4, 0, 0], abs=1e-3)
