/* The public frame decoder: decodes binary frames into the structs of animd.h. */
#include "client.h"
#include "wire/decoder.h"

_Static_assert(sizeof(AnimdTransform) == sizeof(float) * JOINT_FLOATS, "a pose is used in place");
_Static_assert(sizeof(void *) != 8 || sizeof(AnimdActor) == 112, "programs index arrays of them");

struct AnimdDecoder {
    Decoder decoder;
    Error error;
    AnimdFrame frame;
    LIST(AnimdRig) rigs;
    LIST(AnimdActor) actors;
    LIST(AnimdHair) hair;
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

static AnimdActor show_actor(const DecodedActor *from, const AnimdRig *rig)
{
    const float *joints = from->pose + PLACEMENT_FLOATS;
    const float *morphs = joints + JOINT_FLOATS * rig->joint_count;
    const double *travel = from->root_motion;
    AnimdActor actor = {.name = from->name,
                        .rig = rig,
                        .joints = (const AnimdTransform *)joints,
                        .morphs = morphs,
                        .curves = morphs + rig->morph_count,
                        .root_motion = {{travel[0], 0, travel[1]}, travel[2]},
                        .id = from->id,
                        .teleports = from->teleports};
    memcpy(actor.position, from->pose, sizeof actor.position);
    memcpy(actor.rotation, from->pose + 3, sizeof actor.rotation);
    return actor;
}

static AnimdHair show_hair(const DecodedHead *head)
{
    AnimdHair hair = {head->actor,
                      head->part,
                      head->joint,
                      head->positions,
                      head->counts,
                      head->neighbours,
                      head->strand_count,
                      head->points,
                      head->id,
                      head->teleports,
                      .scale = head->place[7]};
    memcpy(hair.position, head->place, sizeof hair.position);
    memcpy(hair.rotation, head->place + 3, sizeof hair.rotation);
    return hair;
}

const AnimdFrame *animd_decode(AnimdDecoder *decoder, const void *message, size_t size)
{
    Decoder *from = &decoder->decoder;
    if (!decoder_read(from, (Bytes){message, size}, &decoder->error))
        return NULL;
    decoder->rigs.count = decoder->actors.count = decoder->hair.count = 0;
    for (int i = 0; i < from->heads.count; i++)
        LIST_PUSH(decoder->hair, show_hair(&from->heads.items[i]));
    for (int i = 0; i < from->rigs.count; i++)
        LIST_PUSH(decoder->rigs, show_rig(&from->rigs.items[i]));
    for (int i = 0; i < from->actors.count; i++) {
        const DecodedActor *actor = &from->actors.items[i];
        AnimdActor shown = show_actor(actor, &decoder->rigs.items[actor->rig]);
        if (from->header.mixed_rates) {
            shown.age = (uint16_t)CLAMP(from->header.tick - actor->tick, 0, UINT16_MAX);
            shown.interval = (uint16_t)MIN(actor->interval, UINT16_MAX);
        }
        LIST_PUSH(decoder->actors, shown);
    }
    decoder->frame = (AnimdFrame){.world = from->world,
                                  .actors = decoder->actors.items,
                                  .tick = from->header.tick,
                                  .time = (double)from->header.tick / from->tick_rate,
                                  .tick_rate = from->tick_rate,
                                  .actor_count = decoder->actors.count,
                                  .subscription = from->header.subscription,
                                  .epoch = from->header.epoch,
                                  .sequence = from->header.sequence,
                                  .interval = from->interval,
                                  .size = (uint32_t)size,
                                  .is_key = from->header.key,
                                  .hair_count = decoder->hair.count,
                                  .hair = decoder->hair.items};
    return &decoder->frame;
}

const AnimdFrame *decode_for(AnimdDecoder *decoder, Bytes message, uint32_t subscription)
{
    const AnimdFrame *frame = animd_decode(decoder, message.data, message.size);
    decoder->frame.subscription = subscription;
    return frame;
}
