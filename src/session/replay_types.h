/* What a replay is given, and what it reports of each world. */
#pragma once
#include "session/session_settings.h"

typedef struct {
    SessionSettings sessions; /* its asset folders are for `script`; its limits are not used */
    const char *world;        /* play only the first of this name; NULL for all */
    const char *script;       /* from the disk, in place of every recorded version; or NULL */
    Buffer *events;           /* gets a line of JSON for each; or NULL */
} ReplaySettings;

/* How one world has gone so far. */
typedef struct {
    const char *name;
    int64_t ticks, inputs, hashes;
    int64_t tick; /* the last that it reached */
    bool ended;   /* the recording has its end, which a crash would have left out */
    bool differs;
    int64_t last_agreed, first_different; /* ticks; -1 if none agreed */
} ReplayResult;
