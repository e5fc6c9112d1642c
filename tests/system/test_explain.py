"""actor.explain: what holds each transition back, and what happened lately."""
import pytest

from rigs import near

BODY = """params = { speed = 1, ready = false, fire = anim.trigger {} }, layer "base" {
  to "up" { when = { ready = true } },
  state "up" {
    to "b" { on = "fire", when = { speed = anim.above(2) }, interruptible = false },
    state "a" { play = clip "second",
      to "b" { at_end = true },
      to "b" { window = { 0.5, 0.75 }, when = function(actor) return actor.params.ready end } } },
  state "b" { play = clip "x8", to "up" } }"""


def ways_out(stage):
    return stage.explain()["layers"]["base"]["transitions"]


def reasons(stage):
    return [[block["reason"] for block in way["blocked_by"]] for way in ways_out(stage)]


def test_each_way_out_is_listed_in_order_with_its_line_and_values(play):
    stage = play(BODY)
    stage.step(15)
    before = stage.call("world.get")["hash"]
    ways = ways_out(stage)
    assert [(way["from"], way["to"], way["where"].split(":")[-1]) for way in ways] == [
        (None, "up", "7"), ("up", "b", "9"), ("up/a", "b", "11"), ("up/a", "b", "12")]
    assert reasons(stage) == [["active", "when"], ["on", "when"], ["at_end"], ["when", "window"]]
    assert ways[1]["blocked_by"][1] == {"reason": "when", "param": "speed", "value": 1,
                                        "message": "needs speed > 2, but it is 1"}
    assert ways[3]["blocked_by"][1]["phase"] == near(0.25)
    assert stage.call("world.get")["hash"] == before


def test_a_way_that_nothing_blocks_is_taken_next(play):
    stage = play(BODY)
    stage.set(speed=3, fire=True)
    assert reasons(stage)[1] == []
    stage.step(3)
    assert reasons(stage) == [["when"], ["interruptible"]]
    assert [(each["state"], each["weight"], each["clips"][0]["clip"])
            for each in stage.explain()["layers"]["base"]["playing"]] == [
        ("up/a", near(0.75), "second"), ("b", near(0.25), "x8")]


def messages(stage):
    return [block["message"] for block in ways_out(stage)[0]["blocked_by"]]


def guarded(code):
    return f"""params = {{ n = 0, fire = anim.trigger {{}} }}, layer "base" {{ state "a" {{
      to "b" {{ on = "fire", when = function(actor) {code} end }} }}, state "b" {{}} }}"""


def test_a_when_function_is_named_before_and_after_its_trigger(play):
    stage, reason = play(guarded("return actor.params.n == 3")), "its `when` function returns false"
    assert messages(stage) == ["waits for the trigger 'fire'", reason]
    stage.set(fire=True)
    assert messages(stage) == [reason]
    stage.step(2)
    assert messages(stage) == [
        "waits for the trigger 'fire', which expired unused at tick 1", reason]
    stage.set(n=3, fire=True)
    assert messages(stage) == []


def test_a_when_function_that_fails_gives_its_error(play):
    reason = messages(play(guarded('error "no stamina"')))[1]
    assert reason.startswith("its `when` function fails: ") and reason.endswith(":7: no stamina")


@pytest.mark.spins
def test_a_when_function_that_was_stopped_says_so(play):
    stage = play(guarded("while true do end"))
    stage.set(fire=True)
    assert stage.errors()
    assert messages(stage)[1] == "its `when` function is switched off until the next reload"


def test_the_last_few_transitions_and_expired_triggers_are_remembered(play):
    stage = play(BODY)
    stage.set(fire=True)
    stage.step(2)
    stage.go("b")
    stage.step(2)
    assert stage.explain()["recent"] == [
        {"tick": 1, "kind": "expired", "trigger": "fire"},
        {"tick": 3, "kind": "go", "layer": "base", "from": "up/a", "to": "b"},
        {"tick": 4, "kind": "transition", "layer": "base", "from": "b", "to": "up/a"}]
    for _ in range(10):
        stage.set(fire=True)
        stage.step()
    assert [note["tick"] for note in stage.explain()["recent"]] == list(range(7, 15))
