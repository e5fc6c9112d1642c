"""The places and states that `world.step` gives."""
from collections.abc import Mapping
from typing import Any, NamedTuple

from ._geometry import Quaternion, Vector


class ActorReport(NamedTuple):
    id: int
    position: Vector
    rotation: Quaternion
    states: list[str]  # of its layers, in the script's order


def read_report(step: Mapping[str, Any]) -> dict[str, ActorReport]:
    """By name, from the result of a `world.step` that had `report` or `actors`."""
    if "report" not in step:
        raise ValueError("this step has no report; call world.step with report=True")
    report = step["report"]
    p, r = iter(report["positions"]), iter(report["rotations"])
    actors = map(ActorReport, report["ids"], zip(p, p, p), zip(r, r, r, r), report["states"])
    return dict(zip(report["names"], actors))
