/* The binary message that sets params and transforms of many actors at once. */
#pragma once
#include "world/actor.h"

typedef struct {
    char world[MAX_NAME_LENGTH + 1];
    uint32_t request; /* the id of the JSON-RPC reply; 0 asks for a reply only on failure */
    bool stamped;
    int64_t tick;
} BulkHeader;

/* Reads as much of a client's binary message as says where it goes. */
bool bulk_read_header(Bytes message, BulkHeader *header, Error *err);

bool bulk_check(World *world, Bytes message, Error *err);

/* Applies all of it, or none. */
bool bulk_apply(World *world, Bytes message, Error *err);
