"""The one port that browsers see: the page, the game's socket, and a relay to animd's stream."""
import contextlib
import secrets
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from aiohttp import ClientSession, WSCloseCode, WSMessage, WSMsgType, web

from . import level
from .fighter import SHOULDER
from .game import Game
from .lag import carry, race
from .player import Player


async def forward(message: WSMessage, socket: Any) -> None:
    if message.type == WSMsgType.TEXT:
        await socket.send_str(message.data)
    elif message.type == WSMsgType.BINARY:
        await socket.send_bytes(message.data)


class Site:
    def __init__(self, game: Game, page: Path, daemon: str, is_real_time: bool) -> None:
        self._game, self._page, self._daemon, self._is_real_time = game, page, daemon, is_real_time
        self._players: dict[str, Player] = {}  # By the secret in the address of their relay.

    @contextlib.asynccontextmanager
    async def listen(self, host: str, port: int) -> AsyncIterator[str]:
        app = web.Application()
        app.add_routes([web.get("/", self._index), web.get("/level", self._level),
                        web.get("/play", self._play),
                        web.get("/animd/{secret}/", self._relay),
                        web.get("/animd/{secret}/{path:.+}", self._model),
                        web.static("/", self._page)])
        runner = web.AppRunner(app)
        await runner.setup()
        try:
            await web.TCPSite(runner, host, port, shutdown_timeout=0.1).start()
            yield f"http://{host}:{runner.addresses[0][1]}"
        finally:
            await runner.cleanup()

    async def _index(self, _: web.Request) -> web.FileResponse:
        return web.FileResponse(self._page / "index.html")

    async def _level(self, _: web.Request) -> web.Response:
        return web.json_response(level.DESCRIPTION)

    async def _play(self, request: web.Request) -> web.WebSocketResponse:
        if request.headers.get("Origin", "").partition("://")[2] != request.host:
            raise web.HTTPForbidden(text="Only the arena's own page may join.")
        socket = web.WebSocketResponse(max_msg_size=256, heartbeat=20)
        await socket.prepare(request)
        if self._game.is_full:
            await socket.close(message=b"The arena is full.")
            return socket
        name = "".join(filter(str.isprintable, request.query.get("name", ""))).strip()[:16]
        player, secret = Player(self._game.join(name or "Nameless")), secrets.token_urlsafe()
        if not self._players:  # The bots do not keep the lead that they built up alone.
            self._game.restart()
        self._players[secret] = player
        try:
            player.token = await self._game.open_view(player.fighter)
            await socket.send_json({"actor": player.fighter.actor, "stream": f"/animd/{secret}/",
                                    "shoulder": [*SHOULDER]})
            await self._converse(socket, player)
        except (ValueError, TypeError):
            await socket.close(code=WSCloseCode.POLICY_VIOLATION, message=b"Bad message.")
        except ConnectionError:
            pass
        finally:
            self._players.pop(secret).fighter.has_left = True
        return socket

    async def _converse(self, socket: web.WebSocketResponse, player: Player) -> None:
        async def obey(message: WSMessage) -> None:
            player.obey(message.json())

        clock = self._game.clock
        await race(carry(socket, obey, clock, player.one_way_ticks),
                   carry(self._scoreboards(), socket.send_json, clock, player.one_way_ticks))

    async def _scoreboards(self) -> AsyncIterator[dict[str, Any]]:
        clock, last = self._game.clock, None
        while True:
            if (board := self._game.scoreboard()) != last:
                yield (last := board)
            await clock.reach(clock.tick + 1)

    async def _relay(self, request: web.Request) -> web.WebSocketResponse:
        """Connects a browser to animd with its view's token, and filters nothing."""
        player = self._players.get(request.match_info["secret"])
        if not player:
            raise web.HTTPNotFound()
        browser = web.WebSocketResponse(max_msg_size=4096, compress=False)
        await browser.prepare(request)
        role = {"Authorization": f"Bearer {player.token}"}
        async with ClientSession(headers=role) as http, http.ws_connect(self._daemon) as daemon:
            async def ask(message: WSMessage) -> None:
                # Ticks that are typed hold frames here for any time, which is no slow link.
                if message.type == WSMsgType.TEXT and not self._is_real_time:
                    await daemon.send_str(message.data.replace(',"acknowledges":true', ""))
                else:
                    await forward(message, daemon)

            clock, delay = self._game.clock, player.one_way_ticks
            with contextlib.suppress(ConnectionError):
                await race(carry(browser, ask, clock, delay),
                           carry(daemon, lambda message: forward(message, browser), clock, delay))
        return browser

    async def _model(self, request: web.Request) -> web.Response:
        """A model's address holds its own key, so this adds no token."""
        address = f"{self._daemon}/{request.match_info['path']}"
        async with ClientSession() as http, http.get(address, params=request.query) as reply:
            return web.Response(status=reply.status, body=await reply.read())
