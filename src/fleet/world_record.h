/* A world's record in the key-value store: its owner and its last save. One write changes both, so
 * a daemon that has lost the world cannot replace the save. */
#pragma once
#include "base/buffer.h"

typedef struct {
    char text[48];
} FleetId;

typedef struct {
    FleetId daemon; /* empty while it is being handed over */
    FleetId save;
    int64_t chunks, tick;
    FleetId hash;
    FleetId creator; /* the request that created it, if that had a tag */
    int64_t moves;
    bool exact; /* the world has not run since that save */
    char script[1024];
} WorldRecord;

FleetId fleet_id_random(void);

/* Cut short if it is too long. */
FleetId fleet_id_of(Bytes text);

void world_record_write(Buffer *out, const WorldRecord *world_record);
bool world_record_read(Bytes json, WorldRecord *world_record, Error *err);
