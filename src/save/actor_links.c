#include "save/actor_links.h"

#include <string.h>

#include "save/parts.h"
#include "world/actor.h"
#include "world/attach.h"
#include "world/mover_motion.h"
#include "world/swings.h"

void links_clear(Actor *copy)
{
    const Character *character = copy->character;
    copy->rig->attachment = (Attachment){0};
    copy->pairing->partner = 0;
    for (int i = 0; i < character->graph.layer_names.count; i++) {
        LayerState *layer = layer_state(copy->run.state, &character->graph.layers[i]);
        layer->leader = 0;
        layer->leader_layer = 0;
    }
    for (int i = 0; i < character->hitboxes.weapon_names.count; i++)
        swing_clear_targets(actor_swing(copy, &character->hitboxes.weapons[i]));
}

typedef struct {
    Buffer *out;
    const World *world;
    const Names *among;
    bool has_left_out;
} LinkWriter;

/* Opens a node with the other actor's name, and returns that actor; or NULL. */
static const Actor *open_link(LinkWriter *writer, const char *key, uint32_t id, size_t *opened)
{
    const Actor *other = id ? world_actor_with_id(writer->world, id) : NULL;
    if (!other)
        return NULL;
    if (writer->among && names_find(writer->among, other->name) < 0) {
        writer->has_left_out = true;
        return NULL;
    }
    *opened = node_open(writer->out, key);
    put_text(writer->out, "name", other->name);
    return other;
}

static void put_parent(LinkWriter *writer, const Actor *actor)
{
    size_t opened;
    if (open_link(writer, "attached", actor->rig->attachment.parent, &opened)) {
        seat_put(writer->out, actor);
        node_close(writer->out, opened);
    }
}

static void put_leaders(LinkWriter *writer, const Actor *actor)
{
    const Graph *graph = actor->run.graph;
    for (int i = 0; i < graph->layer_names.count; i++) {
        const LayerState *layer = layer_state(actor->run.state, &graph->layers[i]);
        size_t opened;
        const Actor *leader = open_link(writer, "follows", layer->leader, &opened);
        if (!leader)
            continue;
        put_text(writer->out, "layer", graph->layer_names.items[i]);
        put_text(writer->out, "leader_layer",
                 leader->run.graph->layer_names.items[layer->leader_layer]);
        node_close(writer->out, opened);
    }
}

static void put_targets(LinkWriter *writer, const Actor *actor)
{
    const Hitboxes *hitboxes = &actor->character->hitboxes;
    for (int i = 0; i < hitboxes->weapon_names.count; i++) {
        const Swing *swing = actor_swing(actor, &hitboxes->weapons[i]);
        for (int target = 0; target < swing->target_count; target++) {
            size_t opened;
            if (!open_link(writer, "hit", swing->targets[target], &opened))
                continue;
            put_text(writer->out, "weapon", hitboxes->weapon_names.items[i]);
            node_close(writer->out, opened);
        }
    }
}

bool links_put(Buffer *out, const Actor *actor, const Names *among)
{
    LinkWriter writer = {out, actor->world, among, false};
    put_parent(&writer, actor);
    put_leaders(&writer, actor);
    size_t opened;
    if (open_link(&writer, "paired", actor->pairing->partner, &opened))
        node_close(out, opened);
    const char *carrier = among ? actor_platform_carrier(actor) : NULL;
    bool is_led = writer.has_left_out || (carrier && names_find(among, carrier) < 0);
    put_targets(&writer, actor);
    return is_led;
}

static void require_texts(Fields node, const char *key, const char *first, const char *second)
{
    for (Fields link; node_next(&node, key, &link, NULL);)
        node_require(
            link, get_text(link, "name") && get_text(link, first) && get_text(link, second), key);
}

void links_check(Fields node)
{
    require_texts(node, "attached", "name", "name");
    require_texts(node, "paired", "name", "name");
    require_texts(node, "follows", "layer", "leader_layer");
    require_texts(node, "hit", "weapon", "weapon");
    Fields attached = get_node(node, "attached");
    Placement placement;
    get_text(attached, "socket");
    placement_get(attached, "offset", ONE(&placement));
    placement_get(attached, "seat", ONE(&placement));
}

static Actor *find_other(Fields link, const Actor *actor)
{
    const char *name = get_text(link, "name");
    Actor *other = name ? world_actor_named(actor->world, name) : NULL;
    return other && other->started && other != actor ? other : NULL;
}

static void get_parent(Fields node, Actor *actor)
{
    Fields link = get_node(node, "attached");
    AttachRequest request = {.parent = find_other(link, actor), .stay = true};
    if (request.parent != actor_parent(actor)) {
        actor_detach(actor);
        if (request.parent)
            actor_attach(actor, &request, &(Error){0});
    }
    if (!seat_get(link, actor))
        actor_detach(actor);
}

static void get_leaders(Fields node, Actor *actor)
{
    const Graph *graph = actor->run.graph;
    for (Fields link; node_next(&node, "follows", &link, NULL);) {
        FollowRequest request = {find_other(link, actor), get_text(link, "layer"),
                                 get_text(link, "leader_layer"), NULL};
        int index = names_find(&graph->layer_names, request.layer);
        if (!request.leader || index < 0)
            continue;
        LayerState *layer = layer_state(actor->run.state, &graph->layers[index]);
        double catch_up = layer->catch_up;
        actor_follow(actor, &request, &(Error){0});
        layer->catch_up = catch_up;
    }
}

static void get_targets(Fields node, Actor *actor)
{
    const Hitboxes *hitboxes = &actor->character->hitboxes;
    for (Fields link; node_next(&node, "hit", &link, NULL);) {
        const Actor *target = find_other(link, actor);
        int index = names_find(&hitboxes->weapon_names, get_text(link, "weapon"));
        if (!target || index < 0)
            continue;
        Swing *swing = actor_swing(actor, &hitboxes->weapons[index]);
        if (swing->target_count < hitboxes->weapons[index].max_targets)
            swing->targets[swing->target_count++] = target->id;
    }
}

void links_get(Fields node, Actor *actor)
{
    get_parent(node, actor);
    get_leaders(node, actor);
    const Actor *partner = find_other(get_node(node, "paired"), actor);
    actor->pairing->partner = partner && actor->pairing->role ? partner->id : 0;
    get_targets(node, actor);
}
