/* Methods for renderers: skins, palettes, derived morph targets, and deformed vertices. */
#include <string.h>

#include "base/json_write.h"
#include "derive/skins.h"
#include "rpc/call_history_time.h"
#include "rpc/retained.h"
#include "step/watch.h"
#include "world/actor.h"
#include "world/poses.h"

/* At about 11 bytes each, as many as fit MAX_REPLY. */
enum { MAX_NUMBERS = MAX_REPLY / 11 };

static bool check_skins(Call *call, const Character *character)
{
    if (!character->surface.skin_problem)
        return true;
    call->code = RPC_WRONG_STATE;
    return FAIL(&call->err, "%.300s: %s", character->model_path, character->surface.skin_problem);
}

static void write_matrices(Buffer *out, const char *key, const SkinMatrix *matrices, int count)
{
    json_open_array(out, key);
    for (int i = 0; i < count; i++)
        json_floats(out, NULL, matrices[i].raw, COUNT_OF(matrices[i].raw));
    json_close_array(out);
}

static void write_vectors(Buffer *out, const char *key, const Vec3 *vectors, int count)
{
    json_floats(out, key, (const float *)vectors, 3 * count);
}

static void write_integers(Buffer *out, const char *key, const int *values, int count)
{
    json_open_array(out, key);
    for (int i = 0; i < count; i++)
        json_integer(out, NULL, values[i]);
    json_close_array(out);
}

/* -1 is null. */
static void write_index(Buffer *out, const char *key, int index)
{
    if (index < 0)
        json_null(out, key);
    else
        json_integer(out, key, index);
}

HANDLER(character_skins)
{
    const Character *character = call_character(call);
    if (!character || !check_skins(call, character))
        return false;
    Buffer *out = call->result;
    json_open_array(out, "skins");
    for (int i = 0; i < character->surface.skin_count; i++) {
        const Skin *skin = &character->surface.skins[i];
        json_open_object(out, NULL);
        json_text(out, "name", skin->name);
        json_open_array(out, "joints");
        for (int joint = 0; joint < skin->joint_count; joint++)
            json_text(out, NULL, character->skeleton->joints.items[skin->joints[joint]]);
        json_close_array(out);
        write_matrices(out, "inverse_binds", skin->inverse_binds, skin->joint_count);
        json_close_object(out);
    }
    json_close_array(out);
    return true;
}

/* An actor's pose, as skinning needs it. */
typedef struct {
    const Character *character;
    const Row *pose;
    const SkinMatrix *joints;
    HistoryTime when;
} SkinPose;

static bool find_pose(Call *call, const HistoryTime *when, SkinPose *posed, Placement *placement)
{
    if (when->is_present) {
        Actor *actor = call_actor(call, "actor");
        if (!actor)
            return false;
        actor_watch(actor, 0);
        *posed = (SkinPose){actor->character, actor_local_pose(actor, NULL, call->scratch),
                            .when = *when};
        *placement = actor->placement;
        return true;
    }
    ActorSample sample;
    if (!history_time_find_actor(when, call_text(call, "actor", ""), &sample, &call->err))
        return false;
    *posed =
        (SkinPose){actor_sample_character(&sample),
                   actor_sample_pose(&sample, PHYSICS_SETS, NULL, call->scratch), .when = *when};
    *placement = sample.placement;
    return true;
}

/* Also writes `tick` and `time` into the result. */
static bool pose_actor(Call *call, SkinPose *posed)
{
    static const char *const spaces[] = {"model", "world"};
    int in_world = call_choice(call, "space", spaces, COUNT_OF(spaces), true);
    HistoryTime when;
    Placement placement;
    if (in_world < 0 || !call_history_time(call, &when) ||
        !find_pose(call, &when, posed, &placement) || !check_skins(call, posed->character))
        return false;
    Transform root = TRANSFORM_IDENTITY;
    if (in_world)
        root = (Transform){placement.position, placement.rotation, root.scale};
    root.scale = glms_vec3_broadcast(posed->character->scale);
    posed->joints =
        skin_joint_matrices(call->scratch, posed->character->skeleton, posed->pose, root);
    return true;
}

static const SkinMatrix *palette_of(Arena *arena, const Skin *skin, const SkinPose *posed)
{
    SkinMatrix *matrices = ARENA_TAKE(arena, SkinMatrix, skin->joint_count);
    skin_palette(skin, posed->joints, matrices);
    return matrices;
}

HANDLER(actor_palette)
{
    SkinPose posed;
    if (!pose_actor(call, &posed))
        return false;
    json_open_array(call->result, "skins");
    for (int i = 0; i < posed.character->surface.skin_count; i++) {
        const Skin *skin = &posed.character->surface.skins[i];
        json_open_object(call->result, NULL);
        json_text(call->result, "name", skin->name);
        write_matrices(call->result, "matrices", palette_of(call->scratch, skin, &posed),
                       skin->joint_count);
        json_close_object(call->result);
    }
    json_close_array(call->result);
    return true;
}

static void write_target(Buffer *out, const MorphTarget *target, Arena *scratch)
{
    int count = target->delta_count, *vertices = ARENA_TAKE(scratch, int, count);
    Vec3 *positions = ARENA_TAKE(scratch, Vec3, count), *normals = ARENA_TAKE(scratch, Vec3, count);
    for (int i = 0; i < count; i++) {
        vertices[i] = target->deltas[i].vertex;
        positions[i] = target->deltas[i].position;
        normals[i] = target->deltas[i].normal;
    }
    write_integers(out, "vertices", vertices, count);
    write_vectors(out, "positions", positions, count);
    write_vectors(out, "normals", normals, count);
}

static bool write_sculpt(Call *call)
{
    const Character *character = call_retained(call)->data;
    const SkinSet *surface = &character->surface;
    const Names *morphs = &character->skeleton->morphs;
    const char *name = call_text(call, "morph", NULL);
    int first = morphs->count - surface->sculpt_count, index = names_find(morphs, name) - first;
    if (index < 0)
        return names_report(morphs->items + first, surface->sculpt_count, "sculpted morph", name,
                            &call->err);
    const DerivedMorph *found = &surface->sculpts[index];
    json_integer(call->result, "node", found->node);
    write_index(call->result, "copy", found->copy);
    write_target(call->result, &found->target, call->scratch);
    return true;
}

HANDLER(character_sculpt)
{
    const Character *character = call_character(call);
    if (character)
        call_go_on_unlocked(call, write_sculpt, NULL)->data = character;
    return character != NULL;
}

/* The file is read later than the rest of the character was, and may have been saved since. */
static bool still_fits(const Model *model, const Character *character)
{
    const Skeleton *skeleton = character->skeleton;
    const SkinSet *surface = &character->surface;
    bool fits = model->morph_names.count + surface->sculpt_count == skeleton->morphs.count &&
                model->skin_count == surface->skin_count;
    for (int joint = 0; fits && joint < skeleton->joint_count; joint++) {
        int node = skeleton->nodes[joint];
        fits = node < 0 || names_find(&model->node_names, skeleton->joints.items[joint]) == node;
    }
    for (int i = 0; fits && i < surface->sculpt_count; i++) {
        const Mesh *mesh = model_find_mesh(model, surface->sculpts[i].node);
        fits = mesh && mesh->vertex_count == surface->sculpts[i].vertex_count;
    }
    return fits;
}

static const Model *open_meshes(Call *call, const Character *character)
{
    const Model *model = call_open_meshes(call, character);
    if (model && still_fits(model, character))
        return model;
    if (model)
        error_format(&call->err, "%.300s has changed since it was loaded; call world.reload",
                     character->model_path);
    call->code = RPC_WRONG_STATE;
    return NULL;
}

static bool is_sculpted_copy(const SkinSet *surface, int node)
{
    for (int i = 0; i < surface->sculpt_count; i++) {
        if (surface->sculpts[i].copy == node)
            return true;
    }
    return false;
}

typedef struct {
    const Model *model;
    const Mesh **items;
    const char **names;
    int count;
} Meshes;

/* Those that the arg `meshes` names, in the model's order; or all that are shown. */
static bool choose_meshes(Call *call, const Character *character, Meshes *chosen)
{
    const Model *model = open_meshes(call, character);
    if (!model)
        return false;
    const char **names = ARENA_TAKE(call->scratch, const char *, model->mesh_count);
    for (int i = 0; i < model->mesh_count; i++)
        names[i] = model->node_names.items[model->meshes[i].node];
    const Names known = names_build(call->scratch, names, model->mesh_count);
    const cJSON *asked = call_arg(call, "meshes");
    bool *named = ARENA_NEW(call->scratch, bool, model->mesh_count);
    for (const cJSON *name = asked ? asked->child : NULL; name; name = name->next) {
        int index = names_require(&known, "mesh", name->valuestring, &call->err);
        if (index < 0)
            return false;
        named[index] = true;
    }
    *chosen = (Meshes){model, ARENA_TAKE(call->scratch, const Mesh *, known.count), names, 0};
    for (int i = 0; i < known.count; i++) {
        if (asked ? !named[i] : is_sculpted_copy(&character->surface, model->meshes[i].node))
            continue;
        chosen->names[chosen->count] = known.items[i];
        chosen->items[chosen->count++] = &model->meshes[i];
    }
    return true;
}

static bool check_room(Call *call, const Meshes *chosen, int per_vertex, int per_corner)
{
    int64_t numbers = 0;
    for (int i = 0; i < chosen->count; i++)
        numbers += (int64_t)per_vertex * chosen->items[i]->vertex_count +
                   (int64_t)per_corner * chosen->items[i]->corner_count;
    if (numbers <= MAX_NUMBERS)
        return true;
    call->code = RPC_WRONG_STATE;
    return FAIL(&call->err,
                "the reply would hold %lld numbers, and the limit is %d; name fewer `meshes`",
                (long long)numbers, MAX_NUMBERS);
}

static bool write_meshes(Call *call)
{
    const Character *character = call_retained(call)->data;
    Meshes chosen;
    if (!choose_meshes(call, character, &chosen) || !check_room(call, &chosen, 0, 1))
        return false;
    Buffer *out = call->result;
    json_open_object(out, "meshes");
    for (int i = 0; i < chosen.count; i++) {
        const Mesh *mesh = chosen.items[i];
        json_open_object(out, chosen.names[i]);
        json_integer(out, "node", mesh->node);
        write_index(out, "skin", mesh->skin);
        write_integers(out, "primitives", mesh->primitive_sizes, mesh->primitive_count);
        write_integers(out, "triangles", mesh->corners, mesh->corner_count);
        json_close_object(out);
    }
    json_close_object(out);
    return true;
}

HANDLER(character_meshes)
{
    const Character *character = call_character(call);
    if (!character)
        return false;
    call_go_on_unlocked(call, write_meshes, NULL)->data = character;
    call->continuation->uses_models = true;
    return true;
}

static Mesh with_sculpts(Arena *arena, const Mesh *mesh, const SkinSet *surface)
{
    MorphTarget *targets =
        ARENA_TAKE(arena, MorphTarget, mesh->target_count + surface->sculpt_count);
    Mesh whole = *mesh;
    whole.targets = targets;
    for (int i = 0; i < mesh->target_count; i++)
        targets[i] = mesh->targets[i];
    for (int i = 0; i < surface->sculpt_count; i++) {
        if (surface->sculpts[i].node == mesh->node)
            targets[whole.target_count++] = surface->sculpts[i].target;
    }
    return whole;
}

static void write_deformed(Call *call, const Model *model, const Mesh *source,
                           const SkinPose *posed, bool with_normals)
{
    Arena *scratch = call->scratch;
    ArenaMark mark = arena_mark(scratch);
    const Skeleton *skeleton = posed->character->skeleton;
    const Mesh mesh = with_sculpts(scratch, source, &posed->character->surface);
    const Skin skin = model_bind_mesh(scratch, model, &mesh, skeleton);
    Vec3 *positions = ARENA_TAKE(scratch, Vec3, mesh.vertex_count);
    Vec3 *normals = with_normals ? ARENA_TAKE(scratch, Vec3, mesh.vertex_count) : NULL;
    mesh_deform(&mesh, skeleton, posed->pose, palette_of(scratch, &skin, posed), positions,
                normals);
    write_vectors(call->result, "positions", positions, mesh.vertex_count);
    if (normals)
        write_vectors(call->result, "normals", normals, mesh.vertex_count);
    arena_rewind(scratch, mark);
}

static bool write_vertices(Call *call)
{
    bool with_normals = call_bool(call, "normals", false);
    const SkinPose *posed = call_retained(call)->data;
    Meshes chosen;
    if (!choose_meshes(call, posed->character, &chosen) ||
        !check_room(call, &chosen, with_normals ? 6 : 3, 0))
        return false;
    json_open_object(call->result, "meshes");
    for (int i = 0; i < chosen.count; i++) {
        json_open_object(call->result, chosen.names[i]);
        write_deformed(call, chosen.model, chosen.items[i], posed, with_normals);
        json_close_object(call->result);
    }
    json_close_object(call->result);
    return true;
}

HANDLER(actor_vertices)
{
    SkinPose posed;
    if (!pose_actor(call, &posed))
        return false;
    Retained *retained = call_go_on_unlocked(call, write_vertices, &posed.when);
    const Skeleton *skeleton = posed.character->skeleton;
    posed.pose = pose_copy(&retained->arena, skeleton, posed.pose);
    /* The root's matrix comes before the first joint's. */
    SkinMatrix *matrices = arena_copy(&retained->arena, posed.joints - 1,
                                      sizeof *matrices * (size_t)(skeleton->joint_count + 1));
    posed.joints = matrices + 1;
    retained->data = arena_copy(&retained->arena, &posed, sizeof posed);
    call->continuation->uses_models = true;
    return true;
}
