/* The entry points of the module that clients/js/src/recipes.ts runs: the C client's decoder, of
 * which each instance has one. */
#include "decode.h"

#define EXPORT(Type, name, ...)                                                                    \
    Type name(__VA_ARGS__);                                                                        \
    __attribute__((export_name(#name))) Type name(__VA_ARGS__)

static AnimdDecoder *decoder;

EXPORT(const AnimdFrame *, recipes_decode, const void *message, size_t size)
{
    decoder = decoder ? decoder : animd_decoder_new();
    return animd_decode(decoder, message, size);
}

EXPORT(const char *, recipes_error, void)
{
    return animd_decoder_error(decoder);
}

/* A hash and a character's name, or two NULLs. */
EXPORT(const char **, recipes_missing, void)
{
    static const char *missing[2];
    missing[0] = animd_decoder_missing(decoder, &missing[1]);
    return missing;
}

EXPORT(const AnimdFrame *, recipes_define, const void *bytes, size_t size)
{
    return animd_decoder_define(decoder, bytes, size);
}

EXPORT(void, recipes_keep, Playback *playback, double seconds)
{
    playback_keep(playback, seconds);
}

/* Valid until the next call; or NULL. */
EXPORT(const PlayedPose *, recipes_sample, Playback *playback, uint32_t generation, uint32_t id,
       double tick)
{
    static Arena arena;
    static PlayedPose played;
    arena_rewind(&arena, (ArenaMark){0});
    return generation == playback_generation(playback) &&
                   playback_pose(playback, id, tick, &played, &arena)
               ? &played
               : NULL;
}
