/* A socket to the daemon that never blocks outside line_wait. */
#pragma once
#include "wire/address.h"
#include "wire/framing.h"

typedef enum { LINE_CLOSED, LINE_DIALLING, LINE_OPEN } LineState;

/* All zeroes is a closed one. */
typedef struct {
    LineState state;
    int socket;
    struct addrinfo *hosts, *next_host; /* while dialling */
    Buffer incoming, outgoing;
    size_t taken, scanned; /* of `incoming` */
} Line;

/* Whatever returns false has closed the line, and left the system's reason in `err`. */
bool line_dial(Line *line, const Address *address, Error *err);
void line_close(Line *line);

/* Writes as much of `outgoing` as the system takes. */
bool line_flush(Line *line, Error *err);

/* Waits until something has happened, or for `timeout` milliseconds. */
bool line_wait(Line *line, int timeout, Error *err);

/* The next whole message that has arrived, valid until line_wait. */
Framing line_take(Line *line, Bytes *message);
