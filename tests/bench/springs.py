"""The springs workload, beside three-vrm's spring bones."""
from dataclasses import replace
from pathlib import Path

import springs_contacts
from report import check_hashes, label, print_table, speed, target
from springs_rig import BONES_PER_STRAND, STRANDS, write_model, write_script
from timing import WARM_UP, Animd, Peer, Timing, Workload, race

ACTORS, TICKS, PEER_TICKS = 100, 300, 15
JOINTS = STRANDS * BONES_PER_STRAND
TARGET_RATIO = 60


def row(name: str, steps: int, timing: Timing, ratio: float, touching: float) -> list[str]:
    return [name, str(steps), f"{timing.cpu / JOINTS / steps:,.1f}",
            f"{timing.wall / JOINTS / steps:,.1f}", f"{ratio:.1f}", f"{ratio * steps:.1f}",
            f"{touching:.0%}"]


def measure(folder: Path) -> bool:
    """Leaves the generated files in `folder`, to profile with."""
    model = write_model(folder)
    workload = Workload(write_script(folder, 60), folder, "hairy", ACTORS, TICKS, WARM_UP)
    kernel_sets = workload.kernel_sets()
    one_step = [Animd(workload, simd, threads) for threads in (1, 2) for simd in kernel_sets]
    two_steps = Animd(replace(workload, script=write_script(folder, 120)), kernel_sets[0])
    three_vrm = Peer("springs.js", model, ACTORS, PEER_TICKS)
    race([*one_step, two_steps, three_vrm])
    # The target rests on these.
    race([one_step[0], two_steps, three_vrm], rounds=10)

    peer = three_vrm.best()
    touching = springs_contacts.in_animd(workload.script)
    print_table(f"springs: {ACTORS} actors of {JOINTS} joints, per joint-step", [
        ["System", "Steps a tick", "CPU ns", "Wall ns", "× three-vrm, a tick", "A step",
         "Touching"],
        *(row(label(run), 1, run.best(), speed(run, peer), touching) for run in one_step),
        row(label(two_steps), 2, two_steps.best(), speed(two_steps, peer),
            springs_contacts.in_animd(two_steps.workload.script)),
        row("three-vrm", 1, peer, 1, springs_contacts.in_three_vrm(model))])
    ratio = speed(one_step[0], peer)
    target("Springs", f"{ratio:.0f} × three-vrm", f"{TARGET_RATIO} ×", ratio >= TARGET_RATIO)
    return check_hashes(one_step)
