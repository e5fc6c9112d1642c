/* Runs a recording again, and compares its hashes with those that it now gets. */
#pragma once
#include "session/session.h"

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
    int64_t tick; /* where it is */
    bool ended;   /* the recording has its end, which a crash would have left out */
    bool differs;
    int64_t last_agreed, first_different; /* ticks; -1 if none agreed */
} ReplayResult;

typedef enum { PLAYBACK_GOING, PLAYBACK_ENDED, PLAYBACK_CUT_OFF, PLAYBACK_FAILED } ReplayState;

/* The bytes may be anything, and must outlive it. Returns NULL and sets `err` for a bad header. */
Replay *replay_new(Bytes recording, const ReplaySettings *settings, Error *err);
void replay_free(Replay *replay);

/* Plays records until a world has started or ticked. `err` is set if it fails. */
ReplayState replay_advance(Replay *replay, Error *err);

double replay_part_done(const Replay *replay);

/* NULL past the last world. */
const ReplayResult *replay_verdict(const Replay *replay, int index);

/* Adds a sentence, without a line end. */
void replay_describe(const Replay *replay, const ReplayResult *verdict, Buffer *out);

/* For serving: starts the world with the server's settings, apart from the script's options, and
 * the name "main", and hands over its host. Close that before freeing the playback. */
Session *replay_take_host(Replay *replay, const SessionSettings *settings, Error *err);

/* One tick of that host. At the end it logs the verdict, and pauses. */
void replay_tick(Replay *replay, bool stepped);

/* A file of the version that the host now runs, or nothing. It outlives the host. */
Bytes replay_file(const Replay *replay, const char *path);
