/* Serves a recording, for `animd replay`. */
#pragma once
#include "cli/options.h"
#include "session/session.h"

typedef struct {
    const char *path;
    TextList listen;
    bool paused;
} ReplayServing;

/* Runs the daemon with a recording as its world "main", and returns the exit status. */
int serve_replay(const Command *command, Replay *replay, ReplayServing *serving);
