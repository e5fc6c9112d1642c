#include "io/json_read.h"

#include "../check.h"
#include "io/json_check.h"

/* From an exact copy on the heap, so that a sanitizer sees any read past the end. */
static cJSON *parse(Bytes text, Error *err)
{
    uint8_t *copy = memcpy(memory_resize(NULL, text.size), text.data, text.size);
    cJSON *root = json_parse((Bytes){copy, text.size}, err);
    free(copy);
    return root;
}

static const char SAMPLE[] =
    "{\"a\":[1,-2.5e+3,true,null,\"7 \\\" 8\\\\\"],\"é\\ud83d\\ude00\":{\"id\":1.10},\r\n"
    "\"9\":false,\"\\u0069d\":12345678901234567890123}";

TEST(valid_json_is_read)
{
    static const char *const texts[] = {SAMPLE, "0",    "-0.0E-0",        " [ ] ",
                                        "{}",   "\"\"", "\xef\xbb\xbf[]", "1e999"};
    for (int i = 0; i < COUNT_OF(texts); i++) {
        cJSON *root = parse(text_bytes(texts[i]), &(Error){{0}});
        assert_non_null(root);
        cJSON_Delete(root);
    }
}

TEST(each_fault_has_its_place_and_cause)
{
    static const char *const cases[][2] = {
        {"", "line 1, column 1: the text is empty"},
        {"{} x", "column 4: unexpected text"},
        {"[1,\n \"é\" 2]", "line 2, column 6: expected ',' or ']'"},
        {"[1,]", "column 4: expected a value"},
        {"{\"a\":1,}", "column 8: expected a name"},
        {"{\"a\" 1}", "column 6: expected ':'"},
        {"[01]", "column 3: a number must not have a leading zero"},
        {"[1.]", "column 4: expected a digit"},
        {"[NaN]", "column 2: expected a value"},
        {"[\x01 1]", "column 2: expected a value"},
        {"\"a\tb\"", "column 3: a control character"},
        {"\"\\x\"", "column 3: unknown escape"},
        {"\"\\u12g4\"", "column 6: expected four hexadecimal digits"},
        {"\"a\\u0000\"", "column 3: a string must not hold \\u0000"},
        {"\"\\ud800x\"", "column 2: half of a surrogate pair"},
        {"\"\\udc00\"", "column 2: half of a surrogate pair"},
        {"\"caf\xe9\"", "column 5: the text is not UTF-8"},
        {"\xff\xfe{", "UTF-16"},
        {"[\"abc", "column 6: the text ends too soon"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Error err;
        assert_null(parse(text_bytes(cases[i][0]), &err));
        assert_contains(err.message, cases[i][1]);
    }
}

TEST(nesting_stops_at_the_limit)
{
    for (size_t depth = JSON_MAX_DEPTH; depth <= JSON_MAX_DEPTH + 1; depth++) {
        uint8_t *text = memset(arena_take(arena, 2 * depth), ']', 2 * depth);
        cJSON *root = parse((Bytes){memset(text, '[', depth), 2 * depth}, &(Error){{0}});
        assert_int_equal(root != NULL, depth == JSON_MAX_DEPTH);
        cJSON_Delete(root);
    }
}

TEST(an_id_keeps_its_spelling)
{
    cJSON *root = parse(text_bytes(SAMPLE), &(Error){{0}});
    assert_string_equal(json_member(root, "id")->valuestring, "12345678901234567890123");
    assert_string_equal(json_member(json_member(root, "é😀"), "id")->valuestring, "1.10");
    assert_null(json_member(root, "ID"));
    assert_null(json_member(json_member(root, "a"), "id"));
    cJSON_Delete(root);
}

static void assert_same_tree(const cJSON *got, const cJSON *wanted)
{
    for (; wanted; got = got->next, wanted = wanted->next) {
        assert_non_null(got);
        assert_int_equal(got->type, wanted->type);
        assert_int_equal(got->valueint, wanted->valueint);
        assert_memory_equal(&got->valuedouble, &wanted->valuedouble, sizeof(double));
        assert_string_equal(got->string ? got->string : "", wanted->string ? wanted->string : "");
        if (cJSON_IsString(wanted))
            assert_string_equal(got->valuestring, wanted->valuestring);
        assert_true(!got->next || got->next->prev == got);
        assert_true(!got->child || !got->child->prev->next);
        assert_same_tree(got->child, wanted->child);
    }
    assert_null(got);
}

static void assert_as_cjson(const cJSON *got, const char *text)
{
    cJSON *wanted = cJSON_Parse(text);
    assert_same_tree(got, wanted);
    cJSON_Delete(wanted);
}

TEST(whatever_passes_the_check_is_parsed)
{
    static const char replacements[] = "{}[]\",:\\u0-e.d9 \xc3";
    for (size_t at = 0; at < strlen(SAMPLE); at++) {
        Error err;
        assert_null(parse((Bytes){(const uint8_t *)SAMPLE, at}, &err));
        for (size_t i = 0; i < sizeof replacements; i++) {
            Bytes text = text_bytes(SAMPLE);
            char *changed = arena_text(arena, SAMPLE);
            changed[at] = replacements[i];
            text.data = (const uint8_t *)changed;
            cJSON *root = parse(text, &err);
            assert_int_equal(root != NULL, json_check(text, JSON_MAX_DEPTH, &err));
            if (root)
                assert_as_cjson(root, changed);
            json_free(root);
        }
    }
}

TEST(escapes_numbers_and_empty_lists_are_read_as_by_cjson)
{
    (void)arena;
    static const char *const texts[] = {
        "\"\\\"\\\\\\/\\b\\f\\n\\r\\t\\u0041\\u00e9\\u20ac\\ud83d\\ude00\xc3\xa9\\\\\"", "-0",
        "1e999", "[3000000000, -3E+9, 0.1, 4.9e-324]",
        " { \"\" : [ ] , \"a\":{},\"b\" :[[true,false ],null] } "};
    for (int i = 0; i < COUNT_OF(texts); i++) {
        cJSON *root = parse(text_bytes(texts[i]), &(Error){0});
        assert_as_cjson(root, texts[i]);
        cJSON_Delete(root);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(valid_json_is_read),
        CASE(each_fault_has_its_place_and_cause),
        CASE(nesting_stops_at_the_limit),
        CASE(an_id_keeps_its_spelling),
        CASE(whatever_passes_the_check_is_parsed),
        CASE(escapes_numbers_and_empty_lists_are_read_as_by_cjson),
    };
    return cmocka_run_group_tests_name("io/json_read", tests, NULL, NULL);
}
