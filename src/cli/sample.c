/* `animd sample`: prints one pose of a clip as JSON. */
#include <limits.h>
#include <string.h>

#include "asset/model_file.h"
#include "base/json_write.h"
#include "cli/commands.h"
#include "cli/model_option.h"
#include "model/model.h"
#include "os/disk.h"
#include "pose/batch.h"
#include "pose/quantize.h"

typedef struct {
    const char *path, *clip_name;
    long clip_index;
    double time;
} Request;

static int find_named_clip(Arena *arena, const Model *model, const char *name, Error *err)
{
    const char **names = ARENA_NEW(arena, const char *, model->animation_count);
    int named = 0;
    for (int i = 0; i < model->animation_count; i++) {
        if (!model->animations[i].name)
            continue;
        if (strcmp(model->animations[i].name, name) == 0)
            return i;
        names[named++] = model->animations[i].name;
    }
    if (!named && model->animation_count)
        error_format(err, "no clip '%.200s'; its clips have no names, so use --clip-index", name);
    else
        names_report(names, named, "clip", name, err);
    return -1;
}

static int find_clip(Arena *arena, const Model *model, const Request *request, Error *err)
{
    if (request->clip_name)
        return find_named_clip(arena, model, request->clip_name, err);
    if (request->clip_index < model->animation_count)
        return (int)request->clip_index;
    error_format(err, "no clip at index %ld; it has %d, counted from 0", request->clip_index,
                 model->animation_count);
    return -1;
}

static void write_joints(Buffer *out, const Model *model, const Skeleton *skeleton,
                         const Transform *transforms)
{
    json_open_object(out, "joints");
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        json_open_object(out, skeleton->joints.items[joint]);
        if (model->as_glb.size)
            json_null(out, "node");
        else
            json_integer(out, "node", skeleton->nodes[joint]);
        json_floats(out, "position", transforms[joint].position.raw, 3);
        json_floats(out, "rotation", transforms[joint].rotation.raw, 4);
        json_floats(out, "scale", transforms[joint].scale.raw, 3);
        json_close_object(out);
    }
    json_close_object(out);
}

/* A mesh often has the name of its bone, which is no collision here. Only meshes with morphs that
 * share a name among themselves need their unique one. */
static const char *morph_owner_name(const Model *model, int node)
{
    const char *name = model->nodes[node].file_name;
    for (int other = 0; other < model->node_names.count; other++) {
        if (other != node && model->nodes[other].morph_count &&
            strcmp(model->nodes[other].file_name, name) == 0)
            return model->node_names.items[node];
    }
    return name;
}

static void write_morphs(Buffer *out, const Model *model, const Skeleton *skeleton, const Row *pose)
{
    json_open_object(out, "morphs");
    for (int index = 0; index < model->node_names.count; index++) {
        const ModelNode *node = &model->nodes[index];
        if (!node->morph_count)
            continue;
        json_open_array(out, morph_owner_name(model, index));
        for (int i = 0; i < node->morph_count; i++)
            json_float(out, NULL, pose_scalar(skeleton, pose, node->first_morph + i));
        json_close_array(out);
    }
    json_close_object(out);
}

static bool write_sample(Buffer *out, Arena *arena, const Model *model, const Request *request,
                         Error *err)
{
    Simd simd;
    if (!command_choose_simd(&simd, err))
        return false;
    int animation = find_clip(arena, model, request, err);
    if (animation < 0)
        return FAIL_IN(err, "%.300s: ", request->path);
    const Skeleton *skeleton = model_build_skeleton(arena, model, (SkeletonExtras){0}, err);
    const Clip *clip =
        skeleton ? model_bake_clip(arena, model, animation, skeleton, NULL, 0, err) : NULL;
    if (!clip)
        return false;
    clip = clip_quantize(arena, skeleton, clip, model->spare_error);

    const PoseKernels *kernels = SIMD_PICK(simd, pose_kernels);
    BlendTerm term = {
        .clip = clip, .time = (float)CLAMP(request->time, 0, clip->duration), .weight = 1};
    Row *pose = arena_take(arena, pose_size(skeleton));
    Transform *transforms = ARENA_TAKE(arena, Transform, skeleton->joint_count);
    kernels->blend(skeleton, NULL, &term, 1, pose);
    constraints_apply(model_joint_constraints(arena, model, skeleton),
                      &(PoseContext){skeleton, 1, pose, .scratch = arena});
    pose_to_model(kernels, skeleton, NULL, pose, 1, transforms, arena);

    json_open_object(out, NULL);
    write_joints(out, model, skeleton, transforms);
    write_morphs(out, model, skeleton, pose);
    json_texts_if_any(out, "left_out", model->animations[animation].left_out,
                      model->animations[animation].left_out_count);
    json_close_object(out);
    return true;
}

static int run_sample(const Command *command, int argc, char **argv)
{
    Request request = {.clip_index = -1};
    const Option options[] = {
        model_option(&request.path),
        {"--clip", "NAME", "The clip to sample", .text = &request.clip_name},
        {"--clip-index", "N", "Or its place in the file, from 0", .integer = &request.clip_index,
         .most = INT_MAX},
        {"--time", "T", "Seconds on the file's time line, clamped to the clip", .required = true,
         .number = &request.time},
        {0},
    };
    int status;
    if (!options_parse(command, options, argc, argv, &status))
        return status;
    if ((request.clip_name != NULL) == (request.clip_index >= 0))
        return command_misused(command, "give either --clip or --clip-index");

    Error err;
    Arena arena = {0};
    Buffer out = {0};
    Model *model = model_load(WHOLE_DISK, request.path, &err);
    bool done = model && write_sample(&out, &arena, model, &request, &err);
    model_free(model);
    arena_free(&arena);
    return done ? command_print(&out) : command_failed(&err);
}

const Command sample_command = {
    "sample", "Print one pose of a clip as JSON, in the file's scene space", run_sample};
