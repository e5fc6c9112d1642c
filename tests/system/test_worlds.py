"""Worlds, their clocks, and whose turn it is."""
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import TIMEOUT, RpcError
from small_world import SCRIPT, begin_endless_step

SCRIPT_FAILED, WRONG_STATE = -32000, -32001


@pytest.fixture
def daemon(serve, small_world):
    return serve(small_world, "--threads", 4)


@pytest.fixture
def client(daemon):
    return daemon.connect()


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def in_parallel(daemon, *tasks):
    """Each task gets a connection of its own. Returns their results."""
    with ThreadPoolExecutor(len(tasks)) as pool:
        return [job.result() for job in [pool.submit(task, daemon.connect()) for task in tasks]]


def script_at(small_world, tick_rate):
    path = small_world.with_name(f"at{tick_rate}.lua")
    path.write_text(SCRIPT.replace("tick_rate = 60", f"tick_rate = {tick_rate}"))
    return path


def test_a_step_moves_the_clock_and_the_pose(client):
    assert client.call("world.step", ticks=0) == {"tick": 0, "time": 0, "events": []}
    assert client.call("world.step")["tick"] == 1
    assert client.call("world.step", ticks=14) == {"tick": 15, "time": 0.25, "events": []}
    client.call("actor.set", actor="hero", position=[10, 0, 0], rotation=[0, 2, 0, 0])
    for space, position in [("local", [1.5, 0, 0]), ("model", [1.5, 1, 0]), (None, [8.5, 1, 0])]:
        joints = client.call("actor.pose", actor="hero", space=space, joints=["arm"])["joints"]
        assert list(joints) == ["arm"]
        assert joints["arm"]["position"] == pytest.approx(position, abs=1e-4)
    assert client.call("actor.pose", actor="hero", joints=[])["joints"] == {}


def test_what_is_set_is_got(client):
    params = {"speed": 0.1, "armed": True, "count": -3, "aim": [1, 2, 0.3], "wave": True}
    variables = {"deep": {"list": [1, 0.1, "é\n", False]}, "big": 2 ** 53}
    client.call("actor.set", actor="hero", params=params, vars={**variables, "gone": 1})
    client.call("actor.set", actor="hero", vars={"gone": None})
    actor = client.call("actor.get", actor="hero")
    assert (actor["params"], actor["vars"]) == (params, variables)


def test_ids_are_not_used_again(client):
    assert client.call("actor.spawn", character="figure", name="a") == {"actor": "a", "id": 2}
    client.call("actor.despawn", actor="a")
    assert client.call("world.get")["actors"] == ["hero"]
    assert client.call("actor.spawn", character="figure", name="a")["id"] == 3


def test_frames_and_events_of_a_step_come_before_its_reply(client):
    client.call("subscribe", format="json")
    client.call("actor.set", actor="hero", params={"count": 1})
    ids = [f"{tick}:hero:noise:0" for tick in (1, 2, 3)]
    assert [event["id"] for event in client.step(3)] == ids
    assert [event["id"] for event in client.take("event")] == ids
    assert [frame["tick"] for frame in client.take("frame")] == [0, 1, 2, 3]


def test_a_step_counts_the_events_past_32_mib(client):
    client.call("actor.set", actor="hero", params={"count": 1}, vars={"noise": "x" * (1 << 20)})
    result = client.call("world.step", ticks=40)
    assert (result["tick"], len(result["events"]), result["events_lost"]) == (40, 32, 8)


def test_a_failing_callback_is_reported_and_the_world_goes_on(daemon, client):
    client.call("actor.set", actor="hero", vars={"broken": True})
    events = client.step(2)
    assert [(event["tick"], event["name"]) for event in events] == [
        (1, "script.error"), (2, "script.error")]
    assert "small.lua:12: out of order" in daemon.log


def test_only_a_paused_world_steps_and_only_a_running_one_ticks(client):
    client.call("world.resume")
    assert client.refusal("world.step").code == WRONG_STATE
    wait_until(lambda: client.call("world.get")["tick"] >= 2)
    tick = client.call("world.pause")["tick"]
    time.sleep(0.15)
    state = client.call("world.get")
    assert (state["tick"], state["paused"]) == (tick, True)


def test_worlds_are_apart(client, small_world):
    client.call("world.create", world="other", script=small_world.name)
    assert client.call("world.list")["worlds"] == ["main", "other"]
    assert client.call("world.get", world="other") == client.call("world.get")
    before = client.call("world.get")
    client.step(5, world="other")
    client.call("actor.despawn", world="other", actor="hero")
    assert client.call("world.get") == before
    client.call("world.destroy")
    assert client.call("world.list")["worlds"] == ["other"]
    assert "no world 'main'" in client.refusal("world.get").message


def test_a_failed_creation_leaves_nothing(client, small_world):
    small_world.with_name("bad.lua").write_text("\nlocal = 1")
    error = client.refusal("world.create", world="other", script="bad.lua")
    assert (error.code, "bad.lua:2:" in error.message) == (SCRIPT_FAILED, True)
    assert client.refusal("world.create", world="other", script="none.lua").code == SCRIPT_FAILED
    assert "already" in client.refusal("world.create", script=small_world.name).message
    assert "name" in client.refusal("world.create", world="", script=small_world.name).message
    assert client.call("world.list")["worlds"] == ["main"]


def test_a_world_is_announced_as_gone_before_its_successor_sends_frames(client, small_world):
    client.call("subscribe", format="json")
    client.batch(("world.destroy", {}), ("world.create", {"script": small_world.name}),
                 ("subscribe", {"format": "json"}))
    assert [each["method"] for each in client.notifications] == [
        "frame", "world.destroyed", "frame"]


def test_a_batch_sees_no_ticks_of_the_clock(client, small_world):
    script = str(script_at(small_world, 10000))
    client.call("world.create", world="a", script=script, paused=False)
    visits = [("world.stats", {"world": "a"}), ("hello", {}), ("world.stats", {"world": "b"}),
              ("world.step", {"ticks": 50})]
    results = client.batch(("world.create", {"world": "b", "script": script, "paused": False}),
                           ("world.reload", {"world": "a"}), *visits * 100)[2:]
    assert len({result["tick"] for result in results[0::4]}) == 1
    assert {result["tick"] for result in results[2::4]} == {0}
    wait_until(lambda: client.call("world.stats", world="b")["tick"] > 0)


def test_batches_across_worlds_see_no_foreign_steps_and_do_not_deadlock(daemon, small_world):
    daemon.connect().call("world.create", world="other", script=small_world.name)

    def visit(here, there):
        def task(client):
            for _ in range(20):
                first, _, _, last = client.batch(
                    ("world.step", {"world": here}), ("hello", {}),
                    ("world.step", {"world": there, "ticks": 2000}),
                    ("world.stats", {"world": here}))
                assert first["tick"] == last["tick"]
        return task

    in_parallel(daemon, visit("main", "other"), visit("other", "main"),
                lambda client: [client.step() for _ in range(100)])
    assert daemon.connect().call("world.get")["tick"] == 20 + 20 * 2000 + 100


def test_steps_from_many_connections_never_interleave(daemon):
    def task(client):
        return [client.call("world.step", ticks=200)["tick"] for _ in range(20)]

    assert sorted(sum(in_parallel(daemon, *[task] * 4), [])) == list(range(200, 16001, 200))


def test_a_later_request_waits_for_an_earlier_batch_of_another_connection(daemon):
    first, second = daemon.connect(), daemon.connect()
    second.call("subscribe", format="json", rate=60 / 10000)
    second.take("frame")
    first.send([first.request("world.step", ticks=50000)])
    second.wait_for("frame")
    assert second.call("world.get")["tick"] == 50000


def test_worlds_come_and_go_under_load(daemon, small_world):
    script, finished = str(script_at(small_world, 1000)), []

    def attempt(client, method, **params):
        try:
            client.call(method, world="busy", **params)
            return 1
        except RpcError as error:
            assert "no world 'busy'" in error.message or "already a world" in error.message
            return 0

    def churn(client):
        try:
            return sum(attempt(client, "world.create", script=script, paused=False)
                       - attempt(client, "world.destroy") for _ in range(12))
        finally:
            finished.append(True)

    def use(client):
        while len(finished) < 2:
            attempt(client, "subscribe", rate=10)
            attempt(client, "actor.spawn", character="figure")
            attempt(client, "world.reload")

    assert sum(in_parallel(daemon, churn, churn, use, use)[:2]) == 0
    assert daemon.connect().call("world.list")["worlds"] == ["main"]


def test_a_long_step_holds_up_no_other_world_even_on_one_thread(serve, small_world):
    daemon = serve(small_world, "--threads", 1)
    begin_endless_step(daemon.connect())
    client = daemon.connect()
    client.call("world.create", world="other", script=small_world.name, paused=False)
    wait_until(lambda: client.call("world.get", world="other")["tick"] >= 3)


class Stopwatch:
    """Resumes a world, and bounds how far its clock is behind the wall's."""

    def __init__(self, client):
        self.client, self.earliest = client, time.monotonic()
        self.start = client.call("world.resume")["time"]
        self.latest = time.monotonic()

    def lag(self):
        """The least that it can be. A world is never ahead."""
        asked = time.monotonic()
        elapsed = self.client.call("world.stats")["time"] - self.start
        assert elapsed <= time.monotonic() - self.earliest
        return asked - self.latest - elapsed


def stall(daemon, seconds):
    daemon.process.send_signal(signal.SIGSTOP)
    time.sleep(seconds)
    daemon.process.send_signal(signal.SIGCONT)


def test_the_clock_is_never_ahead_and_makes_up_for_a_stall(serve, small_world):
    # A timer of whole milliseconds would be a quarter off at this rate.
    daemon = serve(script_at(small_world, 750))
    client = daemon.connect()
    client.step(100)
    time.sleep(0.1)
    stopwatch = Stopwatch(client)
    stall(daemon, 0.3)
    while time.monotonic() < stopwatch.latest + 0.8:
        stopwatch.lag()
        time.sleep(0.01)
    # Only if the machine stalled it for much longer may it let the time go, and it must say so.
    wait_until(lambda: stopwatch.lag() < 0.02 or "behind real time" in daemon.log)


def test_a_stall_of_over_a_second_is_let_go_with_a_warning(daemon, client):
    stopwatch = Stopwatch(client)
    stall(daemon, 1.2)
    daemon.wait_for_log(r"\[main\] warning: more than a second behind real time")
    tick = client.call("world.stats")["tick"]
    wait_until(lambda: client.call("world.stats")["tick"] > tick + 5)
    assert stopwatch.lag() > 0.9
