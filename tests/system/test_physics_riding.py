"""Parts that are on, below or pinned to a joint that another part swings."""
import numpy as np
import pytest

from gltf_builder import turn
from physics_rigs import add_strand, along_bones, strand_rig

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


BALL = 'anim.collider "ball" { joint = "j4", radius = 0.13 }'


@pytest.mark.parametrize("cosmetic", ["false", "true"])
@pytest.mark.parametrize("is_first", [False, True])
def test_a_collider_goes_along_with_the_swinging_joint_that_it_is_on(puppet, is_first, cosmetic):
    """The leash would hang 0.1 m from the rope's end, so the ball there pushes it aside."""
    parts = [ROPE, f"""anim.chain "p" {{ root = "leash0", stiffness = 0, colliders = "ball",
                         cosmetic = {cosmetic} }}"""]
    actor = puppet(leash_rig(), ", ".join([BALL, *(parts[::-1] if is_first else parts)]))
    for _ in range(20):
        actor.step(20)
        leash = actor.points()  # which keeps a cosmetic part watched
    distances = np.linalg.norm(along_bones(leash) - [0, -0.4, 0], axis=-1)
    assert distances.min() == pytest.approx(0.13, abs=2e-3)


@pytest.mark.parametrize("is_first", [False, True])
def test_a_pin_still_holds_when_its_carrier_meets_a_collider_on_the_pinned_chain(puppet, is_first):
    parts = ['anim.chain "rope" { root = "j0", stiffness = 0, colliders = "bead" }',
             'anim.chain "p" { root = "leash0", stiffness = 0, pin = { joint = "j4" } }']
    actor = puppet(leash_rig(), 'anim.collider "bead" { joint = "leash3", radius = 0.01 },' +
                   ", ".join(parts[::-1] if is_first else parts))
    actor.step(400)
    assert actor.points()[-1] == pytest.approx([0, -0.4, 0], abs=1e-3)


def test_a_cut_does_not_sweep_a_collider_on_a_swinging_joint(puppet):
    """The cut rolls the rope's animation, which changes nothing for one that hangs limp. Had
    the ball gone with the animation, it would come back through the leash."""
    gltf = rope_rig()
    add_strand(gltf, 0, "leash", [(0, 0, 0.1)] + [(0, -0.1, 0)] * 6)
    for name, degrees in ("a", 0), ("b", -90):
        gltf.animation(name)
        gltf.channel(1, "rotation", [0, 1], [turn([1, 0, 0], degrees)] * 2)
    actor = puppet(gltf, ROPE + """,
        anim.layer "l" { anim.state "a" { play = anim.clip "a" },
                         anim.state "b" { play = anim.clip "b" } },
        anim.collider "ball" { joint = "j4", radius = 0.05 },
        anim.chain "p" { root = "leash0", stiffness = 0, colliders = "ball", sleep = false }""")
    actor.step(400)
    hanging = actor.points()
    actor.call("actor.go", state="b", fade=0)
    assert abs(actor.record(10)[:, 0] - hanging).max() < 1e-3
