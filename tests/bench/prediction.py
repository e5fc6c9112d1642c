"""What a correction of 15 ticks costs a client that predicts the match's player, in Node."""
from pathlib import Path

from connection import serve
from report import target
from small_knight import KNIGHT
from timing import ANIMD, HERE, Peer, race

CORRECTIONS, MOST_OF_A_FRAME = 300, 0.1


def measure(assets: Path) -> bool:
    with serve(ANIMD, HERE / "match.lua", assets) as daemon:
        daemon.call("actor.spawn", character="player", name="ann", params={"aiming": 1})
        daemon.call("actor.set", actor="ann", params={"velocity": [0, 0, 3], "hurt": True})
        daemon.call("world.step", ticks=2)
        check = daemon.call("prediction.check", actors=["ann"])
    run = Peer("correction.js", assets / KNIGHT, check["state"], check["tick"], CORRECTIONS)
    race([run])
    share = run.best().cpu / 1e9 * 60
    return target("A correction of 15 ticks", f"{share:.3f} of a 60 Hz frame",
                  f"{MOST_OF_A_FRAME:g}", share < MOST_OF_A_FRAME)
