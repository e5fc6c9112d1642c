/* Decodes the bulk message of protocol/binary.md, as a client sends it and a recording holds it. */
#pragma once
#include "rollback/input.h"

typedef struct {
    char world[MAX_NAME_LENGTH + 1];
    uint32_t request; /* the id of the JSON-RPC reply; 0 asks for a reply only on failure */
    bool stamped;
    int64_t tick;
} BulkHeader;

/* Reads only as much as says where the message goes. */
bool bulk_read_header(Bytes message, BulkHeader *header, Error *err);

/* The bytes may be anything. The input points into them and into `arena`. `world` may be NULL: it
 * only gives an error the name of the actor whose entry is malformed. */
bool bulk_read_input(Bytes message, World *world, Arena *arena, Input *input, Error *err);
