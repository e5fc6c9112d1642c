/* A user's value (vars, event data) in a compact, lossless form that knows neither Lua nor JSON.
 * A datum is a run of items; a list or map holds the items up to its DATUM_END, a map's being keys
 * and values in turn. No bytes at all reads as nil. */
#pragma once
#include "base/buffer.h"

enum { DATUM_MAX_DEPTH = 64 };

typedef enum {
    DATUM_NIL,
    DATUM_FALSE,
    DATUM_TRUE,
    DATUM_INTEGER,
    DATUM_NUMBER,
    DATUM_TEXT,
    DATUM_VECTOR,
    DATUM_QUATERNION,
    DATUM_LIST,
    DATUM_MAP,
    DATUM_END,
} DatumKind;

typedef struct {
    DatumKind kind;
    union {
        int64_t integer;
        double number;
        double components[4];
        Bytes text;
    };
} DatumItem;

void datum_add(Buffer *out, DatumItem item);

/* Adds an integer if `number` is whole and within 2^53, as for a number from JSON. */
void datum_add_number(Buffer *out, double number);

/* Adds a zero-terminated text, or nil for NULL. */
void datum_add_text(Buffer *out, const char *text);

/* Adds a map from `count` texts, keys and values in turn. */
void datum_add_text_map(Buffer *out, const char *const *entries, int count);

/* Takes the next item off `datum`, which this program wrote. */
DatumItem datum_next(Bytes *datum);

/* Vectors become arrays, and keys that are not text become text. */
void datum_write_json(Buffer *out, const char *key, Bytes datum);
