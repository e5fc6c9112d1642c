"""Starts animd, the game and its web server, and runs the ticks."""
import argparse
import asyncio
import contextlib
import errno
import secrets
import sys
from pathlib import Path

import animd

from .bots import CHARACTERS, Bot
from .clock import real_time, typed_time
from .game import Game
from .web import Site

ARENA = Path(__file__).resolve().parents[1]


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser("arena", description="A small multiplayer game on animd.")
    parser.add_argument("--page", type=Path, required=True, help="the folder of the bundled page")
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other machines join")
    parser.add_argument("--port", type=int, default=7430, help="0 picks a free one")
    parser.add_argument("--bots", type=int, default=3, choices=range(len(CHARACTERS) + 1))
    parser.add_argument("--kills", type=int, default=10, help="how many win a round")
    parser.add_argument("--step", action="store_true",
                        help="run only as many ticks as are typed on standard input")
    return parser.parse_args()


async def play(flags: argparse.Namespace, daemon: animd.Daemon) -> None:
    async with animd.AsyncClient(daemon.address) as client:
        game = Game(client, flags.kills)
        bots = [Bot(game, character) for character in CHARACTERS[:flags.bots]]
        site = Site(game, flags.page, daemon.addresses[0], is_real_time=not flags.step)
        async with site.listen(flags.host, flags.port) as address:
            print(f"\n    Play at {address}    (Ctrl-C stops it)\n", flush=True)
            async for _ in typed_time() if flags.step else real_time():
                for bot in bots:
                    bot.think()
                await game.tick()


def main() -> None:
    flags = parse_flags()
    # Commands go through the daemon's private socket. Nobody is given its token, so its port
    # admits only those who have a view's.
    with animd.Daemon(ARENA / "fighter.lua", assets=[ARENA.parent], paused=True, watch=True,
                      log_level="warning", listen=["http://127.0.0.1:0"],
                      token=secrets.token_hex(16)) as daemon:
        asyncio.run(play(flags, daemon))


if __name__ == "__main__":
    try:
        with contextlib.suppress(KeyboardInterrupt):
            main()
    except (animd.AnimdError, OSError) as error:
        is_taken = isinstance(error, OSError) and error.errno == errno.EADDRINUSE
        advice = '. For a free port: make arena ARENA_FLAGS="--port 0"' if is_taken else ""
        sys.exit(f"arena: {error}{advice}")
