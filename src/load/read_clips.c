/* A character's skeleton, and the clips that its graph plays, baked as each is used. */
#include "load/table_reader.h"
#include "pose/additive.h"

typedef struct {
    int animation;
    const Channel *curves;
    int curve_count;
    bool in_place, rises, additive, model_space;
    int reference; /* an earlier variant, or -1 for the rest pose */
    float reference_time;
} Variant;

_Noreturn static void fail_in_character(const TableReader *reader, const Error *err)
{
    script_fail(reader->lua, "%s: character '%s': %s", read_string(reader, "where"),
                read_string(reader, "name"), err->message);
}

static void item_socket(const TableReader *reader, void *item)
{
    double q[4] = {0};
    read_numbers_into(reader, "turn", q, 4);
    *(JointSpec *)item =
        (JointSpec){read_string(reader, "name"),
                    read_int(reader, "parent") - 1,
                    -1,
                    {read_vec3(reader, "position"), inputs_rotation(q), VEC3(1, 1, 1)}};
}

static void read_skeleton(TableReader *reader)
{
    SkeletonExtras extras;
    extras.nodes = READ_LIST(reader, "named_nodes", int, item_int, &extras.node_count);
    extras.morphs = read_names(reader, "sculpts", "name");
    extras.curve_names = READ_LIST(reader, "curves", const char *, item_text, &extras.curve_count);
    extras.loose_joints =
        READ_LIST(reader, "loose_joints", const char *, item_text, &extras.loose_count);
    extras.sockets = READ_LIST(reader, "sockets", JointSpec, item_socket, &extras.socket_count);
    Error err;
    reader->skeleton =
        model_build_skeleton(&loader_of(reader->lua)->load_arena, reader->model, extras, &err);
    if (!reader->skeleton)
        fail_in_character(reader, &err);
    int node_count = reader->model->node_names.count;
    int *joint_of_node = ARENA_NEW(reader->arena, int, node_count + extras.socket_count);
    for (int joint = 0; joint < reader->skeleton->joint_count; joint++) {
        if (reader->skeleton->nodes[joint] >= 0)
            joint_of_node[reader->skeleton->nodes[joint]] = joint;
    }
    for (int i = 0; i < extras.socket_count; i++)
        joint_of_node[node_count + i] =
            names_find(&reader->skeleton->joints, extras.sockets[i].name);
    reader->joint_of_node = joint_of_node;
    reader->node_count = node_count + extras.socket_count;
}

static void item_curve(const TableReader *reader, void *item)
{
    Channel *channel = item;
    *channel = (Channel){.kind = CHANNEL_SCALARS,
                         .target = reader->skeleton->morphs.count + read_int(reader, "curve"),
                         .width = 1,
                         .interpolation = INTERPOLATE_LINEAR,
                         .values = READ_LIST(reader, "values", float, item_float, NULL)};
    channel->times = READ_LIST(reader, "times", float, item_float, &channel->key_count);
}

static void item_variant(const TableReader *reader, void *item)
{
    Variant *variant = item;
    *variant = (Variant){.animation = read_int(reader, "animation"),
                         .in_place = read_flag(reader, "in_place"),
                         .rises = read_flag(reader, "rises"),
                         .additive = read_flag(reader, "additive"),
                         .model_space = read_flag(reader, "model_space"),
                         .reference = read_int(reader, "reference"),
                         .reference_time = (float)read_number(reader, "reference_time")};
    variant->curves = READ_LIST(reader, "curves", Channel, item_curve, &variant->curve_count);
}

static const Clip *make_additive(const TableReader *reader, const Clip *clip,
                                 const Variant *variant, const Clip *const *clips)
{
    const Skeleton *skeleton = reader->skeleton;
    Arena *load_arena = &loader_of(reader->lua)->load_arena;
    Row *reference = pose_copy(load_arena, skeleton, skeleton->rest);
    if (variant->reference >= 0) {
        BlendTerm moment = {clips[variant->reference], NULL, variant->reference_time, 1};
        SIMD_PICK(SIMD_SCALAR, pose_kernels)->blend(skeleton, NULL, &moment, 1, reference);
    }
    return clip_make_additive(load_arena, skeleton, clip, reference, variant->model_space);
}

void read_clips(TableReader *reader, Character *character)
{
    read_skeleton(reader);
    int count, root_node = read_int(reader, "root_node");
    const Variant *variants = READ_LIST(reader, "variants", Variant, item_variant, &count);
    const char **names = ARENA_NEW(reader->arena, const char *, count);
    const RootTrack **tracks = ARENA_NEW(reader->arena, const RootTrack *, count);
    Arena *load_arena = &loader_of(reader->lua)->load_arena;
    const Clip **clips = ARENA_NEW(load_arena, const Clip *, count);
    RootSettings root = {root_node < 0 ? -1 : reader->joint_of_node[root_node],
                         read_flag(reader, "root_yaw"), false, character->scale};
    for (int i = 0; i < count; i++) {
        const Variant *variant = &variants[i];
        Error err;
        clips[i] = model_bake_clip(load_arena, reader->model, variant->animation, reader->skeleton,
                                   variant->curves, variant->curve_count, &err);
        if (!clips[i])
            fail_in_character(reader, &err);
        root.height = variant->rises;
        if (variant->in_place)
            clips[i] = clip_extract_root(load_arena, reader->skeleton, clips[i], root, &tracks[i]);
        if (variant->additive)
            clips[i] = make_additive(reader, clips[i], variant, clips);
    }
    const ClipSet *set =
        clip_set_share(&(ClipSet){reader->skeleton, clips, count, reader->model->spare_error});
    LIST_PUSH(loader_of(reader->lua)->clip_sets, set);
    for (int i = 0; i < count; i++) {
        const char *name = reader->model->animations[variants[i].animation].name;
        names[i] = name ? arena_text(reader->arena, name) : NULL;
        tracks[i] = root_track_copy(reader->arena, tracks[i], set->clips[i]);
    }
    arena_free(load_arena);
    reader->root_tracks = tracks;
    character->skeleton = character->library.skeleton = reader->skeleton = set->skeleton;
    character->library.clips = set->clips;
    character->clip_names = names;
    character->clip_count = count;
}
