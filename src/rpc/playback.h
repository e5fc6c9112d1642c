/* Runs a recording again, and compares its hashes with those that it now gets. */
#pragma once
#include "rpc/host.h"

typedef struct {
    HostSettings hosts; /* its asset folders are for `script`; its limits are not used */
    const char *world;  /* play only the first of this name; NULL for all */
    const char *script; /* from the disk, in place of every recorded version; or NULL */
    Buffer *events;     /* gets a line of JSON for each; or NULL */
} PlaybackSettings;

/* How one world has gone so far. */
typedef struct {
    const char *name;
    int64_t ticks, inputs, hashes;
    int64_t tick; /* where it is */
    bool ended;   /* the recording has its end, which a crash would have left out */
    bool differs;
    int64_t last_agreed, first_different; /* ticks; -1 if none agreed */
} Verdict;

typedef enum { PLAYBACK_GOING, PLAYBACK_ENDED, PLAYBACK_CUT_OFF, PLAYBACK_FAILED } PlaybackState;

/* The bytes may be anything, and must outlive it. Returns NULL and sets `err` for a bad header. */
Playback *playback_new(Bytes recording, const PlaybackSettings *settings, Error *err);
void playback_free(Playback *playback);

/* Plays records until a world has started or ticked. `err` is set if it fails. */
PlaybackState playback_advance(Playback *playback, Error *err);

double playback_part_done(const Playback *playback);

/* NULL past the last world. */
const Verdict *playback_verdict(const Playback *playback, int index);

/* Adds a sentence, without a line end. */
void playback_describe(const Playback *playback, const Verdict *verdict, Buffer *out);

/* For serving: starts the world with the server's settings, apart from the script's options, and
 * the name "main", and hands over its host. Close that before freeing the playback. */
Host *playback_take_host(Playback *playback, const HostSettings *settings, Error *err);

/* One tick of that host. At the end it logs the verdict, and pauses. */
void playback_tick(Playback *playback, bool stepped);

/* A file of the version that the host now runs, or nothing. It outlives the host. */
Bytes playback_file(const Playback *playback, const char *path);

/* All of those files, for a request that reads a model again. */
FileSource *playback_files(const Playback *playback);
