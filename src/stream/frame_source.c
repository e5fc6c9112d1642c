#include "stream/frame_source.h"

#include <string.h>

#include "base/json_write.h"
#include "math/exact.h"
#include "stream/clip_view.h"
#include "stream/joint_subset.h"
#include "stream/pose_json.h"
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
    JointSubset *views; /* one for each character */
    Encoder *encoder;
    const EncodedActor *subjects_end; /* of the frame that is being made */
    HairEncoder *hair;
    LIST(Actor *) named;
    uint64_t named_version; /* the roster's when `named` was filled, plus one */
    Buffer delta, key;
};

static const Names *copy_names(Arena *arena, const Names *names)
{
    if (!names)
        return NULL;
    Names copy = names_build(arena, names->items, names->count);
    return arena_copy(arena, &copy, sizeof copy);
}

FrameSource *frame_source_new(const char *world_name, World *world, const FrameSettings *settings)
{
    FrameSource *feed = memory_new(sizeof *feed);
    *feed = (FrameSource){.world_name = world_name, .world = world, .settings = *settings};
    feed->settings.actors = copy_names(&feed->names, settings->actors);
    feed->settings.joints = copy_names(&feed->names, settings->joints);
    return feed;
}

void frame_source_restart(FrameSource *feed)
{
    encoder_free(feed->encoder);
    hair_encoder_free(feed->hair);
    feed->hair = NULL;
    arena_free(&feed->arena);
    feed->encoder = NULL;
    feed->views = NULL;
    feed->named_version = 0;
}

void frame_source_free(FrameSource *feed)
{
    frame_source_restart(feed);
    arena_free(&feed->names);
    free(feed->named.items);
    buffer_free(&feed->delta);
    buffer_free(&feed->key);
    free(feed);
}

const FrameSettings *frame_source_settings(const FrameSource *feed)
{
    return &feed->settings;
}

static bool same_names(const Names *a, const Names *b)
{
    if (!a || !b || a->count != b->count)
        return a == b;
    for (int i = 0; i < a->count; i++) {
        if (strcmp(a->items[i], b->items[i]) != 0)
            return false;
    }
    return true;
}

bool frame_source_serves(const FrameSource *feed, const FrameSettings *settings)
{
    const FrameSettings *own = &feed->settings;
    return !own->has_near && !settings->has_near && own->format == settings->format &&
           own->interval == settings->interval && own->morphs == settings->morphs &&
           own->share == settings->share && own->clips == settings->clips &&
           (own->format == FORMAT_RAW || own->format == FORMAT_JSON ||
            own->precision == settings->precision) &&
           same_names(own->actors, settings->actors) && same_names(own->joints, settings->joints);
}

void frame_source_move(FrameSource *feed, Sphere near)
{
    feed->settings.near = near;
}

static void find_named_actors(FrameSource *feed)
{
    const Names *names = feed->settings.actors;
    feed->named.count = 0;
    feed->named_version = feed->world->roster_version + 1;
    for (int i = 0; i < names->count; i++) {
        Actor *actor = world_actor_named(feed->world, names->items[i]);
        if (actor && actor->started)
            LIST_PUSH(feed->named, actor);
    }
    if (feed->named.count)
        qsort(feed->named.items, (size_t)feed->named.count, sizeof(Actor *), compare_public_ids);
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
static Actor **choose_actors(FrameSource *feed, int *count, Arena *scratch)
{
    const World *world = feed->world;
    bool by_name = feed->settings.actors != NULL;
    if (by_name && feed->named_version != world->roster_version + 1)
        find_named_actors(feed);
    int candidate_count = feed->named.count;
    Actor *const *candidates =
        by_name ? feed->named.items : world_actors_by_public_id(feed->world, &candidate_count);
    Actor **chosen = ARENA_TAKE(scratch, Actor *, candidate_count);
    *count = 0;
    for (int i = 0; i < candidate_count; i++) {
        Actor *actor = candidates[i];
        if (actor->started && (!feed->settings.has_near || is_within(&feed->settings.near, actor)))
            chosen[(*count)++] = actor;
    }
    return chosen;
}

static const Row *read_pose(const void *context, const EncodedActor *subject, Arena *scratch)
{
    const FrameSource *feed = context;
    /* The encoder's own state drives the actors out of the caches, even in a small crowd. */
    if (feed->subjects_end - subject > 2) {
        prefetch_record(subject[2].source);
        prefetch_state(subject[1].source, NEED_RECIPE | NEED_RIG);
    }
    return joint_subset_pose(&feed->views[subject->rig], subject->source, scratch);
}

static Encoder *make_encoder(FrameSource *feed)
{
    const WorldDefinition *definition = feed->world->definition;
    EncoderRig *rigs = ARENA_NEW(&feed->arena, EncoderRig, definition->character_names.count);
    for (int i = 0; i < definition->character_names.count; i++) {
        const Character *character = &definition->characters[i];
        rigs[i] = (EncoderRig){character->name, feed->views[i].skeleton, character->scale,
                               character->root_motion != ROOT_MOTION_OFF};
    }
    return encoder_new(&(EncoderSettings){
        .encoding = format_encoding(feed->settings.format),
        .precision = feed->settings.precision,
        .world = feed->world_name,
        .tick_rate = definition->tick_rate,
        .interval = feed->settings.interval,
        .rigs = rigs,
        .rig_count = definition->character_names.count,
        .read_pose = read_pose,
        .context = feed,
        .workers = feed->world->workers,
        .simd = feed->world->simd,
    });
}

static void prepare(FrameSource *feed)
{
    const WorldDefinition *definition = feed->world->definition;
    const FrameSettings *settings = &feed->settings;
    feed->views = ARENA_NEW(&feed->arena, JointSubset, definition->character_names.count);
    for (int i = 0; i < definition->character_names.count; i++)
        feed->views[i] = settings->clips
                             ? (JointSubset){clip_view_skeleton(&feed->arena), .clips = true}
                             : joint_subset_build(&feed->arena, &definition->characters[i],
                                                  settings->joints, settings->morphs);
    if (settings->format == FORMAT_HAIR)
        feed->hair = hair_encoder_new(settings->share, settings->precision);
    else if (settings->format != FORMAT_JSON)
        feed->encoder = make_encoder(feed);
}

static int character_index(const Actor *actor)
{
    return (int)(actor->character - actor->world->definition->characters);
}

static void write_json_actor(Buffer *out, const JointSubset *view, const Actor *actor,
                             Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    const Row *pose = joint_subset_pose(view, actor, scratch);
    Transform *locals = ARENA_TAKE(scratch, Transform, view->skeleton->joint_count);
    for (int joint = 0; joint < view->skeleton->joint_count; joint++)
        locals[joint] = pose_joint(pose, joint);
    json_open_object(out, actor->name);
    json_integer(out, "id", actor->public_id);
    json_text(out, "character", actor->character->name);
    json_integer(out, "teleports", actor->teleports);
    json_placement(out, actor);
    json_joints(out, view->skeleton, locals, NULL);
    json_scalars(out, view->skeleton, pose);
    json_close_object(out);
    arena_rewind(scratch, mark);
}

static void write_json(FrameSource *feed, Actor *const *actors, int count, Arena *scratch)
{
    Buffer *out = &feed->key;
    buffer_add_byte(out, ',');
    json_integer(out, "tick", feed->world->tick);
    json_double(out, "time", world_time(feed->world));
    json_open_object(out, "actors");
    for (int i = 0; i < count; i++)
        write_json_actor(out, &feed->views[character_index(actors[i])], actors[i], scratch);
    buffer_add_text(out, "}}}");
}

static const EncodedActor *list_subjects(Actor *const *actors, int count, Arena *scratch)
{
    EncodedActor *subjects = ARENA_TAKE(scratch, EncodedActor, count);
    for (int i = 0; i < count; i++) {
        const Actor *actor = actors[i];
        bool travels = actor->character->root_motion != ROOT_MOTION_OFF;
        RootDelta total = travels ? actor->run.state->travelled : (RootDelta){0};
        subjects[i] = (EncodedActor){.id = actor->public_id,
                                     .teleports = actor->teleports,
                                     .rig = character_index(actor),
                                     .name = actor->name,
                                     .placement = actor->placement,
                                     .root_motion = {total.x, total.z, total.yaw * (180 / PI)},
                                     .source = actor};
    }
    return subjects;
}

static void write_poses(FrameSource *feed, Actor *const *actors, int count, bool delta, bool key,
                        Arena *scratch)
{
    const EncodedActor *subjects = list_subjects(actors, count, scratch);
    feed->subjects_end = subjects + count;
    encoder_write(feed->encoder, subjects, count, delta ? &feed->delta : NULL,
                  key ? &feed->key : NULL);
}

static void write_hair(FrameSource *feed, Actor *const *actors, int count, bool delta, bool key,
                       Arena *scratch)
{
    if (key)
        frame_write_world(&feed->key, feed->world_name, feed->world->definition->tick_rate,
                          feed->settings.interval);
    hair_encoder_write(feed->hair, actors, count, delta ? &feed->delta : NULL,
                       key ? &feed->key : NULL, scratch);
}

FrameBodies frame_source_advance(FrameSource *feed, bool delta, bool key)
{
    if (!feed->views)
        prepare(feed);
    Arena *scratch = world_scratch(feed->world);
    ArenaMark mark = arena_mark(scratch);
    int count;
    Actor **actors = choose_actors(feed, &count, scratch);
    for (int i = 0; i < count && !feed->settings.clips; i++)
        actor_watch(actors[i], feed->settings.interval);
    feed->delta.size = feed->key.size = 0;
    if (feed->hair)
        write_hair(feed, actors, count, delta, key, scratch);
    else if (feed->encoder)
        write_poses(feed, actors, count, delta, key, scratch);
    else
        write_json(feed, actors, count, scratch);
    arena_rewind(scratch, mark);
    /* A JSON frame is always whole. */
    return (FrameBodies){
        buffer_bytes(feed->settings.format == FORMAT_JSON ? &feed->key : &feed->delta),
        buffer_bytes(&feed->key)};
}
