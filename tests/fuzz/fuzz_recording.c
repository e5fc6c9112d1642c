/* Recordings, with the scripts, models and inputs in them. */
#include "fuzz.h"
#include "session/replay.h"

static void fuzz(Bytes input)
{
    enum { MAX_TICKS = 30 };
    Arena scratch = {0};
    Error err;
    ReplaySettings settings = {
        .sessions = {workers_serial(&scratch), .script.limits = small_limits()}};
    Replay *replay = replay_new(input, &settings, &err);
    for (int i = 0; replay && i < MAX_TICKS && replay_advance(replay, &err) == REPLAY_RUNNING;)
        i++;
    if (replay)
        replay_free(replay);
    arena_free(&scratch);
}
