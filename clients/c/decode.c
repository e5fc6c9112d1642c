/* The public frame decoder: decodes binary frames into the structs of animd.h. */
#include "decode.h"

_Static_assert(sizeof(AnimdTransform) == sizeof(float) * JOINT_FLOATS, "a pose is used in place");
_Static_assert(sizeof(void *) != 8 || sizeof(AnimdActor) == 112, "programs index arrays of them");

struct AnimdDecoder {
    Decoder decoder;
    Error error;
    AnimdFrame frame;
    LIST(AnimdRig) rigs;
    LIST(AnimdActor) actors;
    LIST(AnimdHair) hair;
    struct AnimdRecipes recipes;
    Arena poses; /* of a frame of recipes */
};

AnimdDecoder *animd_decoder_new(void)
{
    return memory_new(sizeof(AnimdDecoder));
}

void animd_decoder_free(AnimdDecoder *decoder)
{
    if (!decoder)
        return;
    decoder_free(&decoder->decoder);
    free(decoder->rigs.items);
    free(decoder->actors.items);
    free(decoder->hair.items);
    playback_release(decoder->recipes.playback);
    arena_free(&decoder->poses);
    free(decoder);
}

const char *animd_decoder_error(const AnimdDecoder *decoder)
{
    return decoder->error.message;
}

static AnimdRig show_rig(const DecodedRig *rig)
{
    return (AnimdRig){rig->character,       rig->joints,      rig->morphs,      rig->curves,
                      rig->parents,         rig->joint_count, rig->morph_count, rig->curve_count,
                      rig->has_root_motion, rig->scale};
}

void actor_take_pose(AnimdActor *actor, const float *pose, const double root_motion[3])
{
    const float *joints = pose + PLACEMENT_FLOATS;
    memcpy(actor->position, pose, sizeof actor->position);
    memcpy(actor->rotation, pose + 3, sizeof actor->rotation);
    actor->joints = (const AnimdTransform *)joints;
    actor->morphs = joints + JOINT_FLOATS * actor->rig->joint_count;
    actor->curves = actor->morphs + actor->rig->morph_count;
    actor->root_motion = (AnimdRootMotion){{root_motion[0], 0, root_motion[1]}, root_motion[2]};
}

void hair_take_place(AnimdHair *hair, const float place[8])
{
    memcpy(hair->position, place, sizeof hair->position);
    memcpy(hair->rotation, place + 3, sizeof hair->rotation);
    hair->scale = place[7];
}

bool recipes_pose(const struct AnimdRecipes *recipes, const AnimdActor *actor, double tick,
                  PlayedPose *played, Arena *arena)
{
    const AnimdRig *rig = actor->rig;
    return recipes->generation == playback_generation(recipes->playback) &&
           playback_pose(recipes->playback, actor->id, tick, played, arena) &&
           played->float_count == PLACEMENT_FLOATS + JOINT_FLOATS * rig->joint_count +
                                      rig->morph_count + rig->curve_count;
}

static AnimdHair show_hair(const DecodedHead *head)
{
    AnimdHair hair = {head->actor,        head->part,
                      head->joint,        head->positions,
                      head->counts,       head->neighbours,
                      head->strand_count, head->points,
                      head->id,           .teleports = head->teleports};
    hair_take_place(&hair, head->place);
    return hair;
}

/* Gives the actor its pose, and adds its hair. */
static bool evaluate(AnimdDecoder *decoder, const DecodedActor *from, AnimdActor *actor)
{
    PlayedPose played;
    if (!recipes_pose(&decoder->recipes, actor, (double)from->tick, &played, &decoder->poses))
        return false;
    actor_take_pose(actor, played.pose, played.root_motion);
    for (int i = 0; i < played.head_count; i++) {
        DecodedHead head = playback_head(decoder->recipes.playback, from->id, i, &decoder->poses);
        head.actor = from->name;
        head.teleports = from->teleports;
        memcpy(head.place, played.heads[i].floats, sizeof head.place);
        LIST_PUSH(decoder->hair, show_hair(&head));
    }
    return true;
}

static bool has_recipes(const AnimdDecoder *decoder)
{
    return decoder->decoder.in_step && decoder->decoder.header.encoding == ENCODING_RECIPE;
}

static void show_actor(AnimdDecoder *decoder, const DecodedActor *from)
{
    const FrameHeader *header = &decoder->decoder.header;
    AnimdActor actor = {.name = from->name,
                        .rig = &decoder->rigs.items[from->rig],
                        .id = from->id,
                        .teleports = from->teleports};
    if (header->mixed_rates) {
        actor.age = (uint16_t)CLAMP(header->tick - from->tick, 0, UINT16_MAX);
        actor.interval = (uint16_t)MIN(from->interval, UINT16_MAX);
    }
    if (!has_recipes(decoder))
        actor_take_pose(&actor, from->pose, from->root_motion);
    else if (!evaluate(decoder, from, &actor))
        return;
    LIST_PUSH(decoder->actors, actor);
}

static const AnimdFrame *show_frame(AnimdDecoder *decoder, uint32_t subscription, uint32_t size)
{
    const Decoder *from = &decoder->decoder;
    decoder->rigs.count = decoder->actors.count = decoder->hair.count = 0;
    if (has_recipes(decoder)) {
        arena_rewind(&decoder->poses, (ArenaMark){0});
        playback_advance(decoder->recipes.playback, from);
    }
    for (int i = 0; i < from->heads.count; i++)
        LIST_PUSH(decoder->hair, show_hair(&from->heads.items[i]));
    for (int i = 0; i < from->rigs.count; i++)
        LIST_PUSH(decoder->rigs, show_rig(&from->rigs.items[i]));
    for (int i = 0; i < from->actors.count; i++)
        show_actor(decoder, &from->actors.items[i]);
    decoder->frame = (AnimdFrame){.world = from->world,
                                  .actors = decoder->actors.items,
                                  .tick = from->header.tick,
                                  .time = (double)from->header.tick / from->tick_rate,
                                  .tick_rate = from->tick_rate,
                                  .actor_count = decoder->actors.count,
                                  .subscription = subscription,
                                  .epoch = from->header.epoch,
                                  .sequence = from->header.sequence,
                                  .interval = from->interval,
                                  .size = size,
                                  .is_key = from->header.key,
                                  .hair_count = decoder->hair.count,
                                  .hair = decoder->hair.items,
                                  .recipes = has_recipes(decoder) ? &decoder->recipes : NULL};
    return &decoder->frame;
}

const AnimdFrame *animd_decode(AnimdDecoder *decoder, const void *message, size_t size)
{
    if (!decoder_read(&decoder->decoder, (Bytes){message, size}, &decoder->error))
        return NULL;
    struct AnimdRecipes *recipes = &decoder->recipes;
    if (has_recipes(decoder)) {
        recipes->playback = recipes->playback ? recipes->playback : playback_new();
        playback_add(recipes->playback, &decoder->decoder);
        recipes->generation = playback_generation(recipes->playback);
    }
    return show_frame(decoder, decoder->decoder.header.subscription, (uint32_t)size);
}

const char *animd_decoder_missing(const AnimdDecoder *decoder, const char **character)
{
    const DecodedRig *rig =
        has_recipes(decoder) ? playback_find_missing(decoder->recipes.playback, &decoder->decoder)
                             : NULL;
    if (character)
        *character = rig ? rig->character : NULL;
    return rig ? rig->hash : NULL;
}

const AnimdFrame *animd_decoder_define(AnimdDecoder *decoder, const void *bytes, size_t size)
{
    decoder->error.message[0] = 0;
    if (animd_decoder_missing(decoder, NULL))
        playback_define(decoder->recipes.playback, &decoder->decoder, (Bytes){bytes, size},
                        &decoder->error);
    else
        error_format(&decoder->error, "no compiled character is missing");
    return decoder->decoder.in_step
               ? show_frame(decoder, decoder->frame.subscription, decoder->frame.size)
               : NULL;
}

const AnimdFrame *decoded_frame(const AnimdDecoder *decoder)
{
    return &decoder->frame;
}

const AnimdFrame *decode_for(AnimdDecoder *decoder, Bytes message, uint32_t subscription)
{
    const AnimdFrame *frame = animd_decode(decoder, message.data, message.size);
    decoder->frame.subscription = subscription;
    return frame;
}
