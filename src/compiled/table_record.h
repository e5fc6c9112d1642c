/* A record of what was read from the compiler's tables, as bytes, and the tree that those give.
 * protocol/character.md has the format. */
#pragma once
#include "base/memory.h"
#include "wire/fields.h"

/* False counts as absent. */
typedef enum { TABLE_ABSENT, TABLE_TRUE, TABLE_NUMBER, TABLE_TEXT, TABLE_NESTED } TableKind;

/* The members of the other kinds are zero. */
typedef struct {
    TableKind kind;
    int length; /* of a table's list */
    double number;
    Bytes text;
} TableValue;

/* All zeroes is an empty one, inside the outermost table. */
typedef struct {
    Buffer bytes;
    LIST(const char *) keys; /* which must outlive it */
} TableRecord;

/* Adds a field, or for a NULL key an item. A table's own entries follow, until record_leave. */
void record_enter(TableRecord *record, const char *key, int index, TableValue value);
void record_leave(TableRecord *record);

/* Gives the table that was entered the fields x, y and z. */
void record_vector(TableRecord *record, const double numbers[3]);

void record_free(TableRecord *record);

typedef struct RecordNode RecordNode;
struct RecordNode {
    TableValue value;
    const char *key;
    RecordNode *fields, *next; /* its first, and its table's next */
    RecordNode *items;         /* value.length of them */
};

enum { MAX_RECORD_DEPTH = 16 };

/* The outermost table, in `arena`, or NULL if the bytes are malformed. Texts stay in `bytes`. */
const RecordNode *record_parse(Arena *arena, Bytes bytes);

/* A field, or for a NULL key an item. Never NULL. */
const RecordNode *record_find(const RecordNode *table, const char *key, int index);
