/* Carries out a client's messages on the pool, one after another, each in its world's turn.
 *
 * A message holds every world it has touched until it is answered, so a batch sees no ticks and no
 * changes but its own. Only one at a time may hold several, or two could wait for each other. */
#pragma once
#include "rpc/rpc_message.h"
#include "scheduler/registry.h"

typedef struct {
    JobWaiter turn; /* its job calls requests_continue */
    Registry *registry;
    Threads *threads;
    RpcMessage exchange;
    LIST(WorldRunner *) held;
    WorldRunner *wanted; /* for the next request */
    bool may_hold_several;
    int slices_held;
    CompiledScript revision;
    bool compiled;
    SaveJob *storing; /* that must end before the next step */
    SaveResult stored;
    bool saving; /* the request is a world.save that waits to be answered */
} RequestRunner;

/* Works through the exchange. Returns false if it has to wait for a world, or has not finished by
 * `slice_end`: the caller must then return without touching anything, and its job will be run
 * again. */
bool requests_continue(RequestRunner *requests, uint64_t slice_end);

void requests_free(RequestRunner *requests);
