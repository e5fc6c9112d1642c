/* Replays one world of a recording. */
#pragma once
#include "session/replay_types.h"
#include "session/session.h"

typedef struct {
    uint64_t key;
    Bytes contents;
} StoredFile;

/* What the worlds of a recording share. */
typedef struct {
    ReplaySettings settings;
    bool comparable;
    bool served; /* the session is called "main", and belongs to the server */
    bool stepped;
    bool keeps_corrections; /* for a client's next step, as the world did that was logged */
    LIST(StoredFile) files;
} ReplayShared;

typedef struct {
    const ReplayShared *shared;
    uint32_t track;
    ReplayResult result;
    Arena arena;
    const char *path;
    SessionSettings settings;
    FileSet files;
    CompiledScript next; /* compiled, and not yet loaded */
    Session *session;    /* NULL before its start and after its end */
    InputBatch batch;    /* the inputs since its last other record */
    int64_t refusals;
    ResumeInfo resume; /* that its first load is from, if any */
} WorldReplay;

/* Takes the body of a RECORD_WORLD. Returns NULL and sets `err` if that is malformed. */
WorldReplay *world_replay_new(const ReplayShared *shared, FileRecord record, Error *err);
void world_replay_free(WorldReplay *replayed);

/* Takes any later record of its track. */
bool world_replay_play(WorldReplay *replayed, FileRecord record, Error *err);
