#include "stream/frame_source.h"

#include <assert.h>
#include <string.h>

#include "base/json_write.h"
#include "math/exact.h"
#include "step/watch.h"
#include "stream/clip_curves.h"
#include "stream/joint_subset.h"
#include "stream/pose_json.h"
#include "stream/selection.h"
#include "wire/encoder.h"
#include "wire/hair_encoder.h"
#include "world/actor.h"
#include "world/bodies.h"
#include "world/prefetch.h"

struct FrameSource {
    const char *world_name;
    World *world;
    FrameSettings settings;
    Arena names;
    /* The rest is made on demand, and goes with a restart. */
    Arena arena;
    JointSubset *subsets; /* one for each character */
    Encoder *encoder;
    const EncodedActor *actors_end; /* of the frame that is being made */
    HairEncoder *hair;
    LIST(Actor *) named;
    uint64_t named_version; /* that of the world's actors when `named` was filled, plus one */
    Buffer delta, key;
};

FrameSource *frame_source_new(const char *world_name, World *world, const FrameSettings *settings)
{
    FrameSource *source = memory_new(sizeof *source);
    *source = (FrameSource){.world_name = world_name, .world = world, .settings = *settings};
    source->settings.actors = copy_names(&source->names, settings->actors);
    source->settings.joints = copy_names(&source->names, settings->joints);
    return source;
}

void frame_source_restart(FrameSource *source)
{
    encoder_free(source->encoder);
    hair_encoder_free(source->hair);
    source->hair = NULL;
    arena_free(&source->arena);
    source->encoder = NULL;
    source->subsets = NULL;
    source->named_version = 0;
}

void frame_source_free(FrameSource *source)
{
    frame_source_restart(source);
    arena_free(&source->names);
    free(source->named.items);
    buffer_free(&source->delta);
    buffer_free(&source->key);
    free(source);
}

const FrameSettings *frame_source_settings(const FrameSource *source)
{
    return &source->settings;
}

bool frame_source_serves(const FrameSource *source, const FrameSettings *settings)
{
    const FrameSettings *own = &source->settings;
    return !own->has_near && !settings->has_near && own->format == settings->format &&
           own->interval == settings->interval && own->morphs == settings->morphs &&
           own->share == settings->share && own->clips == settings->clips &&
           (own->format == FORMAT_RAW || own->format == FORMAT_JSON ||
            own->precision == settings->precision) &&
           same_names(own->actors, settings->actors) && same_names(own->joints, settings->joints);
}

void frame_source_move(FrameSource *source, Sphere near)
{
    assert(source->settings.has_near);
    source->settings.near = near;
}

static void find_named_actors(FrameSource *source)
{
    const Names *names = source->settings.actors;
    source->named.count = 0;
    source->named_version = source->world->actors_version + 1;
    for (int i = 0; i < names->count; i++) {
        Actor *actor = world_actor_named(source->world, names->items[i]);
        if (actor && actor->started)
            LIST_PUSH(source->named, actor);
    }
    if (source->named.count)
        qsort(source->named.items, (size_t)source->named.count, sizeof(Actor *),
              compare_public_ids);
}

static bool is_within(const Sphere *sphere, const Actor *actor)
{
    double square = 0;
    for (int i = 0; i < 3; i++) {
        double gap = actor->placement.position.raw[i] - sphere->position[i];
        square += gap * gap;
    }
    return square <= sphere->radius * sphere->radius;
}

/* The actors of the next frame, in order of public id. */
static Actor **choose_actors(FrameSource *source, int *count, Arena *scratch)
{
    const World *world = source->world;
    bool by_name = source->settings.actors != NULL;
    if (by_name && source->named_version != world->actors_version + 1)
        find_named_actors(source);
    int candidate_count = source->named.count;
    Actor *const *candidates =
        by_name ? source->named.items : world_actors_by_public_id(source->world, &candidate_count);
    Actor **chosen = ARENA_TAKE(scratch, Actor *, candidate_count);
    *count = 0;
    for (int i = 0; i < candidate_count; i++) {
        Actor *actor = candidates[i];
        if (actor->started &&
            (!source->settings.has_near || is_within(&source->settings.near, actor)))
            chosen[(*count)++] = actor;
    }
    return chosen;
}

static const Row *read_pose(const void *context, const EncodedActor *actor, Arena *scratch)
{
    const FrameSource *source = context;
    /* The encoder's own state drives the actors out of the caches, even in a small crowd. */
    if (source->actors_end - actor > 2) {
        prefetch_record(actor[2].source);
        prefetch_state(actor[1].source, NEED_RECIPE | NEED_RIG);
    }
    return joint_subset_pose(&source->subsets[actor->rig], actor->source, scratch);
}

static Encoder *make_encoder(FrameSource *source)
{
    const WorldDefinition *definition = source->world->definition;
    EncoderRig *rigs = ARENA_NEW(&source->arena, EncoderRig, definition->character_names.count);
    for (int i = 0; i < definition->character_names.count; i++) {
        const Character *character = &definition->characters[i];
        rigs[i] = (EncoderRig){character->name, source->subsets[i].skeleton, character->scale,
                               character->root_motion != ROOT_MOTION_OFF};
    }
    return encoder_new(&(EncoderSettings){
        .encoding = format_encoding(source->settings.format),
        .precision = source->settings.precision,
        .world = source->world_name,
        .tick_rate = definition->tick_rate,
        .interval = source->settings.interval,
        .rigs = rigs,
        .rig_count = definition->character_names.count,
        .read_pose = read_pose,
        .context = source,
        .workers = source->world->workers,
        .simd = source->world->simd,
    });
}

static void prepare(FrameSource *source)
{
    const WorldDefinition *definition = source->world->definition;
    const FrameSettings *settings = &source->settings;
    source->subsets = ARENA_NEW(&source->arena, JointSubset, definition->character_names.count);
    for (int i = 0; i < definition->character_names.count; i++)
        source->subsets[i] =
            settings->clips ? (JointSubset){clip_curves_skeleton(&source->arena), .clips = true}
                            : joint_subset_build(&source->arena, &definition->characters[i],
                                                 settings->joints, settings->morphs);
    if (settings->format == FORMAT_HAIR)
        source->hair = hair_encoder_new(settings->share, settings->precision);
    else if (settings->format != FORMAT_JSON)
        source->encoder = make_encoder(source);
}

static int character_index(const Actor *actor)
{
    return (int)(actor->character - actor->world->definition->characters);
}

static void write_json_actor(Buffer *out, const JointSubset *subset, const Actor *actor,
                             Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    const Row *pose = joint_subset_pose(subset, actor, scratch);
    Transform *locals = ARENA_TAKE(scratch, Transform, subset->skeleton->joint_count);
    for (int joint = 0; joint < subset->skeleton->joint_count; joint++)
        locals[joint] = pose_joint(pose, joint);
    json_open_object(out, actor->name);
    json_integer(out, "id", actor->public_id);
    json_text(out, "character", actor->character->name);
    json_integer(out, "teleports", actor->teleports);
    json_placement(out, actor);
    json_joints(out, subset->skeleton, locals, NULL);
    json_scalars(out, subset->skeleton, pose);
    json_close_object(out);
    arena_rewind(scratch, mark);
}

static void write_json(FrameSource *source, Actor *const *actors, int count, Arena *scratch)
{
    Buffer *out = &source->key;
    buffer_add_byte(out, ',');
    json_integer(out, "tick", source->world->tick);
    json_double(out, "time", world_time(source->world));
    json_open_object(out, "actors");
    for (int i = 0; i < count; i++)
        write_json_actor(out, &source->subsets[character_index(actors[i])], actors[i], scratch);
    buffer_add_text(out, "}}}");
}

static const EncodedActor *list_encoded_actors(Actor *const *actors, int count, Arena *scratch)
{
    EncodedActor *encoded = ARENA_TAKE(scratch, EncodedActor, count);
    for (int i = 0; i < count; i++) {
        const Actor *actor = actors[i];
        bool travels = actor->character->root_motion != ROOT_MOTION_OFF;
        RootDelta total = travels ? actor->run.state->travelled : (RootDelta){0};
        encoded[i] = (EncodedActor){.id = actor->public_id,
                                    .teleports = actor->teleports,
                                    .rig = character_index(actor),
                                    .name = actor->name,
                                    .placement = actor->placement,
                                    .root_motion = {total.x, total.z, total.yaw * (180 / PI)},
                                    .source = actor};
    }
    return encoded;
}

static void write_poses(FrameSource *source, Actor *const *actors, int count, bool delta, bool key,
                        Arena *scratch)
{
    const EncodedActor *encoded = list_encoded_actors(actors, count, scratch);
    source->actors_end = encoded + count;
    encoder_write(source->encoder, encoded, count, delta ? &source->delta : NULL,
                  key ? &source->key : NULL);
}

static void write_hair(FrameSource *source, Actor *const *actors, int count, bool delta, bool key,
                       Arena *scratch)
{
    if (key)
        frame_write_world(&source->key, source->world_name, source->world->definition->tick_rate,
                          source->settings.interval);
    hair_encoder_write(source->hair, actors, count, delta ? &source->delta : NULL,
                       key ? &source->key : NULL, scratch);
}

FrameBodies frame_source_advance(FrameSource *source, bool delta, bool key)
{
    if (!source->subsets)
        prepare(source);
    Arena *scratch = world_scratch(source->world);
    ArenaMark mark = arena_mark(scratch);
    int count;
    Actor **actors = choose_actors(source, &count, scratch);
    for (int i = 0; i < count && !source->settings.clips; i++)
        actor_watch(actors[i], source->settings.interval);
    source->delta.size = source->key.size = 0;
    if (source->hair)
        write_hair(source, actors, count, delta, key, scratch);
    else if (source->encoder)
        write_poses(source, actors, count, delta, key, scratch);
    else
        write_json(source, actors, count, scratch);
    arena_rewind(scratch, mark);
    /* A JSON frame is always whole. */
    return (FrameBodies){
        buffer_bytes(source->settings.format == FORMAT_JSON ? &source->key : &source->delta),
        buffer_bytes(&source->key)};
}
