/* Starts a session's write-ahead log, and recovers a session from its save and its log, as in
 * protocol/log.md. Nothing here touches a store. The session's settings must have `saved`. */
#pragma once
#include "session/session.h"

/* A new world's log is durable only once the store has a save of it, and has called
 * world_log_stored. A recovered world's goes on from its `log_origin`. The store closes it. */
void session_start_log(Session *session, LogStore store);

/* The bytes may be anything. */
typedef struct {
    Bytes save;
    Bytes log; /* from the save's position on; it may be empty, or end in a torn record */
} StoredWorld;

/* As session_resume, after replaying the log. Late inputs can reach the ticks that it replayed,
 * unless the world is recorded, its script has been edited, or a callback had been stopped. */
Session *session_recover(const char *name, const char *path, const SessionSettings *settings,
                         StoredWorld stored, Error *err);
