/* A character's definition to the bytes of a compiled character. */
#include "compiled/character_bytes.h"
#include "wire/fields.h"

static void write_number(Buffer *out, int number)
{
    write_varint(out, (uint32_t)number);
}

static void write_names(Buffer *out, const Names *names)
{
    write_number(out, names->count);
    for (int i = 0; i < names->count; i++)
        write_text(out, names->items[i]);
}

static void write_skeleton(Buffer *out, const Skeleton *skeleton)
{
    write_names(out, &skeleton->joints);
    write_names(out, &skeleton->morphs);
    write_names(out, &skeleton->curves);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        Transform rest = pose_joint(skeleton->rest, joint);
        write_number(out, skeleton->parents[joint] + 1);
        write_number(out, skeleton->nodes[joint] + 1);
        buffer_add(out, &rest.position, sizeof rest.position);
        buffer_add(out, &rest.rotation, sizeof rest.rotation);
        buffer_add(out, &rest.scale, sizeof rest.scale);
    }
    buffer_add(out, skeleton->rest + skeleton->group_count * GROUP_ROWS,
               sizeof(float) * (size_t)skeleton->morphs.count);
}

static void write_layer(Buffer *out, const Skeleton *skeleton, const PoseLayer *layer)
{
    write_number(out, layer->additive | layer->model_space << 1 | (layer->mask != NULL) << 2);
    if (!layer->mask)
        return;
    buffer_add(out, layer->mask, sizeof(float) * (size_t)skeleton->joint_count);
    buffer_add(out, layer->mask + skeleton->group_count,
               sizeof(float) * (size_t)(skeleton->morphs.count + skeleton->curves.count));
}

/* Only the lanes that differ from those of `usual`. */
static void write_rows(Buffer *out, const Row *rows, const Row *usual, int count)
{
    uint8_t lanes = 0;
    for (int i = 0; i < count * LANES; i++)
        lanes |= (rows[i / LANES].lane[i % LANES] != usual[i / LANES].lane[i % LANES]) << i % LANES;
    buffer_add_byte(out, lanes);
    for (int i = 0; i < count * LANES; i++) {
        if (lanes >> i % LANES & 1)
            buffer_add(out, &rows[i / LANES].lane[i % LANES], sizeof(float));
    }
}

static void write_clip(Buffer *out, const Skeleton *skeleton, const Clip *clip)
{
    static const Row zeroes[3];
    write_number(out, (clip->neutral == skeleton->identity) | (int)clip->halved << 1 |
                          clip->is_cyclic << 2);
    write_number(out, clip->frame_count);
    buffer_add(out, clip->times, sizeof(float) * (size_t)clip->frame_count);
    for (int kind = 0; kind < TRACK_KINDS; kind++)
        write_number(out, clip->pitches[kind] / CLIP_KEY_SIZE);
    for (int i = 0; i < clip_track_count(skeleton); i++) {
        RowSpan span = clip_track_rows(skeleton, i);
        const Track *track = &clip->tracks[i];
        bool differs = track->bases != clip->neutral + span.row;
        write_number(out, differs ? (int)track->offset / CLIP_KEY_SIZE + LANES : 0);
        if (!differs)
            continue;
        write_rows(out, track->bases, clip->neutral + span.row, span.width);
        write_rows(out, track->units, zeroes, span.kind == TRACK_ROTATION ? 1 : span.width);
    }
}

static void write_rigging_inputs(Buffer *out, const CompiledCharacter *compiled)
{
    write_number(out, compiled->node_count);
    for (int node = 0; node < compiled->node_count; node++)
        write_number(out, compiled->joint_of_node[node]);
    write_number(out, compiled->constraints.count);
    for (int i = 0; i < compiled->constraints.count; i++) {
        const NodeConstraint *constraint = &compiled->constraints.items[i];
        write_number(out, (int)constraint->kind);
        write_number(out, constraint->target);
        write_number(out, constraint->source);
        buffer_add(out, &constraint->axis, sizeof constraint->axis);
        buffer_add(out, &constraint->weight, sizeof constraint->weight);
    }
}

static void write_physics_inputs(Buffer *out, const Character *character)
{
    write_number(out, character->graph.cell_count);
    buffer_add(out, character->compiled->cells,
               sizeof(double) * (size_t)character->graph.cell_count);
    const Physics *sent = &character->physics[PHYSICS_AUTHORITATIVE];
    write_number(out, sent->result_count);
    for (int i = 0; i < sent->result_count; i++)
        write_number(out, sent->results[i].joint << 1 | sent->results[i].is_rotation);
}

static bool meets_level(const Character *character, int level)
{
    const Physics *physics = &character->physics[PHYSICS_COSMETIC];
    bool meets = false;
    for (int i = 0; i < physics->collider_names.count; i++)
        meets |= physics->colliders[i].shape == SHAPE_LEVEL && physics->colliders[i].level == level;
    return meets;
}

/* Up to the last that it meets, so that the others do not change its hash. */
static int count_levels(const Character *character)
{
    int count = character->compiled->levels->names.count;
    while (count && !meets_level(character, count - 1))
        count--;
    return count;
}

/* All but the tables, the clips' keys and the levels, which are large and are sent as they lie in
 * memory. */
static void write_head(Buffer *out, const Character *character)
{
    const Skeleton *skeleton = character->skeleton;
    buffer_add_text(out, COMPILED_MAGIC);
    write_number(out, COMPILED_VERSION);
    write_text(out, character->name);
    buffer_add(out, &character->scale, sizeof(float));
    buffer_add(out, &character->graph.tick_rate, sizeof(double));
    buffer_add(out, &character->compiled->physics_rate, sizeof(double));
    write_number(out, character->graph.max_ops);
    write_skeleton(out, skeleton);
    write_number(out, character->graph.layer_names.count);
    for (int i = 0; i < character->graph.layer_names.count; i++)
        write_layer(out, skeleton, &character->library.layers[i]);
    write_number(out, character->clip_count);
    for (int i = 0; i < character->clip_count; i++)
        write_clip(out, skeleton, character->library.clips[i]);
    write_rigging_inputs(out, character->compiled);
    write_physics_inputs(out, character);
    write_varint(out, (uint32_t)character->compiled->tables.size);
}

typedef struct {
    Buffer *out;
    size_t first, end; /* of the bytes that are wanted */
    size_t at;
} Window;

static void pass(Window *window, Bytes piece)
{
    size_t first = MAX(window->first, window->at), end = MIN(window->end, window->at + piece.size);
    if (first < end)
        buffer_add(window->out, piece.data + (first - window->at), end - first);
    window->at += piece.size;
}

static void pass_levels(Window *window, const Character *character)
{
    _Static_assert(sizeof(TreeTriangle) == 40 && sizeof(Placement) == 28, "as in the format");
    Buffer head = {0};
    int count = count_levels(character);
    write_number(&head, count);
    for (int i = 0; i < count; i++) {
        const Level *level = &character->compiled->levels->items[i];
        int triangles = meets_level(character, i) ? level->tree->triangle_count : 0;
        write_number(&head, triangles);
        if (!triangles)
            continue;
        write_text(&head, level->actor ? level->actor : "");
        buffer_add(&head, &level->placement, sizeof level->placement);
        pass(window, buffer_bytes(&head));
        head.size = 0;
        pass(window, (Bytes){(const uint8_t *)level->tree->triangles,
                             sizeof(TreeTriangle) * (size_t)triangles});
    }
    pass(window, buffer_bytes(&head));
    buffer_free(&head);
}

size_t compiled_character_write(const Character *character, size_t offset, size_t most, Buffer *out)
{
    Window window = {out, offset, offset + MIN(most, SIZE_MAX - offset), 0};
    Buffer head = {0};
    write_head(&head, character);
    pass(&window, buffer_bytes(&head));
    buffer_free(&head);
    pass(&window, character->compiled->tables);
    for (int i = 0; i < character->clip_count; i++) {
        const Clip *clip = character->library.clips[i];
        pass(&window, (Bytes){clip->keys, clip_keys_size(clip)});
    }
    pass_levels(&window, character);
    return window.at;
}

const char *compiled_character_hash(const Character *character)
{
    if (!character->compiled->size) {
        Buffer bytes = {0};
        compiled_character_write(character, 0, SIZE_MAX, &bytes);
        compiled_character_measure(character->compiled, buffer_bytes(&bytes));
        buffer_free(&bytes);
    }
    return character->compiled->hash;
}
