/* Runs a client's messages on the pool, in order, each under the locks of the worlds that it names.
 *
 * A message keeps those locks until it is answered, so a batch sees no ticks and no changes but its
 * own. Only one message at a time may hold several locks, which rules out deadlock. */
#pragma once
#include "rpc/rpc_message.h"
#include "scheduler/registry.h"

typedef struct {
    JobWaiter waiter; /* its job calls requests_continue */
    Registry *registry;
    Threads *threads;
    RpcMessage message;
    LIST(WorldRunner *) locked;
    WorldRunner *wanted; /* to be locked for the next request */
    bool has_multi_world_lock;
    int slices_locked;
    CompiledScript revision;
    bool compiled;
    SaveJob *save_job; /* must end before the next request */
    SaveResult save_result;
    bool saving;         /* the request is a world.save that waits to be answered */
    LIST(LogMark) marks; /* what the reply waits for, with a reference to each log */
    bool has_changed;    /* a world that has a log */
} RequestRunner;

/* Runs the rest of `message`. Returns false if it has to wait for a lock or the disk, or has not
 * finished by `slice_end`. The caller must then return without touching `requests`, and its job
 * will run again. */
bool requests_continue(RequestRunner *requests, uint64_t slice_end);

void requests_free(RequestRunner *requests);
