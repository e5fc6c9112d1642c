"""The crowd from end to end, posed, encoded and written to a socket; and to a hundred at once."""
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from connection import Connection, serve
from report import print_table, target, verdict
from timing import ANIMD, HERE, Timing, ozz, race
from wire import GOLDEN_RATIO

CROWD, FEW, MANY_SUBSCRIBERS = 1000, 100, 100
# Every actor's plan is reviewed once in this many frames, so each round has its share of that.
TICKS = 128
MOST_BYTES, MOST_OF_OZZ, MOST_FOR_MANY = 55, 0.5, 3


def read_frame(subscriber: Connection) -> None:
    _, size = struct.unpack("<BI", subscriber.stream.read(5))
    subscriber.stream.read(size)


class Audience:
    """A daemon with one thread for its world, which is stepped a tick at a time."""

    def __init__(self, control: Connection, actors: int, subscribers: int) -> None:
        self.control, self.actors = control, actors
        for index in range(actors):
            name = f"knight-{index}"
            control.batch([
                ("actor.spawn", {"character": "knight", "name": name,
                                 "position": [index % 32 * 2, 0, index // 32 * 2]}),
                ("actor.go", {"actor": name, "state": "move", "fade": 0, "restart": True,
                              "time": index * GOLDEN_RATIO % 1})])
        port = control.socket.getpeername()[1]
        self.subscribers = [control]
        self.subscribers += [Connection(port, control.pid) for _ in range(1, subscribers)]
        for subscriber in self.subscribers:
            subscriber.call("subscribe", format="packed", events=False)
        self.whole: list[float] = []
        self.without_sockets: list[float] = []
        self.bytes = 0.0
        self.run_round()
        self.first_round = self.whole.pop()
        self.without_sockets.clear()

    def socket_cpu_ns(self) -> int:
        """The daemon's first thread does nothing but read and write sockets."""
        pid = self.control.pid
        return int(Path(f"/proc/{pid}/task/{pid}/schedstat").read_text().split()[0])

    def run_round(self) -> None:
        frame_bytes = self.control.frame_bytes
        whole, sockets = self.control.daemon_cpu_ns(), self.socket_cpu_ns()
        for _ in range(TICKS):
            self.control.call("world.step")
            for subscriber in self.subscribers[1:]:
                read_frame(subscriber)
        whole, sockets = self.control.daemon_cpu_ns() - whole, self.socket_cpu_ns() - sockets
        self.whole.append(whole / TICKS / self.actors)
        self.without_sockets.append((whole - sockets) / TICKS / self.actors)
        self.bytes = (self.control.frame_bytes - frame_bytes) / TICKS / self.actors

    def best(self) -> Timing:
        return Timing(min(self.whole), min(self.whole))

    def row(self) -> list[str]:
        return [f"{self.actors:,}", str(len(self.subscribers)), f"{self.best().cpu:,.0f}",
                f"{min(self.without_sockets):,.0f}", f"{self.first_round:,.0f}",
                f"{self.bytes:.1f}"]


@contextmanager
def audience(assets: Path, actors: int, subscribers: int) -> Iterator[Audience]:
    with serve(ANIMD, HERE / "crowd.lua", assets, "--threads", "1") as control:
        yield Audience(control, actors, subscribers)


def measure(assets: Path) -> bool:
    peer = ozz()
    with audience(assets, CROWD, 1) as crowd, audience(assets, FEW, 1) as one, \
            audience(assets, FEW, MANY_SUBSCRIBERS) as many:
        race([crowd, peer, one, many])
    print_table("subscribers: the crowd from tick to socket, per actor-frame", [
        ["Actors", "Subscribers", "CPU ns", "Sockets aside", f"First {TICKS} frames", "Bytes"],
        crowd.row(), one.row(), many.row()])
    if peer:
        share = crowd.best().cpu / peer.best().cpu
        target("Crowd, end to end", f"{share:.2f} of ozz's time", f"{MOST_OF_OZZ}",
               share <= MOST_OF_OZZ)
    growth = min(many.without_sockets) / min(one.without_sockets)
    target(f"{MANY_SUBSCRIBERS} subscribers, sockets aside", f"{growth:.1f} × one's CPU",
           f"{MOST_FOR_MANY} ×", growth <= MOST_FOR_MANY)
    return verdict(f"at most {MOST_BYTES} bytes for the crowd", crowd.bytes <= MOST_BYTES)
