/* Methods about attachment. */
#include "rpc/method.h"
#include "world/attach.h"

static bool attach(Call *call)
{
    Actor *actor = call_actor(call, "actor");
    AttachRequest request = {actor ? call_actor(call, "to") : NULL, call_text(call, "socket", NULL),
                             call_numbers(call, "offset"), call_numbers(call, "rotation"),
                             call_bool(call, "stay", false)};
    return request.parent && actor_attach(actor, &request, &call->err);
}

static bool detach(Call *call)
{
    Actor *actor = call_actor(call, "actor");
    if (actor)
        actor_detach(actor);
    return actor != NULL;
}

static const Arg attach_args[] = {{"actor", ARG_TEXT, true},
                                  {"to", ARG_TEXT, true},
                                  {"socket", ARG_TEXT, false},
                                  {"offset", ARG_VECTOR, false},
                                  {"rotation", ARG_QUATERNION, false},
                                  {"stay", ARG_BOOL, false},
                                  {0}};

const Method rig_methods[] = {
    {"actor.attach", CHANGES_WORLD, attach, attach_args},
    {"actor.detach", CHANGES_WORLD, detach, (const Arg[]){{"actor", ARG_TEXT, true}, {0}}},
    {0},
};
