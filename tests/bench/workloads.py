"""The workloads that are both timed and counted."""
from pathlib import Path

from timing import HERE, WARM_UP, Workload

ACTORS, TICKS = 1000, 200


def knights(script: str, assets: Path, *flags: object, actors: int = ACTORS,
            ticks: int = TICKS) -> Workload:
    return Workload(HERE / script, assets, "knight", actors, ticks, WARM_UP, flags)


def crowds(assets: Path, actors: int = ACTORS) -> dict[str, Workload]:
    return {"posed": knights("crowd.lua", assets, actors=actors),
            "weights always changing": knights("crowd_drifting.lua", assets, actors=actors),
            "Lua on_stay": knights("crowd_on_stay.lua", assets, actors=actors),
            "unwatched": knights("authority.lua", assets, "--unwatched", actors=actors)}


def mixes(assets: Path) -> dict[str, Workload]:
    examples = ("--assets", HERE.parents[1] / "examples")
    return {"mix": knights("mix.lua", assets, *examples, actors=120, ticks=300),
            "mix, unwatched": knights("mix.lua", assets, *examples, "--unwatched", actors=120,
                                      ticks=300)}
