#include "compiled/table_record.h"

#include <math.h>

#include "wire/bits.h"

enum { ENTRY_END, ENTRY_ITEM, ENTRY_FIRST_KEY };
enum { TAG_TRUE, TAG_INTEGER, TAG_DOUBLE, TAG_TEXT, TAG_TABLE };
enum { MAX_KEYS = 1024 };

static void write_key(TableRecord *record, const char *key)
{
    int known = 0;
    while (known < record->keys.count &&
           (record->keys.items[known][0] != key[0] || strcmp(record->keys.items[known], key) != 0))
        known++;
    write_varint(&record->bytes, (uint32_t)(ENTRY_FIRST_KEY + known));
    if (known < record->keys.count)
        return;
    LIST_PUSH(record->keys, key);
    write_text(&record->bytes, key);
}

static void write_number(Buffer *out, double number)
{
    bool is_whole = fabs(number) < 0x1p30 && number == floor(number);
    buffer_add_byte(out, is_whole ? TAG_INTEGER : TAG_DOUBLE);
    if (is_whole)
        write_varint(out, zigzag((int32_t)number));
    else
        buffer_add(out, &number, sizeof number);
}

void record_enter(TableRecord *record, const char *key, int index, TableValue value)
{
    Buffer *out = &record->bytes;
    if (value.kind == TABLE_ABSENT)
        return;
    if (key) {
        write_key(record, key);
    } else {
        write_varint(out, ENTRY_ITEM);
        write_varint(out, (uint32_t)index);
    }
    if (value.kind == TABLE_TRUE) {
        buffer_add_byte(out, TAG_TRUE);
    } else if (value.kind == TABLE_NUMBER) {
        write_number(out, value.number);
    } else if (value.kind == TABLE_TEXT) {
        buffer_add_byte(out, TAG_TEXT);
        write_varint(out, (uint32_t)value.text.size);
        buffer_add(out, value.text.data, value.text.size);
    } else {
        buffer_add_byte(out, TAG_TABLE);
        write_varint(out, (uint32_t)value.length);
    }
}

void record_leave(TableRecord *record)
{
    write_varint(&record->bytes, ENTRY_END);
}

void record_vector(TableRecord *record, const double numbers[3])
{
    static const char *const axes[] = {"x", "y", "z"};
    for (int i = 0; i < 3; i++) {
        if (numbers[i] != 0)
            record_enter(record, axes[i], 0, (TableValue){TABLE_NUMBER, .number = numbers[i]});
    }
}

void record_free(TableRecord *record)
{
    buffer_free(&record->bytes);
    free(record->keys.items);
    *record = (TableRecord){0};
}

typedef struct {
    Arena *arena;
    ByteReader in;
    const char **keys;
    int key_count;
    size_t items_left; /* so that memory grows no faster than the bytes */
} Parser;

/* The place of a table's next entry, or NULL if that is malformed. */
static RecordNode *parse_place(Parser *parser, RecordNode *table, uint32_t entry)
{
    if (entry == ENTRY_ITEM) {
        uint32_t index = read_varint(&parser->in);
        return index < (uint32_t)table->value.length ? &table->items[index] : NULL;
    }
    uint32_t number = entry - ENTRY_FIRST_KEY;
    if (number == (uint32_t)parser->key_count && number < MAX_KEYS)
        parser->keys[parser->key_count++] = read_text_into(&parser->in, parser->arena);
    if (number >= (uint32_t)parser->key_count)
        return NULL;
    RecordNode **link = &table->fields;
    while (*link && (*link)->key != parser->keys[number])
        link = &(*link)->next;
    if (!*link) {
        *link = ARENA_NEW(parser->arena, RecordNode, 1);
        (*link)->key = parser->keys[number];
    }
    return *link;
}

/* A table that was read twice has two entries, which add up. */
static bool start_table(Parser *parser, RecordNode *node)
{
    uint32_t length = read_varint(&parser->in);
    if (node->value.kind == TABLE_NESTED)
        return length == (uint32_t)node->value.length;
    if (length > parser->items_left)
        return false;
    parser->items_left -= length;
    node->value = (TableValue){TABLE_NESTED, .length = (int)length};
    node->items = ARENA_NEW(parser->arena, RecordNode, length);
    return true;
}

static bool parse_scalar(ByteReader *in, int tag, TableValue *value)
{
    if (tag == TAG_TRUE) {
        value->kind = MAX(value->kind, TABLE_TRUE);
    } else if (tag == TAG_INTEGER) {
        *value = (TableValue){TABLE_NUMBER, .number = unzigzag(read_varint(in))};
    } else if (tag == TAG_DOUBLE) {
        *value = (TableValue){TABLE_NUMBER, .number = read_f64(in)};
    } else if (tag == TAG_TEXT) {
        size_t size = (size_t)read_count(in, 1);
        *value = (TableValue){TABLE_TEXT, .text = {in->rest.data, size}};
        in->rest = (Bytes){in->rest.data + size, in->rest.size - size};
    }
    return tag < TAG_TABLE && !isnan(value->number);
}

static bool parse_entries(Parser *parser, RecordNode *table, int depth)
{
    for (uint32_t entry; (entry = read_varint(&parser->in)) != ENTRY_END;) {
        RecordNode *node = parse_place(parser, table, entry);
        if (!node)
            return false;
        int tag = read_u8(&parser->in);
        if (tag == TAG_TABLE ? depth == MAX_RECORD_DEPTH || !start_table(parser, node) ||
                                   !parse_entries(parser, node, depth + 1)
                             : !parse_scalar(&parser->in, tag, &node->value))
            return false;
    }
    return !parser->in.failed;
}

const RecordNode *record_parse(Arena *arena, Bytes bytes)
{
    Parser parser = {arena,
                     {.rest = bytes},
                     ARENA_TAKE(arena, const char *, MAX_KEYS),
                     .items_left = MIN(bytes.size, INT32_MAX / sizeof(RecordNode))};
    RecordNode *table = ARENA_NEW(arena, RecordNode, 1);
    table->value.kind = TABLE_NESTED;
    return parse_entries(&parser, table, 1) && !parser.in.rest.size ? table : NULL;
}

const RecordNode *record_find(const RecordNode *table, const char *key, int index)
{
    static const RecordNode absent;
    if (!key)
        return index < table->value.length ? &table->items[index] : &absent;
    const RecordNode *field = table->fields;
    while (field && strcmp(field->key, key) != 0)
        field = field->next;
    return field ? field : &absent;
}
