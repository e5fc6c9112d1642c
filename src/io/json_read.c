#include "io/json_read.h"

#include <string.h>

#include "io/json_check.h"

/* Finds the text of each numeric id, which cJSON does not keep. The k-th number in the tree is the
 * k-th number in the text. */
typedef struct {
    const char *at, *end;
    size_t numbers_to_skip; /* met in the tree, and not yet passed in the text */
} IdTextScanner;

static const char *closing_quote(const char *at)
{
    for (at++; *at != '"'; at++)
        at += *at == '\\';
    return at;
}

static Bytes next_number(IdTextScanner *scanner)
{
    const char *at = scanner->at;
    for (; *at != '-' && (*at < '0' || *at > '9'); at++) {
        if (*at == '"')
            at = closing_quote(at);
    }
    const char *start = at;
    while (at < scanner->end && strchr("0123456789+-.eE", *at))
        at++;
    scanner->at = at;
    return (Bytes){(const uint8_t *)start, (size_t)(at - start)};
}

static bool keep_id_text(IdTextScanner *scanner, cJSON *number)
{
    for (; scanner->numbers_to_skip; scanner->numbers_to_skip--)
        next_number(scanner);
    Bytes spelling = next_number(scanner);
    number->valuestring = cJSON_malloc(spelling.size + 1);
    if (!number->valuestring)
        return false;
    memcpy(number->valuestring, spelling.data, spelling.size);
    number->valuestring[spelling.size] = 0;
    return true;
}

static bool keep_id_texts(IdTextScanner *scanner, cJSON *value)
{
    if (cJSON_IsNumber(value)) {
        if (value->string && strcmp(value->string, "id") == 0)
            return keep_id_text(scanner, value);
        scanner->numbers_to_skip++;
    }
    for (cJSON *child = value->child; child; child = child->next) {
        if (!keep_id_texts(scanner, child))
            return false;
    }
    return true;
}

cJSON *json_parse(Bytes text, Error *err)
{
    return json_parse_within(text, JSON_MAX_DEPTH, err);
}

cJSON *json_parse_within(Bytes text, int max_depth, Error *err)
{
    if (text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0)
        text = (Bytes){text.data + 3, text.size - 3};
    if (!json_check(text, max_depth, err))
        return NULL;
    const char *start = (const char *)text.data;
    cJSON *root = cJSON_ParseWithLength(start, text.size);
    if (root && keep_id_texts(&(IdTextScanner){start, start + text.size, 0}, root))
        return root;
    cJSON_Delete(root);
    error_format(err, "not enough memory to read %zu bytes of JSON", text.size);
    return NULL;
}

const cJSON *json_member(const cJSON *object, const char *key)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const char *json_type_name(const cJSON *value)
{
    if (cJSON_IsNumber(value))
        return "a number";
    if (cJSON_IsString(value))
        return "a string";
    if (cJSON_IsArray(value))
        return "an array";
    if (cJSON_IsObject(value))
        return "an object";
    return cJSON_IsBool(value) ? "a boolean" : "null";
}
