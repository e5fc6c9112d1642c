/* Reads a model, and then uses all that was read, since a reader's fault often shows only then. */
#pragma once
#include "asset/model_file.h"
#include "derive/model_avatar.h"
#include "fuzz.h"
#include "model/model.h"

static void use_model(const Model *model)
{
    Arena arena = {0};
    Error err;
    const Skeleton *skeleton = model_build_skeleton(&arena, model, (SkeletonExtras){0}, &err);
    for (int i = 0; skeleton && i < MIN(model->animation_count, 4); i++)
        model_bake_clip(&arena, model, i, skeleton, NULL, 0, &err);
    if (skeleton)
        constraints_apply(model_joint_constraints(&arena, model, skeleton),
                          &(PoseContext){skeleton, 1,
                                         arena_copy(&arena, skeleton->rest, pose_size(skeleton)),
                                         .scratch = &arena});
    model_avatar(&arena, model, (AvatarEntries){0}, &err);
    arena_free(&arena);
}

static void fuzz_model(const char *name, Bytes input)
{
    Bytes contents = terminated(input);
    for (int with_meshes = 0; with_meshes < 2; with_meshes++) {
        Model *model = memory_new(sizeof *model);
        model->wants_meshes = with_meshes;
        bool is_read = model_read(model, no_files(), name, contents, &(Error){0});
        if (is_read && !with_meshes)
            use_model(model);
        model_free(model);
        if (!is_read)
            break;
    }
    free((void *)contents.data);
}
