/* The method table and protocol/openrpc.json must say the same. Run from the project's root. */
#include "../check.h"
#include "base/version.h"
#include "io/file.h"
#include "rpc/method.h"

static cJSON *document;

static int read_document(void **unused)
{
    (void)unused;
    Arena arena = {0};
    Bytes text;
    Error err;
    document =
        file_read(&arena, "protocol/openrpc.json", &text, &err) ? json_parse(text, &err) : NULL;
    arena_free(&arena);
    if (!document)
        print_error("%s\n", err.message);
    return !document;
}

static int free_document(void **unused)
{
    (void)unused;
    cJSON_Delete(document);
    return 0;
}

static const char *text_of(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(json_member(object, key));
    return text ? text : "";
}

/* Follows a reference to one of the components of that kind. */
static const cJSON *resolve(const cJSON *object, const char *kind)
{
    const char *slash = strrchr(text_of(object, "$ref"), '/');
    const cJSON *components = json_member(json_member(document, "components"), kind);
    const cJSON *target = slash ? json_member(components, slash + 1) : object;
    assert_non_null(target);
    return target;
}

static const cJSON *find_named(const cJSON *list, const char *name)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, list) {
        const cJSON *found = resolve(item, "contentDescriptors");
        if (strcmp(text_of(found, "name"), name) == 0)
            return found;
    }
    return NULL;
}

static bool is_array_of(const cJSON *schema, const char *item_type, double length)
{
    return strcmp(text_of(schema, "type"), "array") == 0 &&
           strcmp(text_of(json_member(schema, "items"), "type"), item_type) == 0 &&
           (length < 0 || (cJSON_GetNumberValue(json_member(schema, "minItems")) == length &&
                           cJSON_GetNumberValue(json_member(schema, "maxItems")) == length));
}

static bool has_type(const cJSON *schema, ArgType type)
{
    static const char *const plain[] = {
        [ARG_TEXT] = "string",     [ARG_BOOL] = "boolean",  [ARG_NUMBER] = "number",
        [ARG_INTEGER] = "integer", [ARG_OBJECT] = "object", [ARG_ANY] = ""};
    if (type == ARG_VECTOR || type == ARG_QUATERNION)
        return is_array_of(schema, "number", type == ARG_VECTOR ? 3 : 4);
    if (type == ARG_TEXTS || type == ARG_OBJECTS)
        return is_array_of(schema, type == ARG_TEXTS ? "string" : "object", -1);
    return strcmp(text_of(schema, "type"), plain[type]) == 0;
}

static void compare_arg(const Method *method, const Arg *arg, const cJSON *params)
{
    const cJSON *param = find_named(params, arg->name);
    if (!param)
        fail_msg("%s: '%s' is not in the document", method->name, arg->name);
    if (!has_type(resolve(json_member(param, "schema"), "schemas"), arg->type))
        fail_msg("%s: '%s' has another type in the document", method->name, arg->name);
    if ((bool)cJSON_IsTrue(json_member(param, "required")) != arg->required)
        fail_msg("%s: '%s' is required in only one of the two", method->name, arg->name);
}

static void compare_method(const Method *method)
{
    const cJSON *described = find_named(json_member(document, "methods"), method->name);
    if (!described)
        fail_msg("%s is not in the document", method->name);
    const cJSON *params = json_member(described, "params");
    int count = method->needs != NEEDS_NOTHING;
    if (count)
        compare_arg(method, &(Arg){"world", ARG_TEXT, false}, params);
    if (method->needs == CHANGES_WORLD) {
        compare_arg(method, &(Arg){"tick", ARG_INTEGER, false}, params);
        count++;
    }
    for (const Arg *arg = method->args; arg && arg->name; arg++, count++)
        compare_arg(method, arg, params);
    if (count != cJSON_GetArraySize(params))
        fail_msg("%s has more params in the document", method->name);
}

TEST(the_document_has_the_methods_of_the_table_and_no_others)
{
    int count = 0;
    for (const Method *const *list = method_lists; *list; list++) {
        for (const Method *method = *list; method->name; method++, count++)
            compare_method(method);
    }
    const cJSON *described;
    cJSON_ArrayForEach (described, json_member(document, "methods"))
        count -= !json_member(described, "x-fleet-only");
    assert_int_equal(count, 0);
}

TEST(the_document_is_of_this_version)
{
    assert_string_equal(text_of(json_member(document, "info"), "version"), ANIMD_VERSION);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_document_has_the_methods_of_the_table_and_no_others),
        CASE(the_document_is_of_this_version),
    };
    return cmocka_run_group_tests(tests, read_document, free_document);
}
