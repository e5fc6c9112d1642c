/* An actor's mover. */
#include "save/parts.h"

_Static_assert(FOOTING_GROUND == 1 && FOOTING_WEDGED == 2, "saves hold these numbers");

/* Far beyond what a mover reaches, and its squares are still finite. */
#define ANY_LENGTH 1e30

static const SavedMember MOVER[] = {
    MEMBER("wanted", MoverState, wanted, AS_DOUBLE, 3, ANY_LENGTH),
    MEMBER("momentum", MoverState, momentum, AS_DOUBLE, 3, ANY_LENGTH),
    MEMBER("velocity", MoverState, velocity, AS_DOUBLE, 3, ANY_LENGTH),
    MEMBER("carried", MoverState, carried, AS_DOUBLE, 3, ANY_LENGTH),
    MEMBER("travel", MoverState, travel, AS_DOUBLE, 3, ANY_LENGTH),
    MEMBER("waiting", MoverState, waiting, AS_DOUBLE, 3, ANY_LENGTH),
    MEMBER("moved", MoverState, moved, AS_DOUBLE, 3, ANY_LENGTH),
    MEMBER("normal", MoverState, normal, AS_DOUBLE, 3, 2),
    MEMBER("tread", MoverState, tread, AS_DOUBLE, 1, ANY_LENGTH),
    MEMBER("footing", MoverState, footing, AS_U32, 1, FOOTING_WEDGED),
    MEMBER("flags", MoverState, flags, AS_U32, 1, 0),
    MEMBER("lag", MoverState, lag, AS_DOUBLE, 1, ANY_LENGTH),
    MEMBER("floor", MoverState, floor, AS_DOUBLE, 1, 2 * MAX_POSITION),
    MEMBER("platform", MoverState, platform, AS_U32, 1, 0),
    MEMBER("placed", MoverState, is_placed, AS_U32, 1, 1),
    {0},
};

void put_mover(Buffer *out, const Actor *actor)
{
    if (!actor->character->mover)
        return;
    size_t opened = node_open(out, "mover");
    put_members(out, MOVER, ONE(actor->mover));
    if (actor->mover->platform)
        placement_put(out, "platform_was", ONE(&actor->mover->platform_was));
    node_close(out, opened);
}

bool get_mover(Fields node, Actor *actor)
{
    Fields saved;
    bool found = node_find(node, "mover", &saved);
    if (!actor->character->mover)
        return !found;
    MoverState *state = actor->mover;
    get_members(saved, MOVER, ONE(state));
    if (state->platform)
        placement_get(saved, "platform_was", ONE(&state->platform_was));
    state->is_placed |= !found;
    return node_require(saved, !state->footing || state->normal.y > 1e-3, "normal") && found;
}
