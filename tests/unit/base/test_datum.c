#include "base/datum.h"

#include "../check.h"

static void add_kind(Buffer *datum, DatumKind kind)
{
    datum_add(datum, (DatumItem){.kind = kind});
}

static void assert_json(Buffer *datum, const char *wanted)
{
    Buffer out = {0};
    datum_write_json(&out, NULL, buffer_bytes(datum));
    assert_string_equal(buffer_text(&out), wanted);
    buffer_free(&out);
    buffer_free(datum);
}

TEST(items_come_back_without_loss)
{
    Buffer datum = {0};
    datum_add(&datum, (DatumItem){DATUM_INTEGER, .integer = INT64_MAX});
    datum_add(&datum, (DatumItem){DATUM_TEXT, .text = {(const uint8_t *)"a\0b", 3}});
    datum_add(&datum, (DatumItem){DATUM_QUATERNION, .components = {1, 2, 3, 0.1}});
    Bytes rest = buffer_bytes(&datum);
    assert_true(datum_next(&rest).integer == INT64_MAX);
    Bytes text = datum_next(&rest).text;
    assert_int_equal(text.size, 3);
    assert_memory_equal(text.data, "a\0b", 3);
    assert_near(datum_next(&rest).components[3], 0.1, 0);
    assert_int_equal(rest.size, 0);
    buffer_free(&datum);
}

TEST(no_bytes_are_nil)
{
    assert_json(&(Buffer){0}, "null");
}

TEST(nested_values_become_json_with_text_keys)
{
    Buffer datum = {0};
    add_kind(&datum, DATUM_MAP);
    datum_add(&datum, (DatumItem){DATUM_INTEGER, .integer = 7});
    datum_add(&datum, (DatumItem){DATUM_VECTOR, .components = {1, 2, 0.5}});
    datum_add_text(&datum, "list");
    add_kind(&datum, DATUM_LIST);
    add_kind(&datum, DATUM_FALSE);
    datum_add_text(&datum, NULL);
    add_kind(&datum, DATUM_MAP);
    for (int i = 0; i < 3; i++)
        add_kind(&datum, DATUM_END);
    assert_json(&datum, "{\"7\":[1,2,0.5],\"list\":[false,null,{}]}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(items_come_back_without_loss),
        CASE(no_bytes_are_nil),
        CASE(nested_values_become_json_with_text_keys),
    };
    return cmocka_run_group_tests_name("base/datum", tests, NULL, NULL);
}
