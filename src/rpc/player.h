/* One world of a recording, as it is played. */
#pragma once
#include "rpc/playback.h"

typedef struct {
    uint64_t key;
    Bytes contents;
} StoredFile;

/* What the players of a recording share. */
typedef struct {
    PlaybackSettings settings;
    bool comparable;
    bool served; /* the host is called "main", and belongs to the server */
    bool stepped;
    LIST(StoredFile) files;
} Showing;

typedef struct {
    const Showing *showing;
    uint32_t track;
    Verdict verdict;
    Arena arena;
    const char *path;
    HostSettings settings;
    FileSet files;
    Revision next; /* compiled, and not yet loaded */
    Host *host;    /* NULL before its start and after its end */
    int64_t refusals;
    Resumption resumption; /* that its first load is from, if any */
} Player;

/* Takes the body of a RECORD_WORLD. Returns NULL and sets `err` if that is malformed. */
Player *player_new(const Showing *showing, FileRecord record, Error *err);
void player_free(Player *player);

/* Takes any later record of its track. */
bool player_play(Player *player, FileRecord record, Error *err);
