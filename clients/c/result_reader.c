#include "result_reader.h"

#include <stdlib.h>

ResultReader result_reader_open(Arena *arena)
{
    ResultReader reader = {arena, .locale = newlocale(LC_ALL_MASK, "C", NULL)};
    if (!reader.locale)
        abort();
    return reader;
}

void result_reader_close(ResultReader *reader)
{
    freelocale(reader->locale);
    buffer_free(&reader->text);
}

int result_count_items(Bytes array)
{
    int count = 0;
    for (Bytes item; scan_next_item(&array, !count, &item);)
        count++;
    return count;
}

const char *result_read_text(ResultReader *reader, Bytes value)
{
    const char *text = scan_text(value, &reader->text);
    return arena_text(reader->arena, text ? text : "");
}

void result_read_floats(const ResultReader *reader, Bytes *array, bool first, float *out, int count)
{
    Bytes number;
    for (int i = 0; i < count && scan_next_item(array, first && !i, &number); i++)
        out[i] = strtof_l((const char *)number.data, NULL, reader->locale);
}
