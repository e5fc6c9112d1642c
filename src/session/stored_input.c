#include "session/stored_input.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/datum.h"
#include "rollback/input_fields.h"
#include "session/bulk_message.h"
#include "wire/fields.h"

/* Files hold these numbers. */
typedef enum { TAG_NULL, TAG_FALSE, TAG_TRUE, TAG_NUMBER, TAG_STRING, TAG_ARRAY, TAG_OBJECT } Tag;

/* As deep as a request may be. */
enum { MAX_DEPTH = 256 };

/* The count comes before the items, so it is inserted once they have been written. */
static void insert_count(Buffer *out, size_t start, int count)
{
    uint8_t varint[5];
    size_t end = out->size;
    write_varint(out, (uint32_t)count);
    size_t size = out->size - end;
    memcpy(varint, out->data + end, size);
    memmove(out->data + start + size, out->data + start, end - start);
    memcpy(out->data + start, varint, size);
}

static void write_numbers(Buffer *out, const double *numbers, int width)
{
    if (width > 1) {
        buffer_add_byte(out, TAG_ARRAY);
        write_varint(out, (uint32_t)width);
    }
    for (int i = 0; i < width; i++) {
        buffer_add_byte(out, TAG_NUMBER);
        buffer_add(out, &numbers[i], sizeof *numbers);
    }
}

static void write_sized(Buffer *out, Bytes string)
{
    write_varint(out, (uint32_t)string.size);
    buffer_add(out, string.data, string.size);
}

static void write_datum(Buffer *out, DatumItem item, Bytes *rest)
{
    if (item.kind == DATUM_INTEGER || item.kind == DATUM_NUMBER) {
        write_numbers(
            out, item.kind == DATUM_NUMBER ? &item.number : &(double){(double)item.integer}, 1);
    } else if (item.kind == DATUM_TEXT) {
        buffer_add_byte(out, TAG_STRING);
        write_sized(out, item.text);
    } else if (item.kind == DATUM_LIST || item.kind == DATUM_MAP) {
        buffer_add_byte(out, item.kind == DATUM_MAP ? TAG_OBJECT : TAG_ARRAY);
        size_t start = out->size;
        int count = 0;
        for (DatumItem next; (next = datum_next(rest)).kind != DATUM_END; count++) {
            if (item.kind == DATUM_MAP) {
                assert(next.kind == DATUM_TEXT);
                write_sized(out, next.text);
                next = datum_next(rest);
            }
            write_datum(out, next, rest);
        }
        insert_count(out, start, count);
    } else {
        assert(item.kind == DATUM_NIL || item.kind == DATUM_FALSE || item.kind == DATUM_TRUE);
        buffer_add_byte(out, item.kind == DATUM_NIL    ? TAG_NULL
                             : item.kind == DATUM_TRUE ? TAG_TRUE
                                                       : TAG_FALSE);
    }
}

static void write_params(Buffer *out, const NamedParams *params)
{
    buffer_add_byte(out, TAG_OBJECT);
    write_varint(out, (uint32_t)params->count);
    for (int i = 0; i < params->count; i++) {
        const ParamValue *value = &params->items[i].value;
        write_text(out, params->items[i].name);
        if (value->kind == GIVEN_OTHER)
            buffer_add_byte(out, TAG_NULL);
        else if (value->kind == GIVEN_BOOL)
            buffer_add_byte(out, value->numbers[0] != 0 ? TAG_TRUE : TAG_FALSE);
        else
            write_numbers(out, value->numbers, value->kind == GIVEN_VECTOR ? 3 : 1);
    }
}

/* Writes nothing for an argument that was left out. */
static void write_member(Buffer *out, const InputField *field, void *member)
{
    switch (field->type) {
    case INPUT_FIELD_STRING:
        if (*(const char **)member) {
            buffer_add_byte(out, TAG_STRING);
            write_text(out, *(const char **)member);
        }
        break;
    case INPUT_FIELD_BOOL:
        if (*(bool *)member || field->required)
            buffer_add_byte(out, *(bool *)member ? TAG_TRUE : TAG_FALSE);
        break;
    case INPUT_FIELD_NUMBER:
    case INPUT_FIELD_VECTOR:
    case INPUT_FIELD_QUATERNION:
        if (*(const double **)member)
            write_numbers(out, *(const double **)member, input_field_width(field));
        break;
    case INPUT_FIELD_PARAMS:
        if (((NamedParams *)member)->items)
            write_params(out, member);
        break;
    case INPUT_FIELD_VARS:
    case INPUT_FIELD_DATUM:
        for (Bytes rest = *(Bytes *)member; rest.size;)
            write_datum(out, datum_next(&rest), &rest);
        break;
    case INPUT_FIELD_BYTES:
        buffer_add_byte(out, TAG_STRING);
        write_sized(out, *(Bytes *)member);
        break;
    }
}

static void write_arguments(Buffer *out, Input input)
{
    buffer_add_byte(out, TAG_OBJECT);
    size_t start = out->size;
    int count = input.stamped;
    if (input.stamped) {
        write_text(out, "tick");
        write_numbers(out, &(double){(double)input.tick}, 1);
    }
    for (const InputField *field = input_methods[input.kind].fields; field->name; field++) {
        size_t key = out->size;
        write_text(out, field->name);
        size_t value = out->size;
        write_member(out, field, input_member(&input, field));
        if (out->size == value)
            out->size = key;
        else
            count++;
    }
    insert_count(out, start, count);
}

void stored_input_write(const Input *input, Buffer *out)
{
    if (input->kind != INPUT_UNREADABLE)
        write_text(
            out, input->kind == INPUT_BULK && input->bulk.all_or_nothing ? "" : input_name(input));
    if (input->kind == INPUT_BULK || input->kind == INPUT_UNREADABLE)
        buffer_add(out, input->encoded.data, input->encoded.size);
    else
        write_arguments(out, *input);
}

/* Reads the next tag only if it is this one. */
static bool take_tag(ByteReader *reader, Tag tag)
{
    return !reader->failed && reader->rest.size && reader->rest.data[0] == tag &&
           read_u8(reader) == tag;
}

static void require(ByteReader *reader, bool holds)
{
    if (!holds)
        *reader = (ByteReader){{reader->rest.data, 0}, .failed = true};
}

static void read_numbers(ByteReader *reader, double *numbers, int width)
{
    require(reader, width == 1 || (take_tag(reader, TAG_ARRAY) && read_count(reader, 1) == width));
    for (int i = 0; i < width; i++) {
        require(reader, take_tag(reader, TAG_NUMBER));
        numbers[i] = read_f64(reader);
        require(reader, !isnan(numbers[i]));
    }
}

static void read_datum(ByteReader *reader, Buffer *out, int depth)
{
    Tag tag = (Tag)read_u8(reader);
    require(reader, tag <= TAG_OBJECT && depth <= MAX_DEPTH);
    if (tag == TAG_NUMBER) {
        double number = read_f64(reader);
        require(reader, !isnan(number));
        datum_add_number(out, number);
    } else if (tag == TAG_STRING) {
        datum_add(out, (DatumItem){DATUM_TEXT, .text = read_text(reader)});
    } else if (tag >= TAG_ARRAY) {
        datum_add(out, (DatumItem){.kind = tag == TAG_OBJECT ? DATUM_MAP : DATUM_LIST});
        for (int left = read_count(reader, 1); left > 0 && !reader->failed; left--) {
            if (tag == TAG_OBJECT)
                datum_add(out, (DatumItem){DATUM_TEXT, .text = read_text(reader)});
            read_datum(reader, out, depth + 1);
        }
        datum_add(out, (DatumItem){.kind = DATUM_END});
    } else {
        static const DatumKind kinds[] = {DATUM_NIL, DATUM_FALSE, DATUM_TRUE};
        datum_add(out, (DatumItem){.kind = kinds[tag]});
    }
}

static Bytes read_whole_datum(ByteReader *reader, Arena *arena)
{
    Buffer datum = {0};
    read_datum(reader, &datum, 1);
    Bytes kept = bytes_copy(arena, buffer_bytes(&datum));
    buffer_free(&datum);
    return kept;
}

/* A refused input may have any value for a param. */
static ParamValue read_param_value(ByteReader *reader, Arena *arena)
{
    if (take_tag(reader, TAG_TRUE))
        return (ParamValue){GIVEN_BOOL, {1}};
    if (take_tag(reader, TAG_FALSE))
        return (ParamValue){GIVEN_BOOL, {0}};
    ByteReader start = *reader;
    bool is_number = reader->rest.size && reader->rest.data[0] == TAG_NUMBER;
    ParamValue value = {.kind = is_number ? GIVEN_NUMBER : GIVEN_VECTOR};
    read_numbers(reader, value.numbers, is_number ? 1 : 3);
    if (!reader->failed)
        return value;
    *reader = start;
    read_whole_datum(reader, arena);
    return (ParamValue){.kind = GIVEN_OTHER};
}

static NamedParams read_params(ByteReader *reader, Arena *arena)
{
    require(reader, take_tag(reader, TAG_OBJECT));
    int count = read_count(reader, 2);
    NamedParam *params = ARENA_TAKE(arena, NamedParam, count);
    for (int i = 0; i < count && !reader->failed; i++) {
        params[i].name = read_text_into(reader, arena);
        params[i].value = read_param_value(reader, arena);
    }
    return (NamedParams){params, count};
}

static const double *read_finite(ByteReader *reader, int width, Arena *arena)
{
    double *numbers = ARENA_TAKE(arena, double, width);
    read_numbers(reader, numbers, width);
    for (int i = 0; i < width; i++)
        require(reader, isfinite(numbers[i]));
    return numbers;
}

static const char *read_string(ByteReader *reader, Arena *arena)
{
    require(reader, take_tag(reader, TAG_STRING));
    return read_text_into(reader, arena);
}

static Bytes read_sized(ByteReader *reader, Arena *arena)
{
    size_t size = (size_t)read_count(reader, 1);
    uint8_t *bytes = ARENA_TAKE(arena, uint8_t, size);
    require(reader, bytes_take(&reader->rest, bytes, size));
    return (Bytes){bytes, size};
}

static void read_member(ByteReader *reader, const InputField *field, void *member, Arena *arena)
{
    switch (field->type) {
    case INPUT_FIELD_STRING:
        *(const char **)member = read_string(reader, arena);
        break;
    case INPUT_FIELD_BOOL:
        *(bool *)member = take_tag(reader, TAG_TRUE);
        require(reader, *(bool *)member || take_tag(reader, TAG_FALSE));
        break;
    case INPUT_FIELD_NUMBER:
    case INPUT_FIELD_VECTOR:
    case INPUT_FIELD_QUATERNION:
        *(const double **)member = read_finite(reader, input_field_width(field), arena);
        break;
    case INPUT_FIELD_PARAMS:
        *(NamedParams *)member = read_params(reader, arena);
        break;
    case INPUT_FIELD_VARS:
    case INPUT_FIELD_DATUM:
        require(reader, field->type == INPUT_FIELD_DATUM ||
                            (reader->rest.size && reader->rest.data[0] == TAG_OBJECT));
        *(Bytes *)member = read_whole_datum(reader, arena);
        break;
    case INPUT_FIELD_BYTES:
        require(reader, take_tag(reader, TAG_STRING));
        *(Bytes *)member = read_sized(reader, arena);
        break;
    }
}

static void read_tick(ByteReader *reader, Input *input)
{
    double tick;
    read_numbers(reader, &tick, 1);
    require(reader, tick == floor(tick) && fabs(tick) <= 0x1p53);
    input->stamped = true;
    input->tick = reader->failed ? 0 : (int64_t)tick;
}

/* Older files hold the arguments as the client wrote them: with `world` and nulls, and if there are
 * none, perhaps as null or an empty array. */
static bool read_arguments(ByteReader *reader, Input *input, Arena *arena, Error *err)
{
    const InputField *fields = input_methods[input->kind].fields;
    uint32_t given = 0;
    bool is_object = take_tag(reader, TAG_OBJECT);
    require(reader, is_object || take_tag(reader, TAG_NULL) ||
                        (take_tag(reader, TAG_ARRAY) && read_count(reader, 1) == 0));
    for (int left = is_object ? read_count(reader, 2) : 0; left > 0 && !reader->failed; left--) {
        const char *name = read_text_into(reader, arena);
        const InputField *field = fields;
        while (field->name && strcmp(field->name, name) != 0)
            field++;
        if (reader->failed || take_tag(reader, TAG_NULL))
            continue;
        if (field->name)
            read_member(reader, field, input_member(input, field), arena);
        else if (strcmp(name, "tick") == 0)
            read_tick(reader, input);
        else if (strcmp(name, "world") == 0)
            read_string(reader, arena);
        else
            return FAIL(err, "no argument '%.200s'", name);
        given |= 1U << (field - fields);
    }
    for (int i = 0; fields[i].name && !reader->failed; i++) {
        if (fields[i].required && !(given >> i & 1))
            return FAIL(err, "argument '%s' is missing", fields[i].name);
    }
    return !reader->failed || FAIL(err, "an input is malformed");
}

static bool read_input(ByteReader *reader, const char *method, Input *input, Arena *arena,
                       Error *err)
{
    if (reader->failed)
        return FAIL(err, "an input is malformed");
    if (!*method || strcmp(method, "bulk") == 0) {
        bool read = bulk_read_input(reader->rest, NULL, arena, input, err);
        input->bulk.all_or_nothing = !*method;
        return read;
    }
    for (int kind = 0; kind < INPUT_METHODS; kind++) {
        if (strcmp(input_methods[kind].name, method) == 0) {
            *input = (Input){.kind = (InputKind)kind};
            return read_arguments(reader, input, arena, err);
        }
    }
    return FAIL(err, "no method '%.200s' is an input", method);
}

Input stored_input_read(Bytes stored, Arena *arena)
{
    ByteReader reader = {.rest = stored};
    const char *method = read_text_into(&reader, arena);
    Input input;
    Error err;
    if (read_input(&reader, method, &input, arena, &err))
        return input;
    return (Input){INPUT_UNREADABLE,
                   .unreadable = {*method ? method : "bulk", arena_text(arena, err.message)},
                   .encoded = stored};
}
