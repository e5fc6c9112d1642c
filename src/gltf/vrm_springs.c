/* A VRM's spring bones and their colliders. */
#include "gltf/vrm_reader.h"

typedef struct {
    VrmReader *reader;
    Arena *scratch;
    const ObjectList *nodes;
    ObjectList collider_objects, groups;
    /* The colliders of group `i` are members[first_member[i]] to before first_member[i + 1]. */
    int *first_member;
    LIST(int) members;
    LIST(VrmCollider) colliders;
    LIST(VrmSpring) springs;
} Springs;

typedef bool ItemReader(Springs *springs, const cJSON *object, Error *err);

static bool read_list(Springs *springs, const cJSON *object, const char *key, ItemReader *read,
                      ObjectList *list, Error *err)
{
    if (!field_list(springs->scratch, object, key, OPTIONAL, list, err))
        return false;
    for (int i = 0; i < list->count; i++) {
        if (!read(springs, list->items[i], err))
            return FAIL_IN(err, "%s[%d].", key, i);
    }
    return true;
}

/* Leaves out any -1. */
static bool read_indexes(Springs *springs, const cJSON *object, const char *key,
                         const ObjectList *list, int **indexes, int *count, Error *err)
{
    const cJSON *array, *item;
    if (!field_array(object, key, OPTIONAL, &array, err))
        return false;
    *indexes = ARENA_TAKE(springs->scratch, int, cJSON_GetArraySize(array));
    *count = 0;
    int place = 0;
    cJSON_ArrayForEach (item, array) {
        if (!vrm_value_index(item, list, *indexes + *count, err))
            return FAIL_IN(err, "%s[%d]: ", key, place);
        *count += (*indexes)[*count] >= 0;
        place++;
    }
    return true;
}

static bool read_groups(Springs *springs, const cJSON *object, ItemReader *read, Error *err)
{
    ObjectList *groups = &springs->groups;
    if (!field_list(springs->scratch, object, "colliderGroups", OPTIONAL, groups, err))
        return false;
    springs->first_member = ARENA_NEW(springs->scratch, int, groups->count + 1);
    for (int i = 0; i < groups->count; i++) {
        if (!read(springs, groups->items[i], err))
            return FAIL_IN(err, "colliderGroups[%d].", i);
        springs->first_member[i + 1] = springs->members.count;
    }
    return true;
}

static bool gather_colliders(Springs *springs, const cJSON *object, VrmSpring *spring, Error *err)
{
    const int *first = springs->first_member;
    int *groups, group_count;
    if (!read_indexes(springs, object, "colliderGroups", &springs->groups, &groups, &group_count,
                      err))
        return false;
    size_t total = 0;
    for (int i = 0; i < group_count; i++)
        total += (size_t)(first[groups[i] + 1] - first[groups[i]]);
    if (!vrm_add_links(springs->reader, total, err))
        return FAIL_IN(err, "colliderGroups: ");
    int *colliders = ARENA_TAKE(springs->reader->arena, int, total);
    for (int i = 0; i < group_count; i++) {
        for (int member = first[groups[i]]; member < first[groups[i] + 1]; member++)
            colliders[spring->collider_count++] = springs->members.items[member];
    }
    spring->colliders = colliders;
    return true;
}

static bool start_spring(Springs *springs, const cJSON *object, const char *name_key,
                         VrmSpring *spring, Error *err)
{
    const char *name = "";
    if (!field_text(object, name_key, OPTIONAL, &name, err))
        return false;
    *spring = (VrmSpring){.name = *name ? arena_text(springs->reader->arena, name) : NULL};
    return vrm_field_index(object, "center", springs->nodes, &spring->center, err) &&
           gather_colliders(springs, object, spring, err);
}

static bool read_settings(const cJSON *object, const char *stiffness_key, VrmJoint *joint,
                          Error *err)
{
    *joint = (VrmJoint){.stiffness = 1, .drag = 0.5f, .gravity_direction = VEC3(0, -1, 0)};
    return field_float(object, stiffness_key, &joint->stiffness, err) &&
           field_float(object, "dragForce", &joint->drag, err) &&
           field_float(object, "gravityPower", &joint->gravity, err) &&
           field_float(object, "hitRadius", &joint->radius, err);
}

static bool read_old_group(Springs *springs, const cJSON *object, Error *err)
{
    ObjectList list;
    int node;
    if (!vrm_field_index(object, "node", springs->nodes, &node, err) ||
        !field_list(springs->scratch, object, "colliders", OPTIONAL, &list, err))
        return false;
    for (int i = 0; node >= 0 && i < list.count; i++) {
        VrmCollider collider = {.node = node, .shape = VRM_SPHERE};
        if (!vrm_field_old_vector(list.items[i], "offset", &collider.offset, err) ||
            !field_float(list.items[i], "radius", &collider.radius, err))
            return FAIL_IN(err, "colliders[%d].", i);
        LIST_PUSH(springs->members, springs->colliders.count);
        LIST_PUSH(springs->colliders, collider);
    }
    return true;
}

static bool read_old_spring(Springs *springs, const cJSON *object, Error *err)
{
    VrmSpring spring;
    VrmJoint joint;
    int *roots, count;
    /* The misspelling is the specification's. */
    if (!start_spring(springs, object, "comment", &spring, err) ||
        !read_settings(object, "stiffiness", &joint, err) ||
        !vrm_field_old_vector(object, "gravityDir", &joint.gravity_direction, err) ||
        !read_indexes(springs, object, "bones", springs->nodes, &roots, &count, err))
        return false;
    if (!vrm_add_links(springs->reader, (size_t)count * (size_t)spring.collider_count, err))
        return FAIL_IN(err, "bones: ");
    for (int i = 0; i < count; i++) {
        joint.node = roots[i];
        spring.joints = arena_copy(springs->reader->arena, &joint, sizeof joint);
        spring.joint_count = 1;
        LIST_PUSH(springs->springs, spring);
    }
    return true;
}

static bool read_shape(const cJSON *object, VrmCollider *collider, Error *err)
{
    static const char *const shapes[] = {"sphere", "capsule", "plane"};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        const cJSON *shape = json_member(object, shapes[i]);
        if (!cJSON_IsObject(shape))
            continue;
        collider->shape = (VrmShape)i;
        collider->tail.z = i == VRM_PLANE;
        return (field_floats(shape, "offset", 3, collider->offset.raw, err) &&
                field_floats(shape, i == VRM_PLANE ? "normal" : "tail", 3, collider->tail.raw,
                             err) &&
                field_float(shape, "radius", &collider->radius, err) &&
                field_flag(shape, "inside", &collider->inside, err)) ||
               FAIL_IN(err, "shape.%s.", shapes[i]);
    }
    return FAIL(err, "shape: must hold a sphere, a capsule or a plane");
}

/* With the extension, the collider's own shape is only a stand-in for readers that lack it. */
static bool read_collider(Springs *springs, const cJSON *object, Error *err)
{
    static const char extension[] = "VRMC_springBone_extended_collider";
    const cJSON *extended =
        json_member(json_member(json_member(object, "extensions"), extension), "shape");
    VrmCollider collider = {0};
    if (!field_index(object, "node", REQUIRED, springs->nodes, &collider.node, err))
        return false;
    if (!read_shape(extended ? extended : json_member(object, "shape"), &collider, err))
        return extended ? FAIL_IN(err, "extensions.%s.", extension) : false;
    LIST_PUSH(springs->colliders, collider);
    return true;
}

static bool read_group(Springs *springs, const cJSON *object, Error *err)
{
    int *members, count;
    if (!read_indexes(springs, object, "colliders", &springs->collider_objects, &members, &count,
                      err))
        return false;
    for (int i = 0; i < count; i++)
        LIST_PUSH(springs->members, members[i]);
    return true;
}

static bool read_joint(Springs *springs, const cJSON *object, int above, VrmJoint *joint,
                       Error *err)
{
    if (!read_settings(object, "stiffness", joint, err) ||
        !field_floats(object, "gravityDir", 3, joint->gravity_direction.raw, err) ||
        !field_index(object, "node", REQUIRED, springs->nodes, &joint->node, err))
        return false;
    const ModelNode *nodes = springs->reader->gltf->nodes;
    int ancestor = above < 0 ? -1 : nodes[joint->node].parent;
    for (; ancestor >= 0 && ancestor != above; ancestor = nodes[ancestor].parent) {
        if (!vrm_add_links(springs->reader, 1, err))
            return FAIL_IN(err, "node: ");
    }
    return ancestor == above ||
           FAIL(err, "node: nodes[%d] is not below the joint before, nodes[%d]", joint->node,
                above);
}

static bool read_spring(Springs *springs, const cJSON *object, Error *err)
{
    VrmSpring spring;
    ObjectList list;
    if (!start_spring(springs, object, "name", &spring, err) ||
        !field_list(springs->scratch, object, "joints", OPTIONAL, &list, err))
        return false;
    VrmJoint *joints = ARENA_TAKE(springs->reader->arena, VrmJoint, list.count);
    for (int i = 0; i < list.count; i++) {
        if (!read_joint(springs, list.items[i], i ? joints[i - 1].node : -1, &joints[i], err))
            return FAIL_IN(err, "joints[%d].", i);
    }
    spring.joints = joints;
    spring.joint_count = list.count;
    if (list.count)
        LIST_PUSH(springs->springs, spring);
    return true;
}

static bool read_all(VrmReader *reader, const cJSON *object, bool old, Error *err)
{
    Springs all = {reader, &reader->gltf->scratch, .nodes = &reader->gltf->json.nodes};
    ObjectList list;
    bool done =
        (old || read_list(&all, object, "colliders", read_collider, &all.collider_objects, err)) &&
        read_groups(&all, object, old ? read_old_group : read_group, err) &&
        read_list(&all, object, old ? "boneGroups" : "springs", old ? read_old_spring : read_spring,
                  &list, err);
    Vrm *vrm = reader->vrm;
    vrm->collider_count = all.colliders.count;
    vrm->colliders = arena_copy(reader->arena, all.colliders.items,
                                sizeof(VrmCollider) * (size_t)vrm->collider_count);
    vrm->spring_count = all.springs.count;
    vrm->springs =
        arena_copy(reader->arena, all.springs.items, sizeof(VrmSpring) * (size_t)vrm->spring_count);
    free(all.members.items);
    free(all.colliders.items);
    free(all.springs.items);
    return done;
}

bool vrm_read_old_springs(VrmReader *reader, const cJSON *object, Error *err)
{
    return read_all(reader, object, true, err);
}

bool vrm_read_springs(VrmReader *reader, const cJSON *object, Error *err)
{
    return read_all(reader, object, false, err);
}
