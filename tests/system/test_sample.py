"""`animd sample` against reference poses, a NumPy evaluation, and its own usage."""
import json
import os
import platform

import numpy as np
import pytest

from gltf_builder import Builder, run, run_json, sample, small_character
from gltf_reference import (DEGREES_TOLERANCE, MORPH_TOLERANCE, POSITION_TOLERANCE, Reference,
                            degrees_between, unit)


def expected_files(assets):
    files = [json.loads(path.read_text()) for path in sorted((assets / "expected").glob("*.json"))]
    assert files
    return files


def assert_as_expected(pose, wanted, size, place):
    for name, joint in wanted["joints"].items():
        got = pose["joints"][name]
        assert got["node"] == joint["node"], (place, name)
        distance = np.linalg.norm(np.subtract(got["position"], joint["p"]))
        assert distance <= POSITION_TOLERANCE * size, (place, name)
        assert degrees_between(got["rotation"], joint["q"]) <= DEGREES_TOLERANCE, (place, name)
    morphs = wanted.get("morphs", {})
    assert pose["morphs"].keys() == morphs.keys(), place
    for name, weights in morphs.items():
        assert pose["morphs"][name] == pytest.approx(weights, abs=MORPH_TOLERANCE), (place, name)


def test_real_files_match_their_reference_poses(animd, assets):
    for file in expected_files(assets):
        for wanted in file["samples"]:
            clip = (("--clip", wanted["clip"]) if wanted["clip"]
                    else ("--clip-index", wanted["clip_index"]))
            pose = run_json(animd, "sample", assets / file["asset"], *clip,
                            "--time", wanted["time"])
            assert_as_expected(pose, wanted, file["size"], (file["asset"], clip, wanted["time"]))


@pytest.mark.slow
def test_every_real_clip_matches_numpy_at_a_key(animd, assets):
    """tests/unit/asset/test_every_key.c tries every key, but trusts the reader's numbers."""
    random = np.random.default_rng(1)
    for file in expected_files(assets):
        if file["asset"].endswith(".bvh"):
            continue
        reference = Reference(assets / file["asset"])
        for clip in range(len(reference.json["animations"])):
            time = random.choice(reference.key_times(clip))
            pose = sample(animd, assets / file["asset"], time, clip)
            reference.assert_matches(pose, clip, time, file["size"])


def random_keys(random, path, count, cubic):
    width = {"translation": 3, "rotation": 4, "scale": 3, "weights": 2}[path]
    values = random.normal(size=(count, 3, width)) * (1 if path == "rotation" else 0.2)
    if path == "rotation":
        values[:, 1] = [unit(value) for value in values[:, 1]]
    if path == "scale":
        values[:, 1] += 1
    return (values if cubic else values[:, 1]).reshape(-1, 1 if path == "weights" else width)


def random_model(seed):
    """A tree in shuffled order, whose channels each have their own times and interpolation."""
    random, gltf = np.random.default_rng(seed), Builder()
    order = [int(node) for node in random.permutation(10)]
    for _ in order:
        gltf.node(translation=list(random.normal(size=3) * 0.3))
    for place, node in enumerate(order[1:], 1):
        parent = order[random.integers(max(place - 2, 0), place)]
        gltf.json["nodes"][parent].setdefault("children", []).append(node)
    gltf.json["nodes"][0]["mesh"] = gltf.mesh(2)
    targets = [(node, path) for node in order for path in ("translation", "rotation", "scale")
               if random.random() < 0.5]
    for node, path in [*targets, (0, "weights")]:
        how = str(random.choice(["STEP", "LINEAR", "CUBICSPLINE"][:2 + seed % 2]))
        times = np.cumsum(random.uniform(0.1, 0.5, size=random.integers(1, 5)))
        gltf.channel(node, path, times,
                     random_keys(random, path, len(times), how == "CUBICSPLINE"), how)
    return gltf


@pytest.mark.parametrize("seed", range(6))
def test_random_files_match_numpy_at_around_and_between_keys(animd, tmp_path, seed):
    path = random_model(seed).save(tmp_path / "random.glb")
    reference, random = Reference(path), np.random.default_rng(seed)
    keys = np.float32(random.choice(reference.key_times(0), 4))
    for time in [*keys, *np.nextafter(keys, np.float32(0)), *random.uniform(0, 1.5, 6)]:
        reference.assert_matches(sample(animd, path, time), 0, time, size=1)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has several kernel sets")
def test_kernel_sets_print_the_same(animd, tmp_path):
    path = random_model(0).save(tmp_path / "random.glb")
    scalar, *others = [sample(animd, path, 0.4, env={**os.environ, "ANIMD_SIMD": name})
                       for name in ("scalar", "sse2", "")]
    assert others == [scalar, scalar]


@pytest.fixture
def character(tmp_path):
    return small_character().save(tmp_path / "small.glb")


def test_the_output_has_every_joint_and_morph(animd, character):
    # The weights ease from (1, 0) to (0, 1) over 2 s; a quarter of the way that is 5/32.
    still = {"rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}
    assert run_json(animd, "sample", character, "--clip", "reach", "--time", 0.5) == {
        "joints": {"root": {"node": 0, "position": [0, 1, 0], **still},
                   "arm": {"node": 1, "position": [2, 1, 0], **still}},
        "morphs": {"face": pytest.approx([27 / 32, 5 / 32], abs=MORPH_TOLERANCE)}}


def test_time_is_clamped_to_the_clip(animd, character):
    assert sample(animd, character, -1e300) == sample(animd, character, 0)
    assert sample(animd, character, 1e300) == sample(animd, character, 2)


@pytest.mark.parametrize("arguments, status, message", [
    ("--clip raech --time 0", 1, "small.glb: no clip 'raech'; did you mean 'reach'?"),
    ("--clip-index 1 --time 0", 1, "no clip at index 1; it has 1"),
    ("--time 0", 2, "either --clip or --clip-index"),
    ("--clip reach --clip-index 0 --time 0", 2, "either --clip or --clip-index"),
    ("--clip-index -1 --time 0", 2, "--clip-index needs a whole number"),
    ("--clip reach", 2, "--time T is missing"),
    ("--clip reach --time nan", 2, "--time needs a finite number"),
])
def test_a_bad_request_says_what_is_wrong(animd, character, arguments, status, message):
    result = run(animd, "sample", character, *arguments.split())
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr
