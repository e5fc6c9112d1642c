/* `animd inspect`: lists a model file's joints, clips, morphs and avatar. */
#include "asset/model_file.h"
#include "base/json_write.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/inspect_avatar.h"
#include "cli/inspect_expressions.h"
#include "cli/model_option.h"
#include "model/model_tree.h"
#include "os/disk.h"

/* Deeper joints are not indented further. */
enum { MAX_INDENT = 32 };

static void write_joints(Buffer *out, const Model *model, const Skeleton *skeleton)
{
    json_open_array(out, "joints");
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        const ModelNode *node = &model->nodes[skeleton->nodes[joint]];
        int parent = skeleton->parents[joint];
        json_open_object(out, NULL);
        json_text(out, "name", skeleton->joints.items[joint]);
        json_integer(out, "node", skeleton->nodes[joint]);
        json_text(out, "parent", parent < 0 ? NULL : skeleton->joints.items[parent]);
        json_bool(out, "skin", node->is_skin_joint);
        json_bool(out, "animated", node->is_animated);
        json_floats(out, "position", node->rest.position.raw, 3);
        json_floats(out, "rotation", node->rest.rotation.raw, 4);
        json_floats(out, "scale", node->rest.scale.raw, 3);
        json_close_object(out);
    }
    json_close_array(out);
}

static void write_clips(Buffer *out, const Model *model)
{
    json_open_array(out, "clips");
    for (int i = 0; i < model->animation_count; i++) {
        json_open_object(out, NULL);
        json_text(out, "name", model->animations[i].name);
        json_integer(out, "index", i);
        json_float(out, "duration", model->animations[i].duration);
        json_integer(out, "channels", model->animations[i].channel_count);
        json_texts_if_any(out, "left_out", model->animations[i].left_out,
                          model->animations[i].left_out_count);
        json_close_object(out);
    }
    json_close_array(out);
}

static void write_morphs(Buffer *out, const Model *model)
{
    json_open_array(out, "morphs");
    for (int index = 0; index < model->node_names.count; index++) {
        const ModelNode *node = &model->nodes[index];
        for (int i = node->first_morph; i < node->first_morph + node->morph_count; i++) {
            json_open_object(out, NULL);
            json_text(out, "name", model->morph_names.items[i]);
            json_integer(out, "node", index);
            json_float(out, "weight", model->morph_weights[i]);
            json_close_object(out);
        }
    }
    json_close_array(out);
}

static void write_json(Buffer *out, const Model *model, const Skeleton *skeleton)
{
    json_open_object(out, NULL);
    json_text(out, "root_joint",
              model->root_joint < 0 ? NULL : model->node_names.items[model->root_joint]);
    json_float(out, "span", model_span(model));
    write_joints(out, model, skeleton);
    write_clips(out, model);
    write_morphs(out, model);
    inspect_expressions_json(out, model);
    inspect_avatar_json(out, model);
    json_close_object(out);
}

static void list_joints(Buffer *out, const Model *model, const Skeleton *skeleton)
{
    buffer_add_format(out, "Joints: %d", skeleton->joint_count);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        int depth = 0;
        for (int above = joint; above >= 0 && depth < MAX_INDENT; depth++)
            above = skeleton->parents[above];
        buffer_add_format(out, "\n%*s", 2 * depth, "");
        text_add_printable(out, skeleton->joints.items[joint]);
        if (skeleton->nodes[joint] == model->root_joint)
            buffer_add_text(out, "  (root joint)");
    }
}

static void describe_span(Buffer *out, float span)
{
    if (span > 0)
        buffer_add_format(out, "\n\nSpan: %.4g m at rest", span);
    if (span > MAX_LIKELY_SPAN)
        buffer_add_text(out, "; if it is in centimetres, give the character scale = 0.01");
}

static void list_clips(Buffer *out, const Model *model)
{
    buffer_add_format(out, "\n\nClips: %d", model->animation_count);
    for (int i = 0; i < model->animation_count; i++) {
        const ModelAnimation *animation = &model->animations[i];
        buffer_add_format(out, "\n%5d %8.3f s  ", i, animation->duration);
        if (animation->name)
            text_add_printable(out, animation->name);
        else
            buffer_add_format(out, "(no name; clip(%d) in a script)", i + 1);
        for (int j = 0; j < animation->left_out_count; j++) {
            buffer_add_text(out, "\n                    left out: ");
            text_add_printable(out, animation->left_out[j]);
        }
    }
}

static void list_meshes(Buffer *out, const Model *model)
{
    for (int node = 0, listed = 0; node < model->node_names.count; node++) {
        if (!model->nodes[node].has_mesh)
            continue;
        buffer_add_text(out, listed++ ? "\n  " : "\n\nNodes with meshes:\n  ");
        text_add_printable(out, model->node_names.items[node]);
    }
}

static void write_text(Buffer *out, const Model *model, const Skeleton *skeleton)
{
    list_joints(out, model, skeleton);
    describe_span(out, model_span(model));
    list_clips(out, model);
    buffer_add_format(out, "\n\nMorphs: %d", model->morph_names.count);
    for (int i = 0; i < model->morph_names.count; i++) {
        buffer_add_text(out, "\n  ");
        text_add_printable(out, model->morph_names.items[i]);
    }
    inspect_expressions_text(out, model);
    list_meshes(out, model);
    inspect_avatar_text(out, model);
}

static int run_inspect(const Command *command, int argc, char **argv)
{
    const char *path = NULL;
    bool json = false;
    const Option options[] = {
        model_option(&path),
        {"--json", .help = "Print JSON, with each joint's local rest transform", .flag = &json},
        {0},
    };
    int status;
    if (!options_parse(command, options, argc, argv, &status))
        return status;

    Error err;
    Arena arena = {0};
    Buffer out = {0};
    Model *model = model_load(WHOLE_DISK, path, &err);
    const Skeleton *skeleton =
        model ? model_build_skeleton(&arena, model, (SkeletonExtras){0}, &err) : NULL;
    if (skeleton)
        (json ? write_json : write_text)(&out, model, skeleton);
    status = skeleton ? command_print(&out) : command_failed(&err);
    model_free(model);
    arena_free(&arena);
    return status;
}

const Command inspect_command = {"inspect", "List a model file's joints, clips, morphs and avatar",
                                 run_inspect};
