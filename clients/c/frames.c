#include "frames.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "clips.h"
#include "decode.h"

/* Of the rigs that were copied last, so that actors who share one mostly share its copy. */
enum { REMEMBERED_RIGS = 32 };

typedef struct {
    const AnimdRig *originals[REMEMBERED_RIGS], *copies[REMEMBERED_RIGS];
    int count;
} RigCopies;

static void *copy_array(Arena *arena, const void *items, size_t item_size, int count)
{
    return count ? arena_copy(arena, items, item_size * (size_t)count) : NULL;
}

static const char *const *copy_texts(Arena *arena, const char *const *texts, int count)
{
    const char **copies = ARENA_TAKE(arena, const char *, count);
    for (int i = 0; i < count; i++)
        copies[i] = arena_text(arena, texts[i]);
    return copies;
}

static const AnimdRig *copy_rig(Arena *arena, const AnimdRig *rig, RigCopies *known)
{
    for (int i = 0; i < MIN(known->count, REMEMBERED_RIGS); i++) {
        if (known->originals[i] == rig)
            return known->copies[i];
    }
    AnimdRig *copy = arena_copy(arena, rig, sizeof *rig);
    copy->character = arena_text(arena, rig->character);
    copy->joint_names = copy_texts(arena, rig->joint_names, rig->joint_count);
    copy->morph_names = copy_texts(arena, rig->morph_names, rig->morph_count);
    copy->curve_names = copy_texts(arena, rig->curve_names, rig->curve_count);
    copy->parents = copy_array(arena, rig->parents, sizeof *rig->parents, rig->joint_count);
    known->originals[known->count % REMEMBERED_RIGS] = rig;
    known->copies[known->count++ % REMEMBERED_RIGS] = copy;
    return copy;
}

static const AnimdHair *copy_hair(Arena *arena, const AnimdFrame *frame)
{
    AnimdHair *all = copy_array(arena, frame->hair, sizeof *all, frame->hair_count);
    for (int i = 0; i < frame->hair_count; i++) {
        AnimdHair *hair = &all[i];
        hair->actor = arena_text(arena, hair->actor);
        hair->part = arena_text(arena, hair->part);
        hair->joint = arena_text(arena, hair->joint);
        hair->positions = copy_array(arena, hair->positions, 3 * sizeof(float),
                                     hair->strand_count * hair->points);
        hair->counts = copy_array(arena, hair->counts, 1, hair->strand_count);
        hair->neighbours =
            copy_array(arena, hair->neighbours, 2 * sizeof(int32_t), hair->strand_count);
    }
    return all;
}

AnimdFrame frame_copy(Arena *arena, const AnimdFrame *frame)
{
    RigCopies rigs = {0};
    AnimdActor *actors = copy_array(arena, frame->actors, sizeof *actors, frame->actor_count);
    for (int i = 0; i < frame->actor_count; i++) {
        AnimdActor *actor = &actors[i];
        const AnimdRig *rig = actor->rig = copy_rig(arena, actor->rig, &rigs);
        actor->name = arena_text(arena, actor->name);
        actor->joints = copy_array(arena, actor->joints, sizeof *actor->joints, rig->joint_count);
        actor->morphs = copy_array(arena, actor->morphs, sizeof(float), rig->morph_count);
        actor->curves = copy_array(arena, actor->curves, sizeof(float), rig->curve_count);
    }
    AnimdFrame copy = *frame;
    copy.world = arena_text(arena, frame->world);
    copy.actors = actors;
    copy.hair = copy_hair(arena, frame);
    copy.recipes =
        copy_array(arena, frame->recipes, sizeof *frame->recipes, frame->recipes != NULL);
    return copy;
}

static float *blend_floats(const float *a, const float *b, int count, float amount, float *out)
{
    for (int i = 0; i < count; i++)
        out[i] = a[i] + (b[i] - a[i]) * amount;
    return out;
}

/* A normalised sum, the shorter way round. */
static void blend_rotation(const float *a, const float *b, float amount, float *out)
{
    float dot = a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3], square = 0;
    for (int i = 0; i < 4; i++) {
        out[i] = a[i] * (1 - amount) + b[i] * (dot < 0 ? -amount : amount);
        square += out[i] * out[i];
    }
    float factor = square > 0 ? 1 / sqrtf(square) : 0;
    for (int i = 0; i < 4; i++)
        out[i] *= factor;
}

static AnimdActor blend_actor(Arena *arena, const AnimdActor *a, const AnimdActor *b, float amount)
{
    const AnimdRig *rig = a->rig;
    AnimdActor actor = *a;
    AnimdTransform *joints = ARENA_TAKE(arena, AnimdTransform, rig->joint_count);
    for (int i = 0; i < rig->joint_count; i++) {
        blend_floats(a->joints[i].position, b->joints[i].position, 3, amount, joints[i].position);
        blend_rotation(a->joints[i].rotation, b->joints[i].rotation, amount, joints[i].rotation);
        blend_floats(a->joints[i].scale, b->joints[i].scale, 3, amount, joints[i].scale);
    }
    actor.joints = joints;
    actor.morphs = blend_floats(a->morphs, b->morphs, rig->morph_count, amount,
                                ARENA_TAKE(arena, float, rig->morph_count));
    float *curves = ARENA_TAKE(arena, float, rig->curve_count);
    if (carries_clips(rig))
        blend_clips(a->curves, b->curves, amount, curves);
    else
        blend_floats(a->curves, b->curves, rig->curve_count, amount, curves);
    actor.curves = curves;
    blend_floats(a->position, b->position, 3, amount, actor.position);
    blend_rotation(a->rotation, b->rotation, amount, actor.rotation);
    AnimdRootMotion *travel = &actor.root_motion;
    for (int i = 0; i < 3; i++)
        travel->position[i] += (b->root_motion.position[i] - travel->position[i]) * amount;
    travel->yaw += (b->root_motion.yaw - travel->yaw) * amount;
    return actor;
}

static bool is_continuous(const AnimdActor *a, const AnimdActor *b)
{
    return a->id == b->id && a->teleports == b->teleports &&
           a->rig->joint_count == b->rig->joint_count &&
           a->rig->morph_count == b->rig->morph_count && a->rig->curve_count == b->rig->curve_count;
}

static AnimdHair blend_hair(Arena *arena, const AnimdHair *a, const AnimdFrame *to, float amount)
{
    AnimdHair hair = *a;
    for (int i = 0; i < to->hair_count; i++) {
        const AnimdHair *b = &to->hair[i];
        if (a->id != b->id || strcmp(a->part, b->part) != 0 || a->teleports != b->teleports ||
            a->strand_count != b->strand_count || a->points != b->points)
            continue;
        int count = 3 * a->strand_count * a->points;
        hair.positions = blend_floats(a->positions, b->positions, count, amount,
                                      ARENA_TAKE(arena, float, count));
        blend_floats(a->position, b->position, 3, amount, hair.position);
        blend_rotation(a->rotation, b->rotation, amount, hair.rotation);
        blend_floats(&a->scale, &b->scale, 1, amount, &hair.scale);
    }
    return hair;
}

static int compare_id(const void *id, const void *actor)
{
    uint32_t a = *(const uint32_t *)id, b = ((const AnimdActor *)actor)->id;
    return (a > b) - (a < b);
}

static AnimdActor sample_actor(Arena *arena, const AnimdActor *actor,
                               const AnimdFrame *const *frames, int count, double time)
{
    double start = frames[0]->time - actor->age / frames[0]->tick_rate;
    for (int i = 1; i < count && time > start && frames[i]->actor_count; i++) {
        const AnimdActor *next = bsearch(&actor->id, frames[i]->actors,
                                         (size_t)frames[i]->actor_count, sizeof *next, compare_id);
        if (!next || !is_continuous(actor, next))
            break;
        if (!next->age)
            return blend_actor(arena, actor, next,
                               (float)((time - start) / (frames[i]->time - start)));
    }
    return *actor;
}

/* Exact at the frame's own time. */
static double tick_at(const AnimdFrame *frame, double time)
{
    return (double)frame->tick + (time - frame->time) * frame->tick_rate;
}

AnimdFrame frame_blend(Arena *arena, const AnimdFrame *const *frames, int count, double time)
{
    const AnimdFrame *from = frames[0], *to = frames[1];
    double amount = (time - from->time) / (to->time - from->time);
    AnimdActor *actors = ARENA_TAKE(arena, AnimdActor, from->actor_count);
    AnimdHair *hair = ARENA_TAKE(arena, AnimdHair, from->hair_count);
    for (int i = 0; i < from->hair_count; i++)
        hair[i] = blend_hair(arena, &from->hair[i], to, (float)amount);
    for (int i = 0, head = 0; i < from->actor_count; i++) {
        actors[i] = from->actors[i];
        PlayedPose played;
        bool is_played = from->recipes && recipes_pose(from->recipes, &actors[i],
                                                       tick_at(from, time), &played, arena);
        if (is_played)
            actor_take_pose(&actors[i], played.pose, played.root_motion);
        else
            actors[i] = sample_actor(arena, &from->actors[i], frames, count, time);
        for (int own = 0; head < from->hair_count && hair[head].id == actors[i].id; head++, own++) {
            if (is_played && own < played.head_count)
                hair_take_place(&hair[head], played.heads[own].floats);
        }
    }
    AnimdFrame blend = *from;
    blend.hair = hair;
    blend.actors = actors;
    return blend;
}
