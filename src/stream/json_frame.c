#include "stream/json_frame.h"

#include <stdatomic.h>

#include "base/json_write.h"
#include "os/mutex.h"
#include "os/threads.h"
#include "stream/pose_json.h"

/* Bytes of text, on the high side. */
enum { FOR_AN_ACTOR = 256, FOR_A_JOINT = 160, FOR_A_SCALAR = 32 };

typedef struct {
    const char *name, *character;
    uint32_t id, teleports;
    Placement placement;
    bool travels;
    RootDelta travelled;
    const Skeleton *skeleton;
    const Row *pose;
} CopiedActor;

struct JsonFrame {
    atomic_int references;
    size_t size;
    int count;
    Mutex lock; /* guards the rest */
    int printed;
    Arena arena;
    CopiedActor *actors;
    Buffer text;
};

/* With the names and counts alone. */
static const Skeleton *copy_skeleton(Arena *arena, const Skeleton *skeleton)
{
    Skeleton copy = *skeleton;
    copy.joints = names_build(arena, skeleton->joints.items, skeleton->joints.count);
    copy.morphs = names_build(arena, skeleton->morphs.items, skeleton->morphs.count);
    copy.curves = names_build(arena, skeleton->curves.items, skeleton->curves.count);
    copy.parents = copy.nodes = NULL;
    copy.rest = copy.identity = NULL;
    return arena_copy(arena, &copy, sizeof copy);
}

JsonFrame *json_frame_new(World *world, const JointSubset *subsets, Actor *const *actors, int count)
{
    JsonFrame *frame = memory_new(sizeof *frame);
    *frame = (JsonFrame){1, FOR_AN_ACTOR, .count = count};
    mutex_init(&frame->lock);
    Arena *arena = &frame->arena, *scratch = world_scratch(world);
    const WorldDefinition *definition = world->definition;
    const Skeleton **skeletons =
        ARENA_NEW(arena, const Skeleton *, definition->character_names.count);
    frame->actors = ARENA_TAKE(arena, CopiedActor, count);
    for (int i = 0; i < count; i++) {
        const Actor *actor = actors[i];
        ptrdiff_t index = actor->character - definition->characters;
        const Skeleton *skeleton = subsets[index].skeleton;
        if (!skeletons[index])
            skeletons[index] = copy_skeleton(arena, skeleton);
        ArenaMark mark = arena_mark(scratch);
        frame->actors[i] = (CopiedActor){
            arena_text(arena, actor->name),
            arena_text(arena, actor->character->name),
            actor->public_id,
            actor->teleports,
            actor->placement,
            actor->character->root_motion != ROOT_MOTION_OFF,
            actor->run.state->travelled,
            skeletons[index],
            pose_copy(arena, skeleton, joint_subset_pose(&subsets[index], actor, scratch))};
        arena_rewind(scratch, mark);
        frame->size += FOR_AN_ACTOR + FOR_A_JOINT * (size_t)skeleton->joint_count +
                       FOR_A_SCALAR * (size_t)(skeleton->morphs.count + skeleton->curves.count);
    }
    buffer_add_byte(&frame->text, ',');
    json_integer(&frame->text, "tick", world->tick);
    json_double(&frame->text, "time", world_time(world));
    json_open_object(&frame->text, "actors");
    return frame;
}

JsonFrame *json_frame_retain(JsonFrame *frame)
{
    atomic_fetch_add(&frame->references, 1);
    return frame;
}

void json_frame_release(JsonFrame *frame)
{
    if (!frame || atomic_fetch_sub(&frame->references, 1) > 1)
        return;
    mutex_free(&frame->lock);
    arena_free(&frame->arena);
    buffer_free(&frame->text);
    free(frame);
}

size_t json_frame_size(const JsonFrame *frame)
{
    return frame->size;
}

static void print_actor(Buffer *out, const CopiedActor *actor, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    Transform *locals = ARENA_TAKE(scratch, Transform, actor->skeleton->joint_count);
    for (int joint = 0; joint < actor->skeleton->joint_count; joint++)
        locals[joint] = pose_joint(actor->pose, joint);
    json_open_object(out, actor->name);
    json_integer(out, "id", actor->id);
    json_text(out, "character", actor->character);
    json_integer(out, "teleports", actor->teleports);
    json_placement_of(out, &actor->placement, actor->travels ? &actor->travelled : NULL);
    json_joints(out, actor->skeleton, locals, NULL);
    json_scalars(out, actor->skeleton, actor->pose);
    json_close_object(out);
    arena_rewind(scratch, mark);
}

Bytes json_frame_print(JsonFrame *frame, uint64_t until)
{
    mutex_lock(&frame->lock);
    while (frame->printed < frame->count && clock_now() < until)
        print_actor(&frame->text, &frame->actors[frame->printed++], &frame->arena);
    if (frame->printed == frame->count) {
        buffer_add_text(&frame->text, "}}}");
        arena_free(&frame->arena);
        frame->printed++;
    }
    Bytes text = frame->printed > frame->count ? buffer_bytes(&frame->text) : (Bytes){0};
    mutex_unlock(&frame->lock);
    return text;
}
