/* The fields that a save is made of, as in protocol/save.md. Each has a key, a type and a size, so
 * a reader finds what it knows in any order, and takes what is absent as zero or empty. */
#pragma once
#include "base/buffer.h"
#include "base/names.h"

/* How numbers lie in memory. In a save there are only integers, floats and doubles. */
typedef enum { AS_BOOL, AS_U8, AS_I16, AS_I32, AS_U32, AS_I64, AS_FLOAT, AS_DOUBLE } NumberType;

/* A number or a vector within a struct. A table of them ends with a NULL key. */
typedef struct {
    const char *key;
    size_t offset;
    NumberType type;
    int width;
    double limit; /* if not 0, a number further than this from 0 is a fault, and so is a NaN */
} SavedMember;

/* Structs in memory. A member of them all goes in one field. */
typedef struct {
    const void *first; /* the get_ functions write through it */
    size_t stride;
    int count;
} StridedArray;

#define ONE(pointer) ((StridedArray){pointer, 0, 1})
#define ARRAY(pointer, count) ((StridedArray){pointer, sizeof *(pointer), count})

/* Fields that are put between these two are those of a node. */
size_t node_open(Buffer *out, const char *key);
void node_close(Buffer *out, size_t opened);

/* These leave out what is NULL, empty or all zeroes. */
void put_text(Buffer *out, const char *key, const char *text);
void put_bytes(Buffer *out, const char *key, Bytes bytes);
void put_integer(Buffer *out, const char *key, int64_t integer);
void put_member(Buffer *out, const SavedMember *member, StridedArray span);
void put_members(Buffer *out, const SavedMember *table, StridedArray span);

/* The first thing that was wrong. Reading goes on with zeroes, so a caller may check late. */
typedef struct {
    bool found;
    Error error;
} ReadError;

typedef struct {
    Bytes fields;
    ReadError *fault;
} Fields;

/* Notes a fault in the field `key` unless `holds`. Returns whether there has been none. */
bool node_require(Fields node, bool holds, const char *key);

/* Takes the next node with this key off `rest`. A NULL key takes any, and `found_key` gets it. */
bool node_next(Fields *rest, const char *key, Fields *found, const char **found_key);

/* If there is none, returns false and makes `found` empty. */
bool node_find(Fields node, const char *key, Fields *found);
Fields get_node(Fields node, const char *key);

/* Texts and bytes point into the save. An absent text is NULL. */
const char *get_text(Fields node, const char *key);
Bytes get_bytes(Fields node, const char *key);
int64_t get_integer(Fields node, const char *key, int64_t least, int64_t most);
void get_member(Fields node, const SavedMember *member, StridedArray span);
void get_members(Fields node, const SavedMember *table, StridedArray span);

/* A count of things that each take at least a byte of the node. */
int get_count(Fields node, const char *key);
