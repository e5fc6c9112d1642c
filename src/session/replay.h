/* Runs a recording again, and compares its hashes with those that it now gets. */
#pragma once
#include "session/replay_types.h"
#include "session/session.h"

typedef enum { REPLAY_RUNNING, REPLAY_ENDED, REPLAY_CUT_OFF, REPLAY_FAILED } ReplayState;

/* The bytes may be anything, and must outlive it. Returns NULL and sets `err` for a bad header. */
Replay *replay_new(Bytes recording, const ReplaySettings *settings, Error *err);
void replay_free(Replay *replay);

/* Plays records until a world has started or ticked. `err` is set if it fails. */
ReplayState replay_advance(Replay *replay, Error *err);

/* From 0 to 1. */
double replay_progress(const Replay *replay);

/* NULL past the last world. */
const ReplayResult *replay_result(const Replay *replay, int index);

/* Adds a sentence, without a line end. */
void replay_describe(const Replay *replay, const ReplayResult *result, Buffer *out);

/* For serving: starts the world as "main", with the server's settings apart from the script's
 * options. The caller owns the session, and must close it before freeing the replay. */
Session *replay_take_session(Replay *replay, const SessionSettings *settings, Error *err);

/* A file of the version that the served session now runs, or nothing. It outlives the session. */
Bytes replay_file(const Replay *replay, const char *path);
