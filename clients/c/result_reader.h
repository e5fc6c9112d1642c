/* Reads the values of a JSON result into an arena, for the structs that the client returns. */
#pragma once
#include <locale.h>

#include "base/arena.h"
#include "scan.h"

typedef struct {
    Arena *arena;
    Buffer text;
    locale_t locale; /* the program's own may want a comma in a fraction */
} ResultReader;

ResultReader result_reader_open(Arena *arena);
void result_reader_close(ResultReader *reader);

int result_count_items(Bytes array);

/* Empty if it is no string. */
const char *result_read_text(ResultReader *reader, Bytes value);

/* Takes up to `count` numbers off an array, which `first` says is still whole. A zero byte must
 * come somewhere after it. */
void result_read_floats(const ResultReader *reader, Bytes *array, bool first, float *out,
                        int count);
