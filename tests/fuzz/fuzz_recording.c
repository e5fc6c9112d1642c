/* Recordings, with the scripts, models and inputs in them. */
#include "fuzz.h"
#include "rpc/playback.h"

static void fuzz(Bytes input)
{
    enum { MAX_TICKS = 30 };
    Arena scratch = {0};
    Error err;
    PlaybackSettings settings = {
        .hosts = {workers_serial(&scratch), .script.limits = small_limits()}};
    Playback *playback = playback_new(input, &settings, &err);
    for (int i = 0;
         playback && i < MAX_TICKS && playback_advance(playback, &err) == PLAYBACK_GOING;)
        i++;
    if (playback)
        playback_free(playback);
    arena_free(&scratch);
}
