/* Who may come in, and for how long a client may stay without a token. For the loop thread. */
#pragma once
#include <uv.h>

#include "base/limits.h"
#include "base/memory.h"
#include "os/log.h"
#include "stream/traffic.h"

typedef struct {
    struct Connection *connection;
    uint64_t deadline; /* on the loop's clock */
} UnauthenticatedClient;

typedef struct {
    const Limits *limits;
    Traffic *traffic;
    int count, limit; /* of open sockets, which whoever opens them counts */
    uv_timer_t rounds;
    LIST(UnauthenticatedClient) unauthenticated_clients;
} Admission;

void admission_open(Admission *admission, uv_loop_t *loop, const Limits *limits, Traffic *traffic);
void admission_close(Admission *admission);

/* Counts a client that is one too many, and says so in `err`. */
bool admission_has_room(Admission *admission, Error *err);

/* A client without a role has until a deadline to get one, or to hear why not and leave. */
void admission_watch(Admission *admission, struct Connection *connection);

/* Logs it and counts it. Any thread may call this. */
void admission_note_refusal(Admission *admission, LogThrottle *throttle, const char *why);
