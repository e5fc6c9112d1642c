#include "stream/osc.h"

#include <string.h>

/* The marker, and the time tag that means "at once". */
static const uint8_t BUNDLE_HEAD[16] = {'#', 'b', 'u', 'n', 'd', 'l', 'e', [15] = 1};

enum { WORD = 4 };

/* A string ends with one to four zeroes. */
static size_t padded(size_t length)
{
    return (length / WORD + 1) * WORD;
}

/* Returns room for a string of that length, already padded. */
static uint8_t *take_string(OscWriter *writer, size_t length)
{
    uint8_t *room = memset(writer->bundle + writer->size, 0, padded(length));
    writer->size += padded(length);
    return room;
}

static void put_string(OscWriter *writer, const char *text)
{
    size_t length = strlen(text);
    memcpy(take_string(writer, length), text, length + 1);
}

static void put_word(OscWriter *writer, const void *value)
{
    uint32_t word;
    memcpy(&word, value, WORD);
    for (int shift = 24; shift >= 0; shift -= 8)
        writer->bundle[writer->size++] = (uint8_t)(word >> shift);
}

static size_t types_length(OscMessage message)
{
    return 1 + (message.text != NULL) + (size_t)message.float_count + (message.integer != NULL);
}

static void put_types(OscWriter *writer, OscMessage message)
{
    uint8_t *next = take_string(writer, types_length(message));
    *next++ = ',';
    if (message.text)
        *next++ = 's';
    for (int i = 0; i < message.float_count; i++)
        *next++ = 'f';
    if (message.integer)
        *next = 'i';
}

static size_t message_size(OscMessage message)
{
    return padded(strlen(message.address)) + padded(types_length(message)) +
           (message.text ? padded(strlen(message.text)) : 0) +
           WORD * ((size_t)message.float_count + (message.integer != NULL));
}

void osc_add(OscWriter *writer, OscMessage message)
{
    size_t size = message_size(message);
    if (sizeof BUNDLE_HEAD + WORD + size > OSC_MAX_BUNDLE)
        return;
    if (writer->size + WORD + size > OSC_MAX_BUNDLE)
        osc_flush(writer);
    if (!writer->size) {
        memcpy(writer->bundle, BUNDLE_HEAD, sizeof BUNDLE_HEAD);
        writer->size = sizeof BUNDLE_HEAD;
    }
    put_word(writer, &(uint32_t){(uint32_t)size});
    put_string(writer, message.address);
    put_types(writer, message);
    if (message.text)
        put_string(writer, message.text);
    for (int i = 0; i < message.float_count; i++)
        put_word(writer, &message.floats[i]);
    if (message.integer)
        put_word(writer, message.integer);
}

void osc_flush(OscWriter *writer)
{
    if (writer->size)
        writer->send(writer->context, (Bytes){writer->bundle, writer->size});
    writer->size = 0;
}
