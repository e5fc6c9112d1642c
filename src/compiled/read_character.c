/* The bytes of a compiled character to its definition. They may be damaged in any way. */
#include <inttypes.h>
#include <setjmp.h>
#include <stdio.h>

#include "base/hash.h"
#include "compiled/character_bytes.h"
#include "compiled/read_parts.h"

enum { MAX_OPS = 1 << 24 };

/* Metres, as when a level is loaded. */
static const float MAX_LEVEL_REACH = 1e6f;

typedef struct {
    Arena *arena, scratch;
    ByteReader in;
    const char *section;
    Error *err;
    jmp_buf failure;
    const RecordNode *tables[2 * MAX_RECORD_DEPTH]; /* those that have been entered */
    int depth;
} Reading;

static void require(Reading *reading, bool holds)
{
    if (holds && !reading->in.failed)
        return;
    error_format(reading->err, "its %s section is damaged", reading->section);
    longjmp(reading->failure, 1);
}

static int take_below(Reading *reading, int end)
{
    uint32_t number = read_varint(&reading->in);
    require(reading, number < (uint32_t)end);
    return (int)number;
}

static int take_count(Reading *reading, size_t least_size, int most)
{
    int count = read_count(&reading->in, least_size);
    require(reading, count <= most);
    return count;
}

static void take_floats(Reading *reading, float *floats, int count)
{
    for (int i = 0; i < count; i++) {
        floats[i] = read_f32(&reading->in);
        require(reading, isfinite(floats[i]));
    }
}

static double take_rate(Reading *reading, double least)
{
    double rate = read_f64(&reading->in);
    require(reading, rate >= least && rate <= 10000);
    return rate;
}

static const char *const *take_names(Reading *reading, int most, int *count)
{
    *count = take_count(reading, 1, most);
    const char **names = ARENA_NEW(&reading->scratch, const char *, *count);
    for (int i = 0; i < *count; i++)
        names[i] = read_text_into(&reading->in, &reading->scratch);
    return names;
}

static const Skeleton *take_skeleton(Reading *reading)
{
    reading->section = "skeleton";
    SkeletonSpec spec;
    const char *const *names = take_names(reading, MAX_JOINTS, &spec.joint_count);
    spec.morph_names = take_names(reading, MAX_SCALARS, &spec.morph_count);
    spec.curve_names = take_names(reading, MAX_SCALARS, &spec.curve_count);
    JointSpec *joints = ARENA_NEW(&reading->scratch, JointSpec, spec.joint_count);
    for (int i = 0; i < spec.joint_count; i++) {
        joints[i].name = names[i];
        joints[i].parent = take_below(reading, i + 1) - 1;
        joints[i].node = take_below(reading, INT32_MAX) - 1;
        take_floats(reading, joints[i].rest.position.raw, 3);
        take_floats(reading, joints[i].rest.rotation.raw, 4);
        take_floats(reading, joints[i].rest.scale.raw, 3);
    }
    float *weights = ARENA_NEW(&reading->scratch, float, spec.morph_count);
    take_floats(reading, weights, spec.morph_count);
    spec.joints = joints;
    spec.morph_weights = weights;
    return skeleton_build(reading->arena, &spec);
}

static void take_layers(Reading *reading, Character *character)
{
    reading->section = "layers";
    const Skeleton *skeleton = character->skeleton;
    int count = character->graph.layer_names.count = take_count(reading, 1, INT16_MAX);
    int width = skeleton->joint_count + skeleton->morphs.count + skeleton->curves.count;
    PoseLayer *layers = ARENA_NEW(reading->arena, PoseLayer, count);
    float *weights = ARENA_NEW(&reading->scratch, float, width);
    for (int i = 0; i < count; i++) {
        int flags = take_below(reading, 8);
        take_floats(reading, weights, flags & 4 ? width : 0);
        layers[i] = pose_layer_build(reading->arena, skeleton, flags & 4 ? weights : NULL,
                                     flags & 1, flags & 2);
    }
    character->library.layers = layers;
}

static const Row *take_rows(Reading *reading, const Row *usual, int count)
{
    Row *rows = arena_copy(reading->arena, usual, sizeof(Row) * (size_t)count);
    int lanes = read_u8(&reading->in);
    for (int i = 0; i < count * LANES; i++)
        take_floats(reading, &rows[i / LANES].lane[i % LANES], lanes >> i % LANES & 1);
    return rows;
}

static void take_tracks(Reading *reading, const Skeleton *skeleton, Clip *clip)
{
    static const Row zeroes[3];
    Track *tracks = ARENA_NEW(reading->arena, Track, clip_track_count(skeleton));
    bool *still = ARENA_TAKE(reading->arena, bool, skeleton->group_count);
    memset(still, true, (size_t)skeleton->group_count);
    for (int i = 0; i < clip_track_count(skeleton); i++) {
        RowSpan span = clip_track_rows(skeleton, i);
        tracks[i] = (Track){clip->neutral + span.row, zeroes, 0};
        int last_keys = (clip_key_count(span.kind) - 1) * clip->pitches[span.kind];
        int place =
            take_below(reading, ((int)clip->frame_size - last_keys) / CLIP_KEY_SIZE + LANES + 1);
        if (!place)
            continue;
        tracks[i].offset = (ptrdiff_t)(place - LANES) * CLIP_KEY_SIZE;
        tracks[i].bases = take_rows(reading, tracks[i].bases, span.width);
        tracks[i].units = take_rows(reading, zeroes, span.kind == TRACK_ROTATION ? 1 : span.width);
        clip->scales |= span.kind == TRACK_SCALE;
        if (span.kind != TRACK_SCALARS)
            still[i / GROUP_TRACKS] = false;
    }
    clip->tracks = tracks;
    clip->still_groups = still;
    clip->any_still = memchr(still, true, (size_t)skeleton->group_count) != NULL;
}

/* All but its keys. */
static Clip *take_clip(Reading *reading, const Skeleton *skeleton)
{
    Clip *clip = ARENA_NEW(reading->arena, Clip, 1);
    int flags = take_below(reading, 8), count = take_count(reading, sizeof(float), INT32_MAX / 8);
    float *times = ARENA_NEW(reading->arena, float, count);
    take_floats(reading, times, count);
    require(reading, count >= 2 && times[0] == 0);
    *clip = (Clip){.duration = times[count - 1],
                   .frame_count = count,
                   .times = times,
                   .halved = flags >> 1 & 1,
                   .neutral = flags & 1 ? skeleton->identity : skeleton->rest,
                   .is_cyclic = flags & 4};
    require(reading, clip->duration > 0 || !clip->is_cyclic);
    for (int frame = 1; frame < count; frame++) {
        require(reading, times[frame] >= times[frame - 1]);
        clip->has_steps |= clip->duration > 0 && times[frame] == times[frame - 1];
    }
    clip_index_times(clip, ARENA_NEW(reading->arena, int, count + 1));
    for (int kind = 0; kind < TRACK_KINDS; kind++) {
        clip->pitches[kind] = take_below(reading, MAX_JOINTS + 2 * MAX_SCALARS) * CLIP_KEY_SIZE;
        clip->frame_size += (size_t)clip->pitches[kind] * (size_t)clip_key_count(kind);
    }
    take_tracks(reading, skeleton, clip);
    return clip;
}

static void take_keys(Reading *reading, Clip *clip)
{
    size_t left = reading->in.rest.size;
    require(reading, clip->frame_size <= left / ((size_t)clip->frame_count >> clip->halved) &&
                         clip_keys_size(clip) <= left);
    /* The lanes that have no keys read up to a row beyond either end. */
    uint8_t *keys = arena_zeroed(reading->arena, clip_keys_size(clip) + 2 * sizeof(Row));
    read_into(&reading->in, keys + sizeof(Row), clip_keys_size(clip));
    clip->keys = keys + sizeof(Row);
}

static void take_rigging_inputs(Reading *reading, int joint_count, CompiledCharacter *compiled)
{
    reading->section = "nodes";
    compiled->node_count = take_count(reading, 1, INT32_MAX / 8);
    int *joints = ARENA_NEW(reading->arena, int, compiled->node_count);
    for (int node = 0; node < compiled->node_count; node++)
        joints[node] = take_below(reading, MAX(joint_count, 1));
    compiled->joint_of_node = joints;
    compiled->node_count = joint_count ? compiled->node_count : 0;
    int count = take_count(reading, 1, MAX_JOINTS);
    NodeConstraint *items = ARENA_NEW(reading->arena, NodeConstraint, count);
    for (NodeConstraint *item = items; item < items + count; item++) {
        item->kind = take_below(reading, CONSTRAIN_ROTATION + 1);
        item->target = take_below(reading, joint_count);
        item->source = take_below(reading, joint_count);
        take_floats(reading, item->axis.raw, 3);
        take_floats(reading, &item->weight, 1);
        require(reading, item->target != item->source);
    }
    compiled->constraints = (NodeConstraints){items, count};
}

static void take_physics_inputs(Reading *reading, Character *character)
{
    reading->section = "physics";
    int count = character->graph.cell_count = take_count(reading, sizeof(double), INT32_MAX / 8);
    double *cells = ARENA_NEW(reading->arena, double, count);
    for (int i = 0; i < count; i++) {
        cells[i] = read_f64(&reading->in);
        require(reading, fabs(cells[i]) <= MAX_NUMBER);
    }
    character->compiled->cells = cells;
    int joint_count = character->skeleton->joint_count;
    count = take_count(reading, 1, 2 * joint_count);
    Result *results = ARENA_NEW(reading->arena, Result, count);
    for (int i = 0; i < count; i++) {
        int number = take_below(reading, 2 * joint_count);
        results[i] = physics_result(number >> 1, number & 1);
    }
    character->physics[PHYSICS_AUTHORITATIVE] =
        (Physics){character->skeleton, character->scale, .result_count = count, .results = results};
}

static const LevelTree *take_tree(Reading *reading, int count)
{
    Vec3 *corners = ARENA_TAKE(&reading->scratch, Vec3, 3 * count);
    for (int i = 0; i < 3 * count; i++) {
        take_floats(reading, corners[i].raw, 3);
        require(reading, glms_vec3_max(glms_vec3_abs(corners[i])) <= MAX_LEVEL_REACH);
        if (i % 3 == 2)
            read_u32(&reading->in);
    }
    LevelTree tree = level_tree_build(reading->arena, corners, count);
    return arena_copy(reading->arena, &tree, sizeof tree);
}

static const Levels *take_levels(Reading *reading)
{
    reading->section = "levels";
    Levels *levels = ARENA_NEW(reading->arena, Levels, 1);
    levels->names.count = take_count(reading, 1, INT16_MAX);
    Level *items = ARENA_NEW(reading->arena, Level, levels->names.count);
    for (Level *level = items; level < items + levels->names.count; level++) {
        int count = take_count(reading, sizeof(TreeTriangle), INT32_MAX / sizeof(TreeTriangle));
        if (!count)
            continue;
        const char *actor = read_text_into(&reading->in, reading->arena);
        level->actor = *actor ? actor : NULL;
        take_floats(reading, level->placement.position.raw, 3);
        take_floats(reading, level->placement.rotation.raw, 4);
        level->tree = take_tree(reading, count);
    }
    levels->items = items;
    return levels;
}

static void enter(const TableReader *reader, const char *key, int index)
{
    Reading *reading = reader->cursor;
    reading->tables[reading->depth + 1] = record_find(reading->tables[reading->depth], key, index);
    reading->depth++;
}

static void leave(const TableReader *reader)
{
    ((Reading *)reader->cursor)->depth--;
}

static TableValue current(const TableReader *reader)
{
    const Reading *reading = reader->cursor;
    return reading->tables[reading->depth]->value;
}

static void vector(const TableReader *reader, double numbers[3])
{
    numbers[0] = read_number(reader, "x");
    numbers[1] = read_number(reader, "y");
    numbers[2] = read_number(reader, "z");
}

static void fail(const TableReader *reader, const char *message)
{
    Reading *reading = reader->cursor;
    error_format(reading->err, "%s", message);
    longjmp(reading->failure, 1);
}

static void take_tables(Reading *reading, Character *character)
{
    static const TableSource source = {enter, leave, current, vector, fail};
    reading->section = "tables";
    Bytes *rest = &reading->in.rest;
    size_t size = (size_t)take_count(reading, 1, INT32_MAX);
    reading->tables[0] = record_parse(&reading->scratch, (Bytes){rest->data, size});
    require(reading, reading->tables[0] != NULL);
    *rest = (Bytes){rest->data + size, rest->size - size};
    const CompiledCharacter *compiled = character->compiled;
    TableReader reader = {.source = &source,
                          .cursor = reading,
                          .arena = reading->arena,
                          .tick_rate = character->graph.tick_rate,
                          .scale = character->scale,
                          .skeleton = character->skeleton,
                          .joint_of_node = compiled->joint_of_node,
                          .node_count = compiled->node_count,
                          .constraints = compiled->constraints,
                          .cells = compiled->cells,
                          .cell_count = character->graph.cell_count};
    read_rigging(&reader, character);
    read_physics(&reader, character, PHYSICS_COSMETIC);
}

static void take_header(Reading *reading, Character *character)
{
    reading->section = "header";
    char magic[sizeof COMPILED_MAGIC] = {0};
    read_into(&reading->in, magic, sizeof magic - 1);
    require(reading, strcmp(magic, COMPILED_MAGIC) == 0);
    int version = take_below(reading, INT32_MAX);
    if (version != COMPILED_VERSION) {
        error_format(reading->err, "it is of version %d, and this client reads %d", version,
                     COMPILED_VERSION);
        longjmp(reading->failure, 1);
    }
    character->name = read_text_into(&reading->in, reading->arena);
    take_floats(reading, &character->scale, 1);
    require(reading, character->scale > 0);
    character->graph.tick_rate = take_rate(reading, 0.1);
    character->compiled->physics_rate = take_rate(reading, 1);
    character->graph.max_ops = take_below(reading, MAX_OPS);
}

static bool take_character(Reading *reading, Character *character)
{
    if (setjmp(reading->failure))
        return false;
    take_header(reading, character);
    character->skeleton = character->library.skeleton = take_skeleton(reading);
    take_layers(reading, character);
    reading->section = "clips";
    character->clip_count = take_count(reading, 8, INT32_MAX / 8);
    Clip **clips = ARENA_NEW(reading->arena, Clip *, character->clip_count);
    for (int i = 0; i < character->clip_count; i++)
        clips[i] = take_clip(reading, character->skeleton);
    character->library.clips = (const Clip *const *)clips;
    take_rigging_inputs(reading, character->skeleton->joint_count, character->compiled);
    take_physics_inputs(reading, character);
    take_tables(reading, character);
    reading->section = "keys";
    for (int i = 0; i < character->clip_count; i++)
        take_keys(reading, clips[i]);
    character->compiled->levels = take_levels(reading);
    require(reading, !reading->in.rest.size);
    return true;
}

void compiled_character_measure(CompiledCharacter *compiled, Bytes bytes)
{
    compiled->size = bytes.size;
    snprintf(compiled->hash, sizeof compiled->hash, "%016" PRIx64,
             hash_bytes(0, bytes.data, bytes.size));
}

const Character *compiled_character_read(Arena *arena, Bytes bytes, Error *err)
{
    Reading reading = {.arena = arena, .in = {.rest = bytes}, .err = err};
    Character *character = ARENA_NEW(arena, Character, 1);
    character->compiled = ARENA_NEW(arena, CompiledCharacter, 1);
    compiled_character_measure(character->compiled, bytes);
    bool is_whole = take_character(&reading, character);
    arena_free(&reading.scratch);
    if (!is_whole)
        error_prepend(err, "the compiled character cannot be read: ");
    return is_whole ? character : NULL;
}
