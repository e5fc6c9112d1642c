#include "stream/peer.h"

#include <string.h>

static bool refuse(Peer *peer, const char *why, Error *err)
{
    peer->admit(peer, ACCESS_NONE);
    return FAIL(err, "%s", why);
}

static bool present_view_token(Peer *peer, const char *token, Error *err)
{
    if (peer->last_subscription)
        return refuse(peer, "present a view's token before the first subscription", err);
    if (!access_join(peer->access, token, peer->player, peer->limits, err)) {
        peer->admit(peer, ACCESS_NONE);
        return false;
    }
    peer->admit(peer, ACCESS_PLAYER);
    return true;
}

bool peer_present_token(Peer *peer, const char *token, Error *err)
{
    const Grant *grant = peer_grant(peer);
    /* Also without tokens, or a player behind a relay could make itself a controller. */
    if (grant)
        return grant_has_token(grant, token) ||
               refuse(peer, "a player's connection cannot take another token", err);
    if (peer->player && is_view_token(token))
        return present_view_token(peer, token, err);
    if (access_needs_token(peer->access))
        peer->admit(peer, access_role_of(peer->access, token));
    return peer->role != ACCESS_NONE || FAIL(err, WRONG_TOKEN);
}

bool peer_may_use(const Peer *peer, const char *world, Error *err)
{
    const Grant *grant = peer_grant(peer);
    if (grant && grant->revoked)
        return FAIL(err, "view '%s' has been removed", grant->view);
    return !grant || !world || strcmp(world, grant->world) == 0 ||
           FAIL(err, "this connection's view is of world '%s'", grant->world);
}

/* To the millisecond, which is never written with an exponent. */
void peer_report_lag(Peer *peer, double seconds)
{
    Buffer out = {0};
    buffer_add_format(&out,
                      "{\"jsonrpc\":\"2.0\",\"method\":\"link.lag\",\"params\":{\"seconds\":%.3f}}",
                      seconds);
    peer->send(peer, MESSAGE_TEXT, buffer_bytes(&out), (Bytes){0});
    buffer_free(&out);
}
