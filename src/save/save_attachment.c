/* Saves which actor is attached to which. */
#include "save/parts.h"
#include "world/actor.h"
#include "world/attach.h"

_Static_assert(sizeof(RigState) == 5 * sizeof(uint32_t) + 2 * sizeof(Placement),
               "save each member of RigState and Attachment in this file");

static const SavedMember LINKS[] = {
    MEMBER("parent", RigState, attachment.parent, AS_U32, 1, 0),
    MEMBER("first_child", RigState, attachment.first_child, AS_U32, 1, 0),
    MEMBER("next_sibling", RigState, attachment.next_sibling, AS_U32, 1, 0),
    MEMBER("jumped", RigState, teleported, AS_U32, 1, 1),
    {0},
};

void seat_put(Buffer *out, const Actor *actor)
{
    const Attachment *own = &actor->rig->attachment;
    const Actor *parent = actor_parent(actor);
    if (!parent)
        return;
    if (own->joint >= 0)
        put_text(out, "socket", parent->character->skeleton->joints.items[own->joint]);
    placement_put(out, "offset", ONE(&own->offset));
    placement_put(out, "seat", ONE(&own->local_placement));
}

bool seat_get(Fields node, Actor *actor)
{
    Attachment *own = &actor->rig->attachment;
    const Actor *parent = actor_parent(actor);
    if (!parent)
        return true;
    const char *socket = get_text(node, "socket");
    own->joint = socket ? names_find(&parent->character->skeleton->joints, socket) : -1;
    if (socket && own->joint < 0)
        own->joint = SOCKET_LOST;
    placement_get(node, "offset", ONE(&own->offset));
    placement_get(node, "seat", ONE(&own->local_placement));
    return own->joint != SOCKET_LOST;
}

void attachment_put(Buffer *out, const Actor *actor)
{
    put_members(out, LINKS, ONE(actor->rig));
    seat_put(out, actor);
}

void attachment_get(Fields node, Actor *actor)
{
    get_members(node, LINKS, ONE(actor->rig));
}

static bool ancestry_ends(const Actor *actor)
{
    for (int levels = 0; actor && levels <= MAX_DEPENDENCY_DEPTH; levels++) {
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
        if (!ancestry_ends(world->actors.items[i]))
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
