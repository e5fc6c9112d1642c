/* What the key-value store holds about a world: whose it is, and its last save. One write changes
 * both, so a daemon that has lost the world cannot replace the save. */
#pragma once
#include "base/buffer.h"

typedef struct {
    char text[48];
} Id;

typedef struct {
    Id daemon; /* empty while it is being handed over */
    Id save;
    int64_t chunks, tick;
    Id hash;
    int64_t moves;
    bool exact; /* the world has not run since that save */
    char script[1024];
} Deed;

Id id_random(void);

void deed_write(Buffer *out, const Deed *deed);
bool deed_read(Bytes json, Deed *deed, Error *err);
