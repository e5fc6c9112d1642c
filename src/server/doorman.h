/* Who may come in, and for how long a client may stay without a token. For the loop thread. */
#pragma once
#include <uv.h>

#include "base/limits.h"
#include "base/memory.h"
#include "server/log.h"
#include "stream/traffic.h"

typedef struct {
    struct Connection *connection;
    uint64_t deadline; /* on the loop's clock */
} Stranger;

typedef struct {
    const Limits *limits;
    Traffic *traffic;
    int count, limit; /* of open sockets, which whoever opens them counts */
    uv_timer_t rounds;
    LIST(Stranger) strangers;
} Doorman;

void doorman_open(Doorman *doorman, uv_loop_t *loop, const Limits *limits, Traffic *traffic);
void doorman_close(Doorman *doorman);

/* Counts a client that is one too many, and says so in `err`. */
bool doorman_has_room(Doorman *doorman, Error *err);

/* A client without a role has until a deadline to get one, or to hear why not and leave. */
void doorman_watch(Doorman *doorman, struct Connection *connection);

/* Logs it and counts it. Any thread may call this. */
void doorman_note_refusal(Doorman *doorman, LogThrottle *throttle, const char *why);
