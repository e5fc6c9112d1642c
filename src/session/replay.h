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

double replay_progress(const Replay *replay);

/* NULL past the last world. */
const ReplayResult *replay_result(const Replay *replay, int index);

/* Adds a sentence, without a line end. */
void replay_describe(const Replay *replay, const ReplayResult *result, Buffer *out);

/* For serving: starts the world with the server's settings, apart from the script's options, and
 * the name "main", and hands over its host. Close that before freeing the playback. */
Session *replay_take_session(Replay *replay, const SessionSettings *settings, Error *err);

/* A file of the version that the host now runs, or nothing. It outlives the host. */
Bytes replay_file(const Replay *replay, const char *path);
