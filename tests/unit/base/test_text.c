#include "base/text.h"

#include "../check.h"

TEST(utf8_is_accepted_up_to_each_boundary)
{
    static const char *const valid[] = {"",
                                        "\x7f",
                                        "\xc2\x80",
                                        "\xdf\xbf",
                                        "\xe0\xa0\x80",
                                        "\xed\x9f\xbf",
                                        "\xee\x80\x80",
                                        "\xf0\x90\x80\x80",
                                        "\xf4\x8f\xbf\xbf"};
    for (int i = 0; i < COUNT_OF(valid); i++)
        assert_true(utf8_is_valid(valid[i], strlen(valid[i])));
}

TEST(overlong_cut_and_surrogate_forms_are_refused)
{
    static const char *const broken[] = {"\x80",
                                         "\xc1\xbf",
                                         "\xe0\x9f\xbf",
                                         "\xed\xa0\x80",
                                         "\xed\xbf\xbf",
                                         "\xf0\x8f\xbf\xbf",
                                         "\xf4\x90\x80\x80",
                                         "\xe2\x82",
                                         "\xc3(",
                                         "\xff"};
    for (int i = 0; i < COUNT_OF(broken); i++)
        assert_false(utf8_is_valid(broken[i], strlen(broken[i])));
}

TEST(printable_text_escapes_only_controls_and_broken_bytes)
{
    Buffer out = {0};
    text_add_printable(&out, "頭 é\n\x1b[2J\x7f\xc2\x9b\xff");
    assert_string_equal(buffer_text(&out), "頭 é\\x0a\\x1b[2J\\x7f\\xc2\\x9b\\xff");
    buffer_free(&out);
}

TEST(hexadecimal_digits_have_either_case)
{
    for (int c = -1; c < 256; c++) {
        char text[] = {(char)c, 0}, *end;
        long value = strtol(text, &end, 16);
        assert_true(hex_digit_value(c) == (end == text ? -1 : value));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(utf8_is_accepted_up_to_each_boundary),
        CASE(overlong_cut_and_surrogate_forms_are_refused),
        CASE(printable_text_escapes_only_controls_and_broken_bytes),
        CASE(hexadecimal_digits_have_either_case),
    };
    return cmocka_run_group_tests_name("base/text", tests, NULL, NULL);
}
