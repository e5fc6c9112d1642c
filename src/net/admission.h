/* The limit on open connections, and the count of refused clients. */
#pragma once
#include "base/limits.h"
#include "os/log.h"
#include "stream/traffic.h"

typedef struct {
    const Limits *limits;
    Traffic *traffic;
    int count, limit; /* of open sockets; the transports keep `count`, on the loop thread */
} Admission;

/* Raises the process's limit on open files to suit LIMIT_CONNECTIONS, if it can. */
void admission_init(Admission *admission, const Limits *limits, Traffic *traffic);

/* Loop thread only. At the limit, notes a refusal and sets `err`. */
bool admission_has_room(Admission *admission, Error *err);

/* Logs and counts a refused client. Any thread may call this. */
void admission_note_refusal(Admission *admission, LogThrottle *throttle, const char *why);
