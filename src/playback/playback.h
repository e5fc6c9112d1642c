/* Plays one subscription's recipes in a client: it gives poses at any recent time, with cosmetic
 * physics. It needs neither Lua nor a World. */
#pragma once
#include "wire/decoder.h"

typedef struct Playback Playback;

/* It is freed when the last reference is released. Both take NULL. */
Playback *playback_new(void);
Playback *playback_retain(Playback *playback);
void playback_release(Playback *playback);

/* Has it keep at least `seconds` of the past. */
void playback_keep(Playback *playback, double seconds);

/* Takes the frame of recipes that `decoder` has just read. */
void playback_add(Playback *playback, const Decoder *decoder);

/* Counts the times that it has dropped the past, as for a new epoch or a new subscription. */
uint32_t playback_generation(const Playback *playback);

/* The next rig of that frame's actors whose compiled character it lacks, or NULL. */
const DecodedRig *playback_find_missing(const Playback *playback, const Decoder *decoder);

/* Gives it that one's bytes. If they are refused, the rig's actors are left out, and it is not
 * missing again until the next key frame. */
bool playback_define(Playback *playback, const Decoder *decoder, Bytes bytes, Error *err);

/* Steps cosmetic physics up to that frame, once no character is missing. */
void playback_advance(Playback *playback, const Decoder *decoder);

/* A joint in the world: its position, rotation and scale. */
typedef struct {
    float floats[8];
} HeadPlace;

typedef struct {
    const float *pose;      /* as DecodedActor's */
    const HeadPlace *heads; /* for each of its cosmetic hairs */
    int32_t float_count, head_count;
    double root_motion[3];
} PlayedPose;

/* An actor at a tick, which may have a fraction, in `arena`. False if it lacks the actor's
 * character, or no longer has that time. */
bool playback_pose(Playback *playback, uint32_t id, double tick, PlayedPose *played, Arena *arena);

/* One of an actor's cosmetic hairs after the last step, in `arena`. The caller fills in `actor`,
 * `teleports` and `place`. */
DecodedHead playback_head(Playback *playback, uint32_t id, int number, Arena *arena);
