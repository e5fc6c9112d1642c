/* Encodes one actor's series of recipe records. It evaluates each record as a client will, and
 * makes the steps finer until the pose is within the precision. */
#pragma once
#include "wire/encoded_actor.h"
#include "wire/recipe_inputs.h"

/* What an actor plays in one frame. */
typedef struct {
    PoseInputs inputs; /* without cosmetic physics */
    const Op *earlier; /* see pose/look_back.h */
    const double *cells;
    int64_t tick;
    double time_scale;
    uint32_t parent, joint; /* as a record has them */
    const CodedCommand *commands;
    int command_count;
    uint64_t commands_seen; /* with those, and all before */
} PlayedRecipe;

/* All zeroes until it has had a frame. */
typedef struct {
    RecipeRecord record; /* as its decoders have it */
    int64_t tick;
    uint64_t commands_seen;
    int calm; /* records in a row that would have done with coarser steps */
} RecipeEncoder;

typedef struct {
    const RecipeLayout *layout;
    double precision;
    uint32_t interval;
    const EncodedActor *actor;
    const PlayedRecipe *played;
    Arena *scratch;
} RecipeFrame;

/* Moves on to the frame. Unless it is the first, writes the record that takes a decoder there. */
void recipe_encoder_advance(RecipeEncoder *encoder, const RecipeFrame *frame, Buffer *delta);
