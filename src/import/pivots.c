/* FBX builds a node's transform from up to fourteen pieces. Asked to fold them, assimp drops the
 * animation of a node with pivots, and applies a post-rotation inverted. So the file is
 * also read with the pieces as nodes, and for such nodes they are folded here. */
#include <string.h>

#include "derive/clip_edit.h"
#include "import/scene.h"

static const char MARK[] = "_$AssimpFbx$_";

void pivots_index(Scene *scene)
{
    if (!scene->unfolded)
        return;
    LIST(const char *) names = {0};
    LIST_PUSH(scene->pieces, scene->unfolded->mRootNode);
    for (int i = 0; i < scene->pieces.count; i++) {
        const SourceNode *node = scene->pieces.items[i];
        LIST_PUSH(names, node->mName.data);
        for (unsigned child = 0; child < node->mNumChildren; child++)
            LIST_PUSH(scene->pieces, node->mChildren[child]);
    }
    scene->piece_names = names_build(&scene->model.arena, names.items, names.count);
    free(names.items);
}

/* What `piece` is to the node called `name`, such as "RotationPivot"; or NULL. */
static const char *role_of(const SourceNode *piece, const char *name)
{
    size_t length = strlen(name);
    const char *own = piece->mName.data;
    bool belongs =
        strncmp(own, name, length) == 0 && strncmp(own + length, MARK, strlen(MARK)) == 0;
    return belongs ? own + length + strlen(MARK) : NULL;
}

Pivots pivots_of(const Scene *scene, const char *name)
{
    Pivots pivots = {.geometry = TRANSFORM_IDENTITY, .post_rotation = QUAT_IDENTITY};
    int index = names_find(&scene->piece_names, name);
    const SourceNode *node = index < 0 ? NULL : scene->pieces.items[index]->mParent;
    for (const char *role; node && (role = role_of(node, name)) && pivots.count < MAX_PIECES;
         node = node->mParent) {
        Transform rest = scene_transform_of(node);
        pivots.needed |= strcmp(role, "Translation") != 0 && strcmp(role, "PreRotation") != 0 &&
                         strcmp(role, "Rotation") != 0 && strcmp(role, "Scaling") != 0;
        if (strcmp(role, "PostRotation") == 0)
            pivots.post_rotation = rest.rotation = quat_inverse(rest.rotation);
        if (strncmp(role, "Geometric", strlen("Geometric")) == 0)
            pivots.geometry = transform_mul(rest, pivots.geometry);
        else
            pivots.pieces[pivots.count++] = (Piece){.name = node->mName.data, .rest = rest};
    }
    return pivots;
}

Transform pivots_fold(const Pivots *pivots, float time)
{
    Transform product = TRANSFORM_IDENTITY;
    for (const Piece *piece = pivots->pieces; piece < pivots->pieces + pivots->count; piece++) {
        Transform own = piece->rest;
        for (int i = 0; i < piece->channel_count; i++)
            channel_evaluate(&piece->channels[i], time,
                             transform_part(&own, piece->channels[i].kind));
        product = transform_mul(own, product);
    }
    return product;
}
