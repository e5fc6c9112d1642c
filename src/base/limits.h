/* Resource limits for each client, script or file. The operator sets them with --limit
 * NAME=VALUE. */
#pragma once
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"

typedef enum {
    LIMIT_MEMORY, /* of the whole daemon; 0 is "auto" */
    LIMIT_CONNECTIONS,
    LIMIT_HELLO_TIME,
    LIMIT_MESSAGE,
    LIMIT_NESTING,
    LIMIT_BATCH,
    LIMIT_INPUT,
    LIMIT_OUTPUT,
    LIMIT_SUBSCRIPTIONS,
    LIMIT_STEP,
    LIMIT_INPUT_AHEAD,
    LIMIT_WORLDS,
    LIMIT_ACTORS,
    LIMIT_JOINTS,
    LIMIT_PARTICLES,
    LIMIT_SNAPSHOTS,
    LIMIT_HISTORY,
    LIMIT_EVENTS,
    LIMIT_EVENT_DATA,
    LIMIT_VARS,
    LIMIT_FILE,
    LIMIT_LUA_MEMORY,
    LIMIT_CALLBACK_TIME,
    LIMIT_TICK_TIME,
    LIMIT_LOAD_TIME,
    LIMIT_VIEWS,
    LIMIT_PLAYER_CONNECTIONS,
    LIMIT_PLAYER_MESSAGE,
    LIMIT_PLAYER_BATCH,
    LIMIT_PLAYER_OUTPUT,
    LIMIT_PLAYER_SUBSCRIPTIONS,
    LIMIT_COUNT
} ResourceLimit;

/* Counts, bytes or milliseconds. */
typedef struct {
    int64_t of[LIMIT_COUNT];
    bool of_player;
} Limits;

Limits limits_default(void);

/* The same limits, lowered to those for a player's connection. */
Limits limits_for_player(const Limits *limits);

/* Takes "actors=1000", "message=64KiB" or "callback-time=50ms". */
bool limits_set(Limits *limits, const char *assignment, Error *err);

/* Adds a line for each, as limits_set takes it. */
void limits_describe(const Limits *limits, Buffer *out);

/* Says what the limit is and how to change it, and returns false. */
bool limit_fail(const Limits *limits, ResourceLimit limit, Error *err);

static inline bool limit_allows(const Limits *limits, ResourceLimit limit, int64_t amount,
                                Error *err)
{
    return amount <= limits->of[limit] || limit_fail(limits, limit, err);
}
