#include <malloc.h>

#include "../check.h"
#include "rollback/input_list.h"
#include "session/stored_input.h"

#define BYTES(literal) ((Bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

/* The number tag, and a double whose low six bytes are zero. */
#define NUMBER(high) "\3\0\0\0\0\0\0" high
#define ONE NUMBER("\xf0\x3f")
#define TWO NUMBER("\x00\x40")

/* From protocol/recording.md. Lengths are in octal. */
#define SET                                                                                        \
    "\11actor.set\6\5"                                                                             \
    "\4tick" TWO "\5actor\4\3ann"                                                                  \
    "\6params\6\2\5armed\2\3aim\5\3" ONE TWO ONE "\4vars\6\1\4seen\5\2\0\4\1x"                     \
    "\10position\5\3" TWO ONE ONE

static void assert_is_the_set(const Input *input)
{
    const ChangeInput *set = &input->actor_set;
    assert_int_equal(input->kind, INPUT_ACTOR_SET);
    assert_int_equal(input_tick(input, 9), 2);
    assert_string_equal(input->actor, "ann");
    assert_int_equal(set->params.count, 2);
    assert_string_equal(set->params.items[1].name, "aim");
    assert_int_equal(set->params.items[1].value.kind, GIVEN_VECTOR);
    assert_true(set->params.items[1].value.numbers[1] == 2 && set->position[0] == 2);
    assert_null(set->rotation);

    Buffer written = {0};
    stored_input_write(input, &written);
    assert_int_equal(written.size, BYTES(SET).size);
    assert_memory_equal(written.data, SET, written.size);
    buffer_free(&written);
}

TEST(the_bytes_are_those_of_the_specification)
{
    Input input = stored_input_read(BYTES(SET), arena);
    assert_is_the_set(&input);
}

TEST(a_kept_input_points_to_nothing_of_the_original)
{
    Input input = stored_input_read(BYTES(SET), arena);
    KeptInput kept = input_keep(&input);
    size_t used = (size_t)(arena->at.next - input.actor);
    memset(arena->at.next - used, 0xff, used);
    assert_is_the_set(kept.input);
    free(kept.input);
}

TEST(a_kept_bulk_input_takes_little_more_than_its_message)
{
    /* One bool param, and 100 entries that set it: an id, no flags, the mask and the value. */
    enum { HEADER = 23, ENTRY = 7, ENTRIES = 100 };
    uint8_t stored[HEADER + ENTRY * ENTRIES] = "\4bulk\2\1\0\0\0\0\0\0\4main\1\1b\2\144";
    for (int i = 0; i < ENTRIES; i++)
        stored[HEADER + ENTRY * i + 5] = 1;
    Input input = stored_input_read((Bytes){stored, sizeof stored}, arena);
    assert_int_equal(input.kind, INPUT_BULK);
    KeptInput kept = input_keep(&input);
    assert_in_range(kept.size, malloc_usable_size(kept.input) - 16, sizeof stored + 250);
    assert_true(kept.input->bulk.entries.data + ENTRY * ENTRIES <=
                (uint8_t *)kept.input + kept.size);
    free(kept.input);
}

TEST(no_arguments_may_be_null_or_an_empty_array)
{
    assert_int_equal(stored_input_read(BYTES("\11world.set\0"), arena).kind, INPUT_WORLD_SET);
    assert_int_equal(stored_input_read(BYTES("\11world.set\5\0"), arena).kind, INPUT_WORLD_SET);
}

TEST(an_input_that_is_cut_short_is_unreadable)
{
    for (Bytes cut = BYTES(SET); cut.size--;)
        assert_int_equal(stored_input_read(cut, arena).kind, INPUT_UNREADABLE);
}

TEST(an_unreadable_input_says_why)
{
    const struct {
        Bytes stored;
        const char *reason;
    } cases[] = {
        {BYTES("\12world.step\0"), "no method 'world.step'"},
        {BYTES("\14actor.detach\6\1\5actor\0"), "argument 'actor' is missing"},
        {BYTES("\14actor.detach\6\1\5actor\2"), "malformed"},
        {BYTES("\11world.set\6\1\4rain\2"), "no argument 'rain'"},
        {BYTES("\11world.set\6\1\4wind\5\2" ONE ONE), "malformed"},
        {BYTES("\11world.set\6\1\5gusts" NUMBER("\xf0\x7f")), "malformed"},
        {BYTES("\11world.set\6\1\4tick" NUMBER("\xe0\x3f")), "malformed"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Input input = stored_input_read(cases[i].stored, arena);
        assert_int_equal(input.kind, INPUT_UNREADABLE);
        assert_contains(input.unreadable.reason, cases[i].reason);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_bytes_are_those_of_the_specification),
        CASE(a_kept_input_points_to_nothing_of_the_original),
        CASE(a_kept_bulk_input_takes_little_more_than_its_message),
        CASE(no_arguments_may_be_null_or_an_empty_array),
        CASE(an_input_that_is_cut_short_is_unreadable),
        CASE(an_unreadable_input_says_why),
    };
    return cmocka_run_group_tests_name("session/stored_input", tests, NULL, NULL);
}
