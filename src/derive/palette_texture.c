#include "derive/palette_texture.h"

#include <string.h>

#include "base/json_write.h"
#include "base/memory.h"
#include "derive/exr.h"
#include "derive/palette_layout.h"
#include "rig/constraints.h"

enum { MANIFEST_VERSION = 1, TEXELS_PER_MATRIX = 3, MATRIX_FLOATS = 4 * TEXELS_PER_MATRIX };

/* Every WebGL 2 device in use takes the first; desktop ones take the second. */
enum { USUAL_SIDE = 4096, MAX_SIDE = 16384 };

enum { MAX_DEPTH = 4, MAX_PIECES = 64 };

typedef struct {
    const Character *character;
    const TextureOptions *options;
    PaletteLayout layout;
    Arena scratch;
    Buffer pixels;
    Buffer clips; /* the manifest's, as JSON */
    int frame_count;
    const Clip *clip;
    float error; /* of that clip so far */
} Baker;

typedef struct {
    float time;
    const SkinMatrix *palette;
} Frame;

static Frame frame_of_pose(Baker *baker, float time, const Row *pose)
{
    return (Frame){time, palette_layout_fill(&baker->layout, pose, &baker->scratch)};
}

/* Of all stages, only the model's constraints depend on nothing but the pose. */
static Frame constrained_frame(Baker *baker, float time, Row *pose)
{
    const Character *character = baker->character;
    PoseContext posing = {character->skeleton, character->scale, pose, .scratch = &baker->scratch};
    for (int i = 0; i < character->rigging.stage_count; i++) {
        const PoseStage *stage = &character->rigging.stages[i];
        if (stage->kind == &constraints_stage)
            stage->kind->apply(stage, NULL, &posing);
    }
    return frame_of_pose(baker, time, pose);
}

static Frame frame_at(Baker *baker, float time)
{
    const Skeleton *skeleton = baker->character->skeleton;
    Row *pose = arena_take(&baker->scratch, pose_size(skeleton));
    SIMD_PICK(SIMD_SCALAR, pose_kernels)
        ->blend(skeleton, NULL, &(BlendTerm){baker->clip, NULL, time, 1}, 1, pose);
    return constrained_frame(baker, time, pose);
}

/* Unlike frame_at, this tells the two sides of a jump apart. */
static Frame frame_of_key(Baker *baker, int key)
{
    const Skeleton *skeleton = baker->character->skeleton;
    Row *pose = arena_take(&baker->scratch, pose_size(skeleton));
    clip_unpack_frame(baker->clip, skeleton, key, pose);
    for (int joint = 0; joint < skeleton->joint_count; joint++)
        pose_set_rotation(pose, joint, quat_normalize(pose_rotation(pose, joint)));
    return constrained_frame(baker, baker->clip->times[key], pose);
}

static bool is_full(const Baker *baker)
{
    return baker->pixels.size > baker->options->max_bytes;
}

static void add_palette(Baker *baker, const SkinMatrix *palette)
{
    for (int slot = 0; slot < baker->layout.slot_count; slot++) {
        float rows[MATRIX_FLOATS];
        for (int i = 0; i < MATRIX_FLOATS; i++)
            rows[i] = palette[slot].raw[i % 4 * 4 + i / 4];
        buffer_add(&baker->pixels, rows, sizeof rows);
    }
    baker->frame_count++;
}

static void add_frame(Baker *baker, Frame frame)
{
    add_palette(baker, frame.palette);
    json_float(&baker->clips, NULL, frame.time);
}

/* How far a vertex can be from where it should, when a shader goes straight from frame to frame. */
static float error_between(Baker *baker, Frame from, Frame to)
{
    ArenaMark mark = arena_mark(&baker->scratch);
    float worst = 0, span = to.time - from.time;
    for (int quarter = 1; quarter <= 3; quarter++) {
        float time = from.time + span * (float)quarter / 4;
        if (time > from.time && time < to.time)
            worst = fmaxf(worst, palette_layout_error(&baker->layout, frame_at(baker, time).palette,
                                                      from.palette, to.palette,
                                                      (time - from.time) / span));
    }
    arena_rewind(&baker->scratch, mark);
    return worst;
}

/* Adds the frames after `from`, as far as `to`. A chord's error goes with the square of its length.
 */
static void add_span(Baker *baker, Frame from, Frame to, int depth)
{
    float error = error_between(baker, from, to);
    if (error <= baker->options->error || depth == MAX_DEPTH) {
        baker->error = MAX(baker->error, error);
        add_frame(baker, to);
        return;
    }
    ArenaMark mark = arena_mark(&baker->scratch);
    int pieces = 1 + (int)fminf(sqrtf(error / baker->options->error), MAX_PIECES);
    float start = from.time, span = to.time - from.time;
    for (int piece = 1; piece <= pieces && !is_full(baker); piece++) {
        float time = start + span * (float)piece / (float)pieces;
        Frame next = piece < pieces && time < to.time ? frame_at(baker, time) : to;
        add_span(baker, from, next, depth + 1);
        from = next;
    }
    arena_rewind(&baker->scratch, mark);
}

static void add_frames(Baker *baker)
{
    const Clip *clip = baker->clip;
    float rate = baker->options->rate;
    int spans = rate > 0 ? (int)CLAMP(ceil((double)clip->duration * rate - 1e-3), 1, 1e9)
                         : clip->frame_count - 1;
    ArenaMark mark = arena_mark(&baker->scratch);
    add_frame(baker, frame_of_key(baker, 0));
    for (int span = 0; span < spans && !is_full(baker); span++) {
        Frame ends[2];
        for (int i = 0; i < 2; i++)
            ends[i] = rate > 0
                          ? frame_at(baker, (float)((double)clip->duration * (span + i) / spans))
                          : frame_of_key(baker, span + i);
        add_span(baker, ends[0], ends[1], rate > 0 ? MAX_DEPTH : 0);
        arena_rewind(&baker->scratch, mark);
    }
}

/* An additive clip is no pose, and so has no frames. It keeps its place, which streams refer to. */
static void add_clip(Baker *baker, int index)
{
    Buffer *out = &baker->clips;
    baker->clip = baker->character->library.clips[index];
    baker->error = 0;
    json_open_object(out, NULL);
    json_text(out, "name", baker->character->clip_names[index]);
    json_float(out, "duration", baker->clip->duration);
    json_integer(out, "first_frame", baker->frame_count);
    json_open_array(out, "times");
    if (baker->clip->neutral == baker->character->skeleton->rest)
        add_frames(baker);
    json_close_array(out);
    json_float(out, "error", baker->error);
    json_close_object(out);
}

/* Frames go side by side once a single column of them would be too tall. Returns how many do. */
static int choose_shape(const Baker *baker, PaletteTexture *texture)
{
    int across = (baker->frame_count + USUAL_SIDE - 1) / USUAL_SIDE;
    int frame_width = TEXELS_PER_MATRIX * baker->layout.slot_count;
    across = MAX(MIN(across, MAX_SIDE / frame_width), 1);
    texture->width = across * frame_width;
    texture->height = (baker->frame_count + across - 1) / across;
    return across;
}

static void write_manifest(const Baker *baker, const Model *model, int across,
                           PaletteTexture *texture)
{
    Buffer *out = &texture->manifest;
    json_open_object(out, NULL);
    json_integer(out, "version", MANIFEST_VERSION);
    json_text(out, "character", baker->character->name);
    json_text(out, "image", baker->options->image_name);
    json_integer(out, "width", texture->width);
    json_integer(out, "height", texture->height);
    json_integer(out, "matrices", baker->layout.slot_count);
    json_integer(out, "frames", baker->frame_count);
    json_integer(out, "frames_per_row", across);
    json_float(out, "error", texture->error);
    json_open_array(out, "meshes");
    for (int i = 0; i < model->mesh_count; i++) {
        json_open_object(out, NULL);
        json_integer(out, "node", model->meshes[i].node);
        json_text(out, "name", model->node_names.items[model->meshes[i].node]);
        json_bool(out, "skinned", model->meshes[i].skin >= 0);
        json_integer(out, "first_matrix", baker->layout.first_slots[i]);
        json_close_object(out);
    }
    json_close_array(out);
    json_verbatim(out, "clips", buffer_bytes(&baker->clips));
    json_close_object(out);
}

static bool bake(Baker *baker, const Model *model, PaletteTexture *texture, Error *err)
{
    const Character *character = baker->character;
    const TextureOptions *options = baker->options;
    add_palette(baker, frame_of_pose(baker, 0, character->skeleton->rest).palette);
    json_open_array(&baker->clips, NULL);
    for (int i = 0; i < character->clip_count && !is_full(baker); i++) {
        if (options->progress)
            options->progress(options->context, (double)i / character->clip_count,
                              character->clip_names[i]);
        add_clip(baker, i);
        texture->error = MAX(texture->error, baker->error);
    }
    json_close_array(&baker->clips);
    int across = choose_shape(baker, texture);
    if (is_full(baker) || texture->width > MAX_SIDE || texture->height > MAX_SIDE)
        return FAIL(err,
                    "the texture would be over %zu MiB or %d texels a side; allow a larger error, "
                    "or bake a character that plays fewer clips",
                    options->max_bytes >> 20, MAX_SIDE);
    size_t size = 4 * sizeof(float) * (size_t)texture->width * (size_t)texture->height;
    size_t spare = size - baker->pixels.size;
    memset(buffer_reserve(&baker->pixels, spare), 0, spare);
    exr_write(&texture->image, (const float *)baker->pixels.data, texture->width, texture->height);
    write_manifest(baker, model, across, texture);
    texture->frame_count = baker->frame_count;
    return true;
}

bool palette_texture_bake(const Character *character, const Model *model,
                          const TextureOptions *options, PaletteTexture *texture, Error *err)
{
    *texture = (PaletteTexture){0};
    if (!*character->model_path)
        return FAIL(err, "character '%s' has no model to bake skinning for", character->name);
    if (!model->mesh_count)
        return FAIL(err, "%.300s: has no meshes to bake skinning for", character->model_path);
    Baker baker = {.character = character, .options = options};
    baker.layout =
        palette_layout_build(&baker.scratch, model, character->skeleton, character->scale);
    bool done = bake(&baker, model, texture, err);
    buffer_free(&baker.pixels);
    buffer_free(&baker.clips);
    arena_free(&baker.scratch);
    return done;
}

void palette_texture_free(PaletteTexture *texture)
{
    buffer_free(&texture->image);
    buffer_free(&texture->manifest);
}
