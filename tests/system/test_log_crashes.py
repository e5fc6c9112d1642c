"""Daemons that die at random moments under load, against one that is never stopped."""
import random
import signal
import threading

import pytest

import busy_world
from faulty_disk import FaultyDisk

# A restart forgets the history from before a reload, so this script does not look there.
SCRIPT = busy_world.SCRIPT.replace("0.11, 0)", "0.11, actor.world.vars.reloaded or 0)").replace(
    "anim.world {", "anim.world { on_reload = function(w) w.vars.reloaded = w.time end,")
IN_FLIGHT = 8
# These go alone, since they can bring back a state that the world has had.
ALONE = ("world.restore", "world.reload")


class Load:
    """Random requests of every kind that changes a world, none of which is refused."""

    def __init__(self, dice, tick):
        self.dice, self.tick, self.earliest, self.snapshots, self.last = dice, tick, tick, [], None

    def choose(self):
        dice, roll = self.dice, self.dice.random()
        if roll < 0.3 or self.last in (*ALONE, "world.snapshot"):
            ticks = dice.randint(1, 3)
            self.tick += ticks
            return "world.step", {"ticks": ticks}
        if roll < 0.34:
            return "world.save", {}
        if roll < 0.37 and len(self.snapshots) < 4:
            self.snapshots.append(self.tick)
            return "world.snapshot", {}
        if roll < 0.4 and self.snapshots:
            index = dice.randrange(len(self.snapshots))
            self.tick = self.earliest = self.snapshots[index]
            return "world.restore", {"snapshot": index}
        if roll < 0.405:
            self.snapshots, self.earliest = [], self.tick
            return "world.reload", {}
        if roll < 0.45:
            return "actor.spawn", {"character": "spark"}
        if roll < 0.5:
            return "actor.set", {"actor": "a", "vars": {"early": roll},
                                 "tick": self.tick + dice.randint(1, 9)}
        method, params = busy_world.random_input(dice)
        return method, {**params, "tick": max(self.tick - dice.randint(0, 9), self.earliest)}

    def __next__(self):
        self.last, params = self.choose()
        return self.last, params


class Player:
    """A connection that is subscribed to events, and knows snapshots by their order."""

    def __init__(self, daemon):
        self.client, self.script, self.snapshots = daemon.connect(), daemon.script, []
        self.client.call("subscribe", frames=False, states=True)

    def send(self, method, params):
        if method == "world.restore":
            params = {"snapshot": self.snapshots[params["snapshot"]]}
        elif method == "world.reload":
            self.script.write_text(self.script.read_text() + "-- edited\n")
        self.client.send(self.client.request(method, **params))

    def result(self, method):
        reply = self.client.reply()
        if "error" in reply:
            raise RuntimeError(reply)
        if method == "world.snapshot":
            self.snapshots.append(reply["result"]["snapshot"])
        elif method == "world.reload":
            self.snapshots = []
        return reply["result"]

    def run(self, method, params):
        """With nowhere to save, it gives None for that."""
        if method != "world.save":
            self.send(method, params)
            return self.result(method)

    def state(self):
        world = self.client.call("world.get")
        actors = self.client.batch(*(("actor.get", {"actor": name}) for name in world["actors"]))
        return world["tick"], world["hash"], [actor["id"] for actor in actors]

    def events(self):
        return [{**event, "subscription": 0} for event in self.client.take("event")]


def play_until_killed(daemon, player, load, delay):
    """Gives the requests that were sent, and the results of those that were answered."""
    sent, results = [], []
    killer = threading.Timer(delay, daemon.process.kill)

    def read_until(unanswered):
        while len(sent) - len(results) > unanswered:
            results.append(player.result(sent[len(results)][0]))

    try:
        while True:
            request = next(load)
            read_until(0 if request[0] in ALONE else IN_FLIGHT)
            sent.append(request)
            player.send(*request)
            read_until(0 if request[0] in ALONE else IN_FLIGHT)
            if len(sent) == 3:
                killer.start()
    except (OSError, AssertionError, ValueError):
        killer.join()
    daemon.stop(signal.SIGKILL)
    return sent, results


def catch_up(steady, recovered, sent, results):
    """Brings the steady world to where the other is, which is no earlier than the last answer."""
    for request, result in zip(sent, results):
        expected = steady.run(*request)
        assert result == expected or request[0] in ("world.save", "world.snapshot"), request
    state, unanswered = recovered.state(), []
    for method, params in sent[len(results):]:
        is_step = method == "world.step"
        unanswered += [(method, {})] * params["ticks"] if is_step else [(method, params)]
    while steady.state() != state:
        assert unanswered, f"no request of {sent[-20:]} left it as {state}"
        steady.run(*unanswered.pop(0))
    # Whether an input for a later tick was taken does not show, so both get those again.
    for method, params in unanswered:
        if method == "world.step":
            break
        if "early" in params.get("vars", ()):
            steady.run(method, params), recovered.run(method, params)


@pytest.mark.parametrize("power_cut, kills", [
    (False, 6), (True, 6), pytest.param(False, 1000, marks=pytest.mark.slow),
    pytest.param(True, 200, marks=pytest.mark.slow)])
def test_nothing_that_was_answered_or_delivered_is_lost(
        serve, examples, tmp_path, disk_library, power_cut, kills):
    dice, script = random.Random(kills + power_cut), tmp_path / "busy.lua"
    script.write_text(SCRIPT)
    disk = FaultyDisk(disk_library, tmp_path / "state")
    steady = Player(serve(SCRIPT, "--assets", examples))
    sent, results, delivered = [], [], []
    for lap in range(kills + 1):
        daemon = serve(script, "--assets", examples, "--state", disk.state, "--save-every", 0.05,
                       env=disk.env if power_cut else None)
        player = Player(daemon)
        catch_up(steady, player, sent, results)
        assert steady.events()[:len(delivered)] == delivered
        assert "another hash" not in daemon.log and "fails" not in daemon.log
        assert player.run("world.step", {}) == steady.run("world.step", {})
        assert player.events() == steady.events()
        while steady.snapshots:
            steady.client.call("world.release", snapshot=steady.snapshots.pop())
        if lap < kills:
            load = Load(dice, player.state()[0])
            sent, results = play_until_killed(daemon, player, load, dice.uniform(0, 0.06))
            delivered = player.events()
        if lap < kills and power_cut:
            disk.cut_power(dice)
