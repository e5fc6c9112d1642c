/* Methods about attachment. */
#include "rpc/method.h"
#include "world/attach.h"

HANDLER(actor_attach)
{
    Actor *actor = call_actor(call, "actor");
    AttachRequest request = {actor ? call_actor(call, "to") : NULL, call_text(call, "socket", NULL),
                             call_numbers(call, "offset"), call_numbers(call, "rotation"),
                             call_bool(call, "stay", false)};
    return request.parent && actor_attach(actor, &request, &call->err);
}

HANDLER(actor_detach)
{
    Actor *actor = call_actor(call, "actor");
    if (actor)
        actor_detach(actor);
    return actor != NULL;
}
