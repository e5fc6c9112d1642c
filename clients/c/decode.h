/* What the rest of the client needs of the decoder, beyond animd.h. Not installed. */
#pragma once
#include "animd.h"
#include "playback/playback.h"

/* What an AnimdFrame of recipes points to. */
struct AnimdRecipes {
    Playback *playback;
    uint32_t generation; /* the playback's, at that frame */
};

/* As animd_decode, giving the frame our number for its subscription. */
const AnimdFrame *decode_for(AnimdDecoder *decoder, Bytes message, uint32_t subscription);

/* The frame that was last decoded. */
const AnimdFrame *decoded_frame(const AnimdDecoder *decoder);

/* These give an actor or a head what was evaluated for it. */
void actor_take_pose(AnimdActor *actor, const float *pose, const double root_motion[3]);
void hair_take_place(AnimdHair *hair, const float place[8]);

/* An actor of a frame at another tick, or false if the recipes for that are no longer kept. */
bool recipes_pose(const struct AnimdRecipes *recipes, const AnimdActor *actor, double tick,
                  PlayedPose *played, Arena *arena);
