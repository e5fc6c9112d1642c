#include "base/json_write.h"

#include "../check.h"

static void assert_written(Buffer *out, const char *wanted)
{
    assert_string_equal(buffer_text(out), wanted);
    buffer_free(out);
}

TEST(commas_fall_between_members_only)
{
    Buffer out = {0};
    json_open_object(&out, NULL);
    json_open_array(&out, "a");
    json_integer(&out, NULL, INT64_MIN);
    json_text(&out, NULL, "{");
    json_open_object(&out, NULL);
    json_close_object(&out);
    json_text(&out, NULL, NULL);
    json_close_array(&out);
    json_key(&out, "b");
    json_bool(&out, NULL, true);
    json_verbatim(&out, "c", text_bytes("1.50"));
    json_close_object(&out);
    assert_written(&out, "{\"a\":[-9223372036854775808,\"{\",{},null],\"b\":true,\"c\":1.50}");
}

TEST(text_is_escaped_and_mended)
{
    Buffer out = {0};
    json_sized_text(&out, NULL, (Bytes){(const uint8_t *)"\"\\\n\0é\xff", 7});
    assert_written(&out, "\"\\\"\\\\\\u000a\\u0000é\\ufffd\"");
}

TEST(round_numbers_stay_short_and_non_finite_ones_become_null)
{
    Buffer out = {0};
    json_floats(&out, NULL, (float[]){0, 1, -0.1f, 1500, 0.001f, NAN, -INFINITY}, 7);
    json_doubles(&out, NULL, (double[]){0.1, 1e100, INFINITY}, 3);
    assert_written(&out, "[0,1,-0.1,1500,0.001,null,null],[0.1,1e+100,null]");
}

TEST(every_float_reads_back_exactly)
{
    Buffer out = {0};
    for (uint64_t i = 0; i < 200000; i++, out.size = 0) {
        uint32_t bits = (uint32_t)hash_word(1, i);
        float value;
        memcpy(&value, &bits, sizeof value);
        json_float(&out, NULL, value);
        if (!isfinite(value))
            continue;
        assert_near((float)strtod(buffer_text(&out), NULL), value, 0);
        assert_near(strtof(buffer_text(&out), NULL), value, 0);
    }
    buffer_free(&out);
}

TEST(every_double_reads_back_exactly)
{
    Buffer out = {0};
    for (uint64_t i = 0; i < 20000; i++, out.size = 0) {
        uint64_t bits = hash_word(2, i);
        double value;
        memcpy(&value, &bits, sizeof value);
        json_double(&out, NULL, value);
        if (isfinite(value))
            assert_near(strtod(buffer_text(&out), NULL), value, 0);
    }
    buffer_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(commas_fall_between_members_only),
        CASE(text_is_escaped_and_mended),
        CASE(round_numbers_stay_short_and_non_finite_ones_become_null),
        CASE(every_float_reads_back_exactly),
        CASE(every_double_reads_back_exactly),
    };
    return cmocka_run_group_tests_name("base/json_write", tests, NULL, NULL);
}
