/* An actor's part in a paired move. */
#include "save/parts.h"

_Static_assert(sizeof(Pairing) == 32, "give each member a key in PAIRING");
_Static_assert(PAIR_LEADS == 1 && PAIR_FOLLOWS == 2, "saves hold these numbers");

static const SavedMember PAIRING[] = {
    MEMBER("partner", Pairing, partner, AS_U32, 1, 0),
    MEMBER("role", Pairing, role, AS_I16, 1, PAIR_FOLLOWS),
    MEMBER("stays", Pairing, stays, AS_BOOL, 1, 0),
    MEMBER("begun", Pairing, has_begun, AS_BOOL, 1, 0),
    MEMBER("x", Pairing, x, AS_FLOAT, 1, 1e12),
    MEMBER("z", Pairing, z, AS_FLOAT, 1, 1e12),
    MEMBER("yaw", Pairing, yaw, AS_FLOAT, 1, 7),
    MEMBER("ease", Pairing, ease, AS_FLOAT, 1, 1e9),
    MEMBER("elapsed", Pairing, elapsed, AS_DOUBLE, 1, 1e9),
    {0},
};

void put_pairing(Buffer *out, const Actor *actor)
{
    if (!actor->pairing->role)
        return;
    size_t opened = node_open(out, "pairing");
    put_members(out, PAIRING, ONE(actor->pairing));
    node_close(out, opened);
}

bool get_pairing(Fields node, Actor *actor)
{
    const Pairing *pairing = actor->pairing;
    get_members(get_node(node, "pairing"), PAIRING, ONE(pairing));
    node_require(node,
                 pairing->role >= (pairing->partner || pairing->has_begun) && pairing->ease >= 0 &&
                     pairing->elapsed >= 0,
                 "pairing");
    actor->world->has_pairs |= pairing->role;
    return true;
}
