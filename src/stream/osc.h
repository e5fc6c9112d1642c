/* Writes Open Sound Control 1.0 messages, in bundles that each fit one datagram. */
#pragma once
#include "base/buffer.h"

/* With its IPv6 and UDP headers, it crosses an Ethernet of 1,500 bytes in one piece. */
enum { OSC_MAX_BUNDLE = 1452 };

typedef struct {
    void (*send)(void *context, Bytes bundle);
    void *context;
    size_t size;
    uint8_t bundle[OSC_MAX_BUNDLE];
} OscWriter;

/* Its arguments are in this order. */
typedef struct {
    const char *address;
    const char *text; /* NULL for none */
    const float *floats;
    int float_count;
    const int32_t *integer; /* NULL for none */
} OscMessage;

/* Sends the bundle first if the message does not fit. One that fits no bundle is left out. */
void osc_add(OscWriter *writer, OscMessage message);

/* Sends what has been added, if anything. */
void osc_flush(OscWriter *writer);
