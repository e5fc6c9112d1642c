/* Carries out a client's messages on the pool, one after another, each in its world's turn.
 *
 * A message holds every world it has touched until it is answered, so a batch sees no ticks and no
 * changes but its own. Only one at a time may hold several, or two could wait for each other. */
#pragma once
#include "rpc/rpc_message.h"
#include "scheduler/registry.h"

typedef struct {
    JobWaiter waiter; /* its job calls requests_continue */
    Registry *registry;
    Threads *threads;
    RpcMessage message;
    LIST(WorldRunner *) locked;
    WorldRunner *wanted; /* for the next request */
    bool has_multi_world_lock;
    int slices_locked;
    CompiledScript revision;
    bool compiled;
    SaveJob *save_job; /* that must end before the next step */
    SaveResult save_result;
    bool saving; /* the request is a world.save that waits to be answered */
} RequestRunner;

/* Works through the exchange. Returns false if it has to wait for a world, or has not finished by
 * `slice_end`: the caller must then return without touching anything, and its job will be run
 * again. */
bool requests_continue(RequestRunner *requests, uint64_t slice_end);

void requests_free(RequestRunner *requests);
