/* The byte-aligned fields of binary messages, as in protocol/binary.md. */
#pragma once
#include "base/arena.h"
#include "base/buffer.h"

enum { WIRE_VERSION = 1 };
enum { WIRE_FRAME = 1, WIRE_BULK = 2 };

/* Reading past the end, or a malformed field, sets `failed` and gives zeroes from then on, so a
 * caller checks once after a run of fields. */
typedef struct {
    Bytes rest;
    bool failed;
} ByteReader;

void read_into(ByteReader *reader, void *out, size_t size);
uint8_t read_u8(ByteReader *reader);
uint32_t read_u32(ByteReader *reader);
float read_f32(ByteReader *reader);
double read_f64(ByteReader *reader);
uint32_t read_varint(ByteReader *reader);

/* A varint that counts things of at least `item_size` bytes, which must fit in what is left. */
int read_count(ByteReader *reader, size_t item_size);

/* UTF-8 without a zero byte, within the message. */
Bytes read_text(ByteReader *reader);

/* A copy with a zero byte after it: in `arena`, or if that is NULL, for the caller to free. */
char *read_text_into(ByteReader *reader, Arena *arena);

void write_varint(Buffer *out, uint32_t value);

/* Bytes that are not UTF-8 become '?'. */
void write_text(Buffer *out, const char *text);
