/* Whom each weapon has hit in its present swing. */
#include "save/parts.h"
#include "world/swings.h"

_Static_assert(sizeof(Swing) == 3 * sizeof(int32_t), "save each member of Swing in this file");

static const SavedMember TARGETS = {"targets", 0, AS_U32, 1, 0};

void put_swings(Buffer *out, const Actor *actor)
{
    const Hitboxes *hitboxes = &actor->character->hitboxes;
    if (!hitboxes->weapon_names.count)
        return;
    size_t all = node_open(out, "swings");
    for (int i = 0; i < hitboxes->weapon_names.count; i++) {
        const Swing *swing = actor_swing(actor, &hitboxes->weapons[i]);
        size_t opened = node_open(out, hitboxes->weapon_names.items[i]);
        put_integer(out, "ended", swing->ended);
        put_integer(out, "touch", swing->touch);
        put_integer(out, "count", swing->target_count);
        put_member(out, &TARGETS, ARRAY(swing->targets, swing->target_count));
        node_close(out, opened);
    }
    node_close(out, all);
}

bool get_swings(Fields node, Actor *actor)
{
    const Hitboxes *hitboxes = &actor->character->hitboxes;
    Fields all = get_node(node, "swings"), saved;
    bool fits = true;
    for (int i = 0; i < hitboxes->weapon_names.count; i++) {
        Swing *swing = actor_swing(actor, &hitboxes->weapons[i]);
        fits &= node_find(all, hitboxes->weapon_names.items[i], &saved);
        int count = get_count(saved, "count");
        swing->ended = (int32_t)get_integer(saved, "ended", 0, 1);
        swing->touch = (int32_t)get_integer(saved, "touch", SWING_IS_FREE, SWING_IS_BLOCKED);
        swing->target_count = MIN(count, hitboxes->weapons[i].max_targets);
        get_member(saved, &TARGETS, ARRAY(swing->targets, swing->target_count));
    }
    return fits;
}
