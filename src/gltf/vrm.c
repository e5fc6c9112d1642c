/* Finds a file's VRM extensions, and reads their humanoid map. */
#include <string.h>

#include "gltf/vrm_reader.h"

enum { FREE_LINKS = 1 << 16 };

int vrm_find_bone(const Vrm *vrm, const char *name)
{
    for (int i = 0; vrm && i < vrm->bone_count; i++) {
        if (strcmp(vrm->bones[i].name, name) == 0)
            return vrm->bones[i].node;
    }
    return -1;
}

bool vrm_value_index(const cJSON *value, const ObjectList *list, int *index, Error *err)
{
    *index = -1;
    return !value || (cJSON_IsNumber(value) && value->valuedouble == -1) ||
           value_index(value, list, index, err);
}

bool vrm_field_index(const cJSON *object, const char *key, const ObjectList *list, int *index,
                     Error *err)
{
    return vrm_value_index(json_member(object, key), list, index, err) || FAIL_IN(err, "%s: ", key);
}

bool vrm_field_old_vector(const cJSON *object, const char *key, Vec3 *vector, Error *err)
{
    const cJSON *member;
    if (!field_object(object, key, OPTIONAL, &member, err))
        return false;
    if (!member)
        return true;
    *vector = VEC3(0, 0, 0);
    if (!field_float(member, "x", &vector->x, err) || !field_float(member, "y", &vector->y, err) ||
        !field_float(member, "z", &vector->z, err))
        return FAIL_IN(err, "%s.", key);
    vector->z = 0 - vector->z;
    return true;
}

bool vrm_add_links(VrmReader *reader, size_t count, Error *err)
{
    reader->links += count;
    return reader->links <= FREE_LINKS + reader->gltf->bytes_read ||
           FAIL(err, "refers to far more than %zu bytes of file account for",
                reader->gltf->bytes_read);
}

/* 1.0 moved the names of the thumb's bones one joint outward. */
static const char *modern_bone_name(const char *name)
{
    static const char *const renamed[][2] = {{"leftThumbProximal", "leftThumbMetacarpal"},
                                             {"leftThumbIntermediate", "leftThumbProximal"},
                                             {"rightThumbProximal", "rightThumbMetacarpal"},
                                             {"rightThumbIntermediate", "rightThumbProximal"}};
    for (int i = 0; i < COUNT_OF(renamed); i++) {
        if (strcmp(name, renamed[i][0]) == 0)
            return renamed[i][1];
    }
    return name;
}

static bool read_bone(const VrmReader *reader, const cJSON *object, bool old_thumbs, VrmBone *bone,
                      Error *err)
{
    const char *name = object->string;
    if ((!name && !field_text(object, "bone", REQUIRED, &name, err)) ||
        !vrm_field_index(object, "node", &reader->gltf->json.nodes, &bone->node, err))
        return false;
    bone->name = arena_text(reader->arena, old_thumbs ? modern_bone_name(name) : name);
    return true;
}

/* 0.x has a list, and 1.0 an object. Drafts of 1.0 still had the old thumbs. */
static bool read_bones(const VrmReader *reader, const cJSON *humanoid, Error *err)
{
    Vrm *vrm = reader->vrm;
    const cJSON *all, *item;
    bool listed = vrm->kind == VRM_AVATAR_0;
    if (!(listed ? field_array : field_object)(humanoid, "humanBones", OPTIONAL, &all, err))
        return false;
    bool old_thumbs = listed || json_member(all, "leftThumbIntermediate") ||
                      json_member(all, "rightThumbIntermediate");
    VrmBone *bones = ARENA_NEW(reader->arena, VrmBone, cJSON_GetArraySize(all));
    vrm->bones = bones;
    int index = 0;
    cJSON_ArrayForEach (item, all) {
        if (!read_bone(reader, item, old_thumbs, &bones[vrm->bone_count], err))
            return listed ? FAIL_IN(err, "humanBones[%d].", index)
                          : FAIL_IN(err, "humanBones.%.100s.", item->string);
        vrm->bone_count += bones[vrm->bone_count].node >= 0;
        index++;
    }
    return true;
}

static bool read_extension(VrmReader *reader, const cJSON *extension, Error *err)
{
    const cJSON *humanoid, *springs;
    if (!field_object(extension, "humanoid", OPTIONAL, &humanoid, err))
        return false;
    if (!read_bones(reader, humanoid, err))
        return FAIL_IN(err, "humanoid.");
    if (!vrm_read_expressions(reader, extension, err) || !vrm_read_look_at(reader, extension, err))
        return false;
    if (reader->vrm->kind != VRM_AVATAR_0)
        return true;
    return field_object(extension, "secondaryAnimation", OPTIONAL, &springs, err) &&
           (vrm_read_old_springs(reader, springs, err) || FAIL_IN(err, "secondaryAnimation."));
}

/* VRMC_springBone also stands alone, in a glTF that is no avatar. */
static bool read_extensions(Gltf *gltf, const cJSON *extensions, Error *err)
{
    static const char *const names[] = {"VRM", "VRMC_vrm", "VRMC_vrm_animation"};
    static const VrmKind preferred[] = {VRM_AVATAR_1, VRM_AVATAR_0, VRM_ANIMATION};
    const cJSON *extension = NULL, *springs;
    VrmKind kind = VRM_AVATAR_1;
    for (int i = 0; i < COUNT_OF(preferred) && !extension; i++) {
        if (!field_object(extensions, names[preferred[i]], OPTIONAL, &extension, err))
            return false;
        kind = extension ? preferred[i] : kind;
    }
    if (!field_object(extensions, "VRMC_springBone", OPTIONAL, &springs, err))
        return false;
    if (!extension && !springs)
        return true;
    Arena *arena = &gltf->model->arena;
    VrmReader reader = {gltf, arena, ARENA_NEW(arena, Vrm, 1), 0};
    reader.vrm->kind = kind;
    gltf->model->vrm = reader.vrm;
    if (!read_extension(&reader, extension, err))
        return FAIL_IN(err, "%s.", names[kind]);
    return kind == VRM_AVATAR_0 || vrm_read_springs(&reader, springs, err) ||
           FAIL_IN(err, "VRMC_springBone.");
}

bool gltf_read_vrm(Gltf *gltf, Error *err)
{
    const cJSON *extensions;
    return field_object(gltf->root, "extensions", OPTIONAL, &extensions, err) &&
           (read_extensions(gltf, extensions, err) || FAIL_IN(err, "extensions."));
}
