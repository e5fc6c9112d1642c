/* A VRM's expressions, and how its eyes follow a gaze. */
#include <string.h>
#include <strings.h>

#include "gltf/vrm_reader.h"

typedef struct {
    VrmReader *reader;
    LIST(VrmExpression) expressions;
    LIST(VrmBind) binds;         /* of the expression at hand */
    int *first_user, *next_user; /* of each mesh, and after each node: the nodes with morphs */
} Face;

/* Exporters leave binds to morphs that they have removed, so those are skipped. */
static void add_bind(Face *face, int node, size_t index, float weight)
{
    const ModelNode *owner = &face->reader->gltf->nodes[node];
    if (index < (size_t)owner->morph_count)
        LIST_PUSH(face->binds, (VrmBind){owner->first_morph + (int)index, weight});
}

/* 0.x names a mesh, which any number of nodes may show, and counts weights to 100. */
static bool read_bind(Face *face, const cJSON *object, Error *err)
{
    const Gltf *gltf = face->reader->gltf;
    bool old = face->reader->vrm->kind == VRM_AVATAR_0;
    float index = -1, weight = old ? 100 : 1;
    int owner;
    if (!vrm_field_index(object, old ? "mesh" : "node",
                         old ? &gltf->json.meshes : &gltf->json.nodes, &owner, err) ||
        !field_float(object, "index", &index, err) || !field_float(object, "weight", &weight, err))
        return false;
    if (owner < 0 || index < 0)
        return true;
    if (!old)
        add_bind(face, owner, (size_t)index, weight);
    for (int node = old ? face->first_user[owner] : -1; node >= 0; node = face->next_user[node]) {
        if (!vrm_add_links(face->reader, 1, err))
            return FAIL_IN(err, "mesh: ");
        add_bind(face, node, (size_t)index, weight / 100);
    }
    return true;
}

static bool add_expression(Face *face, const cJSON *object, const char *binds_key,
                           VrmExpression expression, Error *err)
{
    Arena *arena = face->reader->arena;
    ObjectList binds;
    if (!field_flag(object, "isBinary", &expression.is_binary, err) ||
        !field_list(&face->reader->gltf->scratch, object, binds_key, OPTIONAL, &binds, err))
        return false;
    face->binds.count = 0;
    for (int i = 0; i < binds.count; i++) {
        if (!read_bind(face, binds.items[i], err))
            return FAIL_IN(err, "%s[%d].", binds_key, i);
    }
    expression.name = arena_text(arena, expression.name);
    expression.file_name = arena_text(arena, expression.file_name);
    expression.bind_count = face->binds.count;
    expression.binds =
        arena_copy(arena, face->binds.items, sizeof(VrmBind) * (size_t)face->binds.count);
    LIST_PUSH(face->expressions, expression);
    return true;
}

/* NULL for a custom expression. */
static const char *modern_preset(const char *old)
{
    static const char *const presets[][2] = {{"neutral", "neutral"},
                                             {"joy", "happy"},
                                             {"angry", "angry"},
                                             {"sorrow", "sad"},
                                             {"fun", "relaxed"},
                                             {"a", "aa"},
                                             {"i", "ih"},
                                             {"u", "ou"},
                                             {"e", "ee"},
                                             {"o", "oh"},
                                             {"blink", "blink"},
                                             {"blink_l", "blinkLeft"},
                                             {"blink_r", "blinkRight"},
                                             {"lookup", "lookUp"},
                                             {"lookdown", "lookDown"},
                                             {"lookleft", "lookLeft"},
                                             {"lookright", "lookRight"}};
    for (int i = 0; i < COUNT_OF(presets); i++) {
        if (strcasecmp(old, presets[i][0]) == 0)
            return presets[i][1];
    }
    return NULL;
}

static bool read_old_expression(Face *face, const cJSON *object, Error *err)
{
    const char *name = "", *preset = "";
    if (!field_text(object, "name", OPTIONAL, &name, err) ||
        !field_text(object, "presetName", OPTIONAL, &preset, err))
        return false;
    const char *modern = modern_preset(preset);
    VrmExpression expression = {.name = modern ? modern : name,
                                .file_name = *name ? name : preset,
                                .is_preset = modern != NULL,
                                .node = -1};
    return !*expression.name || add_expression(face, object, "binds", expression, err);
}

static void list_mesh_users(Face *face)
{
    Gltf *gltf = face->reader->gltf;
    face->first_user = ARENA_TAKE(&gltf->scratch, int, gltf->json.meshes.count);
    face->next_user = ARENA_TAKE(&gltf->scratch, int, gltf->json.nodes.count);
    for (int mesh = 0; mesh < gltf->json.meshes.count; mesh++)
        face->first_user[mesh] = -1;
    for (int node = gltf->json.nodes.count - 1; node >= 0; node--) {
        if (!gltf->nodes[node].morph_count)
            continue;
        int mesh = json_member(gltf->json.nodes.items[node], "mesh")->valueint;
        face->next_user[node] = face->first_user[mesh];
        face->first_user[mesh] = node;
    }
}

static bool read_old_expressions(Face *face, const cJSON *master, Error *err)
{
    ObjectList list;
    if (!field_list(&face->reader->gltf->scratch, master, "blendShapeGroups", OPTIONAL, &list, err))
        return false;
    list_mesh_users(face);
    for (int i = 0; i < list.count; i++) {
        if (!read_old_expression(face, list.items[i], err))
            return FAIL_IN(err, "blendShapeGroups[%d].", i);
    }
    return true;
}

static bool read_override(const cJSON *object, const char *key, VrmOverride *override, Error *err)
{
    static const char *const words[] = {"none", "block", "blend"};
    int choice = VRM_OVERRIDE_NONE;
    if (!field_choice(object, key, OPTIONAL, words, COUNT_OF(words), &choice, err))
        return false;
    *override = (VrmOverride)choice;
    return true;
}

static bool read_expression(Face *face, const cJSON *object, bool is_preset, Error *err)
{
    VrmExpression expression = {object->string, object->string, .is_preset = is_preset};
    return read_override(object, "overrideBlink", &expression.blink, err) &&
           read_override(object, "overrideLookAt", &expression.look_at, err) &&
           read_override(object, "overrideMouth", &expression.mouth, err) &&
           vrm_field_index(object, "node", &face->reader->gltf->json.nodes, &expression.node,
                           err) &&
           add_expression(face, object, "morphTargetBinds", expression, err);
}

static bool read_expressions(Face *face, const cJSON *object, Error *err)
{
    static const char *const groups[] = {"preset", "custom"};
    for (int i = 0; i < COUNT_OF(groups); i++) {
        const cJSON *group, *item;
        if (!field_object(object, groups[i], OPTIONAL, &group, err))
            return false;
        cJSON_ArrayForEach (item, group) {
            if (!read_expression(face, item, i == 0, err))
                return FAIL_IN(err, "%s.%.100s.", groups[i], item->string);
        }
    }
    return true;
}

/* Of expressions that share a name, the first counts. */
static void keep_expressions(const Face *face)
{
    Arena *scratch = &face->reader->gltf->scratch;
    Vrm *vrm = face->reader->vrm;
    int count = face->expressions.count;
    const char **all = ARENA_TAKE(scratch, const char *, count);
    for (int i = 0; i < count; i++)
        all[i] = face->expressions.items[i].name;
    Names names = names_build(scratch, all, count);
    VrmExpression *kept = ARENA_TAKE(face->reader->arena, VrmExpression, count);
    for (int i = 0; i < count; i++) {
        if (names_find(&names, all[i]) == i)
            kept[vrm->expression_count++] = face->expressions.items[i];
    }
    vrm->expressions = kept;
}

bool vrm_read_expressions(VrmReader *reader, const cJSON *extension, Error *err)
{
    bool old = reader->vrm->kind == VRM_AVATAR_0;
    const char *key = old ? "blendShapeMaster" : "expressions";
    const cJSON *object;
    if (!field_object(extension, key, OPTIONAL, &object, err))
        return false;
    Face face = {.reader = reader};
    bool done = (old ? read_old_expressions : read_expressions)(&face, object, err);
    keep_expressions(&face);
    free(face.expressions.items);
    free(face.binds.items);
    return done || FAIL_IN(err, "%s.", key);
}

/* The members of a look-at, as each version spells them. */
typedef struct {
    const char *object, *kind, *kinds[2], *ranges[4], *input, *output;
} LookKeys;

static const LookKeys OLD_KEYS = {
    "firstPerson",
    "lookAtTypeName",
    {"Bone", "BlendShape"},
    {"lookAtHorizontalInner", "lookAtHorizontalOuter", "lookAtVerticalDown", "lookAtVerticalUp"},
    "xRange",
    "yRange"};
static const LookKeys KEYS = {"lookAt",
                              "type",
                              {"bone", "expression"},
                              {"rangeMapHorizontalInner", "rangeMapHorizontalOuter",
                               "rangeMapVerticalDown", "rangeMapVerticalUp"},
                              "inputMaxValue",
                              "outputScale"};

static bool read_ranges(const cJSON *object, const LookKeys *keys, VrmLookAt *look, Error *err)
{
    VrmRange *ranges[] = {&look->inner, &look->outer, &look->down, &look->up};
    for (int i = 0; i < COUNT_OF(ranges); i++) {
        const cJSON *range;
        *ranges[i] = (VrmRange){90, look->kind == VRM_LOOK_BONES ? 10 : 1};
        if (!field_object(object, keys->ranges[i], OPTIONAL, &range, err))
            return false;
        if (!field_float(range, keys->input, &ranges[i]->input, err) ||
            !field_float(range, keys->output, &ranges[i]->output, err))
            return FAIL_IN(err, "%s.", keys->ranges[i]);
    }
    return true;
}

static bool read_look_at(const VrmReader *reader, const cJSON *object, const LookKeys *keys,
                         Error *err)
{
    VrmLookAt *look = &reader->vrm->look_at;
    int kind = 0;
    if (!field_choice(object, keys->kind, OPTIONAL, keys->kinds, 2, &kind, err))
        return false;
    look->kind = kind ? VRM_LOOK_EXPRESSIONS : VRM_LOOK_BONES;
    return read_ranges(object, keys, look, err) &&
           vrm_field_index(object, "node", &reader->gltf->json.nodes, &look->node, err) &&
           vrm_field_old_vector(object, "firstPersonBoneOffset", &look->offset, err) &&
           field_floats(object, "offsetFromHeadBone", 3, look->offset.raw, err);
}

bool vrm_read_look_at(VrmReader *reader, const cJSON *extension, Error *err)
{
    const LookKeys *keys = reader->vrm->kind == VRM_AVATAR_0 ? &OLD_KEYS : &KEYS;
    const cJSON *object;
    reader->vrm->look_at.node = -1;
    return field_object(extension, keys->object, OPTIONAL, &object, err) &&
           (!object || read_look_at(reader, object, keys, err) ||
            FAIL_IN(err, "%s.", keys->object));
}
