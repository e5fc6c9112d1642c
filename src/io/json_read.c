#include "io/json_read.h"

#include <limits.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "io/encoding.h"
#include "io/json_check.h"

/* Over text that has passed json_check. Its functions fail only for lack of memory. */
typedef struct {
    const char *at, *end;
} JsonCursor;

/* Skips to the next value or closing bracket. */
static char next_token(JsonCursor *text)
{
    while (*text->at <= ' ' || *text->at == ',' || *text->at == ':')
        text->at++;
    return *text->at;
}

static uint32_t code_unit_at(const char *digits)
{
    uint32_t unit = 0;
    for (int i = 0; i < 4; i++)
        unit = unit * 16 + (uint32_t)hex_digit_value(digits[i]);
    return unit;
}

/* `at` is after the backslash. */
static uint32_t read_escape(const char **at)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    char letter = *(*at)++;
    if (letter != 'u')
        return (uint32_t)meanings[strchr(letters, letter) - letters];
    uint32_t unit = code_unit_at(*at);
    *at += 4;
    if (!utf16_is_first_half(unit))
        return unit;
    *at += 6;
    return utf16_join(unit, code_unit_at(*at - 4));
}

static char *read_string(JsonCursor *text)
{
    const char *at = text->at + 1, *end = at;
    for (; *end != '"'; end++)
        end += *end == '\\';
    text->at = end + 1;
    uint8_t *start = malloc((size_t)(end - at) + 1), *out = start;
    if (!start)
        return NULL;
    while (at < end) {
        char c = *at++;
        if (c == '\\')
            out = utf8_write(out, read_escape(&at));
        else
            *out++ = (uint8_t)c;
    }
    *out = 0;
    return (char *)start;
}

static bool is_in_number(char c)
{
    return (c >= '0' && c <= '9') || c == '.' || c == '-' || c == '+' || c == 'e' || c == 'E';
}

static bool read_number(JsonCursor *text, cJSON *value)
{
    char spelling[JSON_MAX_NUMBER_LENGTH + 1];
    size_t length = 0;
    while (text->at < text->end && is_in_number(*text->at))
        spelling[length++] = *text->at++;
    spelling[length] = 0;
    value->type = cJSON_Number;
    value->valuedouble = strtod(spelling, NULL);
    value->valueint = (int)CLAMP(value->valuedouble, INT_MIN, INT_MAX);
    if (!value->string || strcmp(value->string, "id") != 0)
        return true;
    value->valuestring = strdup(spelling);
    return value->valuestring != NULL;
}

static cJSON *new_value(void)
{
    cJSON *value = malloc(sizeof *value);
    if (value)
        *value = (cJSON){0};
    return value;
}

static bool read_value(JsonCursor *text, cJSON *value);

static bool read_members(JsonCursor *text, cJSON *parent)
{
    bool is_object = *text->at++ == '{';
    parent->type = is_object ? cJSON_Object : cJSON_Array;
    for (cJSON *last = NULL; next_token(text) != (is_object ? '}' : ']');) {
        cJSON *member = new_value();
        if (!member)
            return false;
        *(last ? &last->next : &parent->child) = member;
        member->prev = last;
        /* That is where cJSON keeps the end of a list. */
        parent->child->prev = last = member;
        if (is_object)
            member->string = read_string(text);
        if ((is_object && !member->string) || !read_value(text, member))
            return false;
    }
    text->at++;
    return true;
}

static bool read_value(JsonCursor *text, cJSON *value)
{
    char first = next_token(text);
    if (first == '{' || first == '[')
        return read_members(text, value);
    if (first == '"') {
        value->type = cJSON_String;
        value->valuestring = read_string(text);
        return value->valuestring != NULL;
    }
    if (is_in_number(first))
        return read_number(text, value);
    value->type = first == 't' ? cJSON_True : first == 'f' ? cJSON_False : cJSON_NULL;
    value->valueint = first == 't';
    text->at += first == 'f' ? strlen("false") : strlen("true");
    return true;
}

void json_free(cJSON *value)
{
    for (cJSON *next; value; value = next) {
        next = value->next;
        json_free(value->child);
        free(value->string);
        free(value->valuestring);
        free(value);
    }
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
    cJSON *root = new_value();
    if (root && read_value(&(JsonCursor){start, start + text.size}, root))
        return root;
    json_free(root);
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
