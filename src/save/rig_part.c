/* What pose stages have latched, weapons' swings, and attachments. */
#include <string.h>

#include "save/parts.h"
#include "world/actor.h"
#include "world/attach.h"
#include "world/weapons.h"

/* A stage's state is floats. These name them, in the order of its struct in rig/. */
typedef struct {
    const char *key;
    int width; /* 0 for all that are left */
} Floats;

enum { MOST_FLOAT_RUNS = 9 };

typedef struct {
    const char *kind;
    Floats head[MOST_FLOAT_RUNS];
    Floats each[MOST_FLOAT_RUNS]; /* of the items that fill the rest */
} StageLayout;

static const StageLayout LAYOUTS[] = {
    {"adjust", .head = {{"shift", 3}, {"turn", 4}, {"growth", 3}}},
    {"shape", .head = {{"length", 1}, {"scale", 3}}},
    {"look_at", .head = {{"goal", 3}, {"weight", 1}, {"max_yaw", 1}, {"max_pitch", 1}}},
    {"reach", .head = {{"goal", 3},
                       {"weight", 1},
                       {"softness", 1},
                       {"rotation", 4},
                       {"bend", 3},
                       {"to_target", 3},
                       {"to_pole", 3}}},
    {"feet", .head = {{"weight", 1}, {"pelvis_floor", 1}, {"pelvis_shift", 3}},
     .each = {{"heel", 3},
              {"toe", 3},
              {"slip", 3},
              {"lifted", 1},
              {"ground", 1},
              {"normal", 3},
              {"shift", 3},
              {"tilt", 4}}},
    {"visemes", .head = {{"weight", 1}, {"shares", 0}}},
};

/* For the kinds that latch their inputs as they are. */
static const StageLayout INPUTS = {"", .head = {{"inputs", 0}}};

static const StageLayout *layout_of(const PoseStage *stage)
{
    for (int i = 0; i < COUNT_OF(LAYOUTS); i++) {
        if (strcmp(LAYOUTS[i].kind, stage->kind->name) == 0)
            return &LAYOUTS[i];
    }
    return &INPUTS;
}

/* Makes a table of the runs from `*offset` on, and moves that past them. */
static void lay_out(const Floats *runs, const PoseStage *stage, size_t *offset, Member *table)
{
    size_t end = stage->offset + stage->state_size;
    for (; runs->key && *offset < end; runs++) {
        int left = (int)((end - *offset) / sizeof(float));
        *table =
            (Member){runs->key, *offset, AS_FLOAT, runs->width ? MIN(runs->width, left) : left, 0};
        *offset += sizeof(float) * (size_t)table++->width;
    }
    table->key = NULL;
}

static bool has_more_items(const PoseStage *stage, size_t offset)
{
    return layout_of(stage)->each[0].key && offset < stage->offset + stage->state_size;
}

/* How many legs, visemes or inputs it has, which a new member of its struct does not change. */
static uint32_t stage_shape(const PoseStage *stage)
{
    return shape_add_number(shape_add_text(0, stage->kind->name), stage->input_count);
}

static void put_stage(Buffer *out, const PoseStage *stage, Span latched)
{
    Member table[MOST_FLOAT_RUNS];
    size_t offset = stage->offset, opened = node_open(out, stage->name);
    put_integer(out, "shape", stage_shape(stage));
    lay_out(layout_of(stage)->head, stage, &offset, table);
    put_members(out, table, latched);
    while (has_more_items(stage, offset)) {
        size_t item = node_open(out, "item");
        lay_out(layout_of(stage)->each, stage, &offset, table);
        put_members(out, table, latched);
        node_close(out, item);
    }
    node_close(out, opened);
}

void stages_put(Buffer *out, const Rigging *rigging, Span latched)
{
    if (!rigging->stage_count)
        return;
    size_t opened = node_open(out, "stages");
    for (int i = 0; i < rigging->stage_count; i++)
        put_stage(out, &rigging->stages[i], latched);
    node_close(out, opened);
}

static void get_stage(Fields node, const PoseStage *stage, Span latched)
{
    Member table[MOST_FLOAT_RUNS];
    size_t offset = stage->offset;
    lay_out(layout_of(stage)->head, stage, &offset, table);
    get_members(node, table, latched);
    for (Fields item; has_more_items(stage, offset) && node_next(&node, "item", &item, NULL);) {
        lay_out(layout_of(stage)->each, stage, &offset, table);
        get_members(item, table, latched);
    }
}

/* One part may make several stages of its name, so this counts those that are like it. */
static bool find_stage(Fields all, const Rigging *rigging, int index, Fields *found)
{
    const PoseStage *stage = &rigging->stages[index];
    int earlier = 0;
    for (int i = 0; i < index; i++)
        earlier += strcmp(rigging->stages[i].name, stage->name) == 0 &&
                   stage_shape(&rigging->stages[i]) == stage_shape(stage);
    while (node_next(&all, stage->name, found, NULL)) {
        if (shape_fits(*found, stage_shape(stage)) && !earlier--)
            return true;
    }
    return false;
}

bool stages_get(Fields node, const Rigging *rigging, Span latched)
{
    bool fits = true;
    Fields all = get_node(node, "stages"), saved;
    for (int i = 0; i < rigging->stage_count; i++) {
        if (find_stage(all, rigging, i, &saved))
            get_stage(saved, &rigging->stages[i], latched);
        else
            fits = false;
    }
    return fits;
}

static const Member TARGETS = {"targets", 0, AS_U32, 1, 0};

void swings_put(Buffer *out, const Actor *actor)
{
    const Hitboxes *hitboxes = &actor->character->hitboxes;
    if (!hitboxes->weapon_names.count)
        return;
    size_t all = node_open(out, "swings");
    for (int i = 0; i < hitboxes->weapon_names.count; i++) {
        const Swing *swing = actor_swing(actor, &hitboxes->weapons[i]);
        size_t opened = node_open(out, hitboxes->weapon_names.items[i]);
        put_integer(out, "ended", swing->ended);
        put_integer(out, "count", swing->target_count);
        put_member(out, &TARGETS, ARRAY(swing->targets, swing->target_count));
        node_close(out, opened);
    }
    node_close(out, all);
}

bool swings_get(Fields node, Actor *actor)
{
    const Hitboxes *hitboxes = &actor->character->hitboxes;
    Fields all = get_node(node, "swings"), saved;
    bool fits = true;
    for (int i = 0; i < hitboxes->weapon_names.count; i++) {
        Swing *swing = actor_swing(actor, &hitboxes->weapons[i]);
        fits &= node_find(all, hitboxes->weapon_names.items[i], &saved);
        int count = get_count(saved, "count");
        swing->ended = (int32_t)get_integer(saved, "ended", 0, 1);
        swing->target_count = MIN(count, hitboxes->weapons[i].most_targets);
        get_member(saved, &TARGETS, ARRAY(swing->targets, swing->target_count));
    }
    return fits;
}

static const Member LINKS[] = {
    MEMBER("parent", RigState, attachment.parent, AS_U32, 1, 0),
    MEMBER("first_child", RigState, attachment.first_child, AS_U32, 1, 0),
    MEMBER("next_sibling", RigState, attachment.next_sibling, AS_U32, 1, 0),
    MEMBER("jumped", RigState, jumped, AS_U32, 1, 1),
    {0},
};

void attachment_put(Buffer *out, const Actor *actor)
{
    const Attachment *own = &actor->rig->attachment;
    const Actor *parent = actor_parent(actor);
    put_members(out, LINKS, ONE(actor->rig));
    if (!parent)
        return;
    if (own->joint >= 0)
        put_text(out, "socket", parent->character->skeleton->joints.items[own->joint]);
    placement_put(out, "offset", ONE(&own->offset));
    placement_put(out, "seat", ONE(&own->seat));
}

bool attachment_get(Fields node, Actor *actor)
{
    Attachment *own = &actor->rig->attachment;
    get_members(node, LINKS, ONE(actor->rig));
    const Actor *parent = actor_parent(actor);
    if (!parent)
        return true;
    const char *socket = get_text(node, "socket");
    own->joint = socket ? names_find(&parent->character->skeleton->joints, socket) : -1;
    if (socket && own->joint < 0)
        own->joint = SOCKET_LOST;
    placement_get(node, "offset", ONE(&own->offset));
    placement_get(node, "seat", ONE(&own->seat));
    return own->joint != SOCKET_LOST;
}

static bool line_ends(const Actor *actor)
{
    for (int levels = 0; actor && levels <= LONGEST_LINE; levels++) {
        if (!actor->rig->attachment.parent)
            return true;
        actor = actor_parent(actor);
    }
    return false;
}

/* Every attached actor must be once in its parent's list, and no other in any. */
bool attachments_are_valid(const World *world)
{
    int unlisted = 0;
    for (int i = 0; i < world->actors.count; i++) {
        if (!line_ends(world->actors.items[i]))
            return false;
        unlisted += world->actors.items[i]->rig->attachment.parent != 0;
    }
    for (int i = 0; i < world->actors.count; i++) {
        const Actor *parent = world->actors.items[i], *child;
        for (uint32_t id = parent->rig->attachment.first_child; id;
             id = child->rig->attachment.next_sibling) {
            child = world_actor_with_id(world, id);
            if (!child || child->rig->attachment.parent != parent->id || !unlisted--)
                return false;
        }
    }
    return !unlisted;
}
