"""No member of a World or an Actor is left out of the tables of state by oversight."""
import re

import pytest
from manual import ROOT

HEADER = re.sub(r"(?s)/\*.*?\*/", "", (ROOT / "src/world/world.h").read_text())

# A member belongs here only if a snapshot and a save can do without it.
NOT_STATE = {
    "World": {
        "given when it is made": "definition script workers simd",
        "derived": "runtimes buckets bucket_count actors_version moves particles scales_time "
                   "has_pairs",
        "only for streams": "logs_part_commands",
        "unused between ticks": "starting waiting_followers choosing in_transition ticking "
                                "skip_cosmetic gathering scratch_datum step caller interactions "
                                "has_read_before_reload subset has_left_subset despawned",
    },
    "Actor": {
        "given when it is made": "world character name",
        "derived": "ops next_in_bucket previous_sibling timers script_handle callback_lines "
                   "script_memory",
        "only for streams": "part_commands",
        "unused between ticks": "latch_progress last_pose choices woken despawned",
    },
}


def members(struct):
    body = re.search(rf"(?ms)^struct {struct} {{(.*?)^}};", HEADER)[1]
    return set(re.findall(r"(\w+)(?:\[\w+\])*\s*(?::\s*\d+\s*)?[;,]", body))


def column(table, index):
    rows = re.search(rf"#define {table}\(X\)((?:.*\\\n)*.*)", HEADER)[1]
    return {re.search(r"\w+", row.split(",")[index])[0] for row in rows.split(" X(")[1:]}


@pytest.mark.parametrize("struct, table, index",
                         [("World", "WORLD_COLLECTIONS", 0), ("Actor", "ACTOR_PARTS", 1)])
def test_every_member_is_in_a_table_or_is_known_not_to_be_state(struct, table, index):
    outside = members(struct) - column(table, index) - {"fields"}
    assert outside == set(" ".join(NOT_STATE[struct].values()).split())


@pytest.mark.parametrize("table", ["WORLD_FIELDS", "ACTOR_FIELDS"])
def test_every_saved_field_is_in_the_description_of_the_format(table):
    rows = re.search(rf"#define {table}\(X\)((?:.*\\\n)*.*)", HEADER)[1]
    keys = re.findall(r'"(\w+)"', rows)
    described = re.findall(r"`(\w+)`", (ROOT / "protocol/save.md").read_text())
    assert keys and set(keys) <= set(described)
