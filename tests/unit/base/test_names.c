#include "../check.h"
#include "base/names.h"

static const char *const CLIPS[] = {"Idle", "Walking_A", "slash", "Running_A", "Idle"};

TEST(every_name_is_found_at_its_index)
{
    const char *items[1000];
    for (int i = 0; i < COUNT_OF(items); i++)
        items[i] = arena_format(arena, "joint%d", i);
    Names names = names_build(arena, items, COUNT_OF(items));
    for (int i = 0; i < COUNT_OF(items); i++)
        assert_int_equal(names_find(&names, items[i]), i);
    assert_true(names_find(&names, "Joint1") == -1);
    assert_true(names_find(&(Names){0}, "joint1") == -1);
}

TEST(the_first_of_equal_names_is_found)
{
    Names names = names_build(arena, CLIPS, COUNT_OF(CLIPS));
    assert_int_equal(names_find(&names, "Idle"), 0);
    assert_string_equal(names.items[4], "Idle");
}

TEST(a_miss_suggests_the_nearest_name)
{
    static const char *const cases[][2] = {
        {"slsh", "no clip 'slsh'; did you mean 'slash'?"},
        {"IDLE", "did you mean 'Idle'?"},
        {"Ilde", "did you mean 'Idle'?"},
        {"walk", "did you mean 'Walking_A'?"},
    };
    Names names = names_build(arena, CLIPS, COUNT_OF(CLIPS));
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Error err;
        assert_true(names_require(&names, "clip", cases[i][0], &err) == -1);
        assert_contains(err.message, cases[i][1]);
    }
}

TEST(only_a_close_name_is_suggested)
{
    static const char *const items[] = {"emit",       "position",       "actor.set",
                                        "locomotion", "mixamorig:Head", "leftHand"};
    static const char *const far[] = {"velocity", "speed", "actor.list", "mixamorig:Tail", "it"};
    for (int i = 0; i < COUNT_OF(far); i++)
        assert_null(names_nearest(items, COUNT_OF(items), far[i]));
    static const char *const close[] = {"emti",     "pos",  "actor.sett",
                                        "locomote", "head", "leftHandBone"};
    for (int i = 0; i < COUNT_OF(close); i++)
        assert_ptr_equal(names_nearest(items, COUNT_OF(items), close[i]), items[i]);
}

TEST(the_choices_are_listed_when_none_is_close_and_they_are_few)
{
    Error err;
    names_report(CLIPS, 3, "clip", "dance", &err);
    assert_contains(err.message, "no clip 'dance'. There are: Idle, Walking_A, slash");
    names_report(CLIPS, 3, "clip", "slsh", &err);
    assert_string_equal(err.message, "no clip 'slsh'; did you mean 'slash'?");
    const char *many[100];
    for (int i = 0; i < COUNT_OF(many); i++)
        many[i] = "joint";
    names_report(many, COUNT_OF(many), "joint", "dance", &err);
    assert_string_equal(err.message, "no joint 'dance'");
}

TEST(a_report_copes_with_no_names_and_with_long_ones)
{
    Error err;
    assert_false(names_report(NULL, 0, "clip", "x", &err));
    assert_string_equal(err.message, "no clip 'x'; there are none");
    names_report(CLIPS, 1, "clip", arena_format(arena, "%5000d", 1), &err);
    assert_contains(err.message, "There are: Idle");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_name_is_found_at_its_index),
        CASE(the_first_of_equal_names_is_found),
        CASE(a_miss_suggests_the_nearest_name),
        CASE(only_a_close_name_is_suggested),
        CASE(the_choices_are_listed_when_none_is_close_and_they_are_few),
        CASE(a_report_copes_with_no_names_and_with_long_ones),
    };
    return cmocka_run_group_tests_name("base/names", tests, NULL, NULL);
}
