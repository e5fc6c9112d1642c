#include "graph/slots.h"

#include <assert.h>

#include "base/hash.h"

enum { RELOAD_SLOTS = 2, LAYER_SLOTS = 5 };

static int slot_count(const GraphRun *run)
{
    return RELOAD_SLOTS + LAYER_SLOTS * run->graph->layer_names.count;
}

/* They are in the order of their addresses. */
static int32_t *slot_at(const GraphRun *run, int index)
{
    if (index < RELOAD_SLOTS)
        return index ? &run->state->reload.velocity : &run->state->reload.offset;
    index -= RELOAD_SLOTS;
    LayerState *layer = layer_state(run->state, &run->graph->layers[index / LAYER_SLOTS]);
    int32_t *slots[LAYER_SLOTS] = {&layer->stored, &layer->pose_correction,
                                   &layer->result_correction, &layer->inertia.offset,
                                   &layer->inertia.velocity};
    return slots[index % LAYER_SLOTS];
}

/* An op's new slot is negative until the end, so that it is not taken for an old one. */
void graph_adopt_poses(const GraphRun *run, Op *ops, int op_count, const PosePool *from)
{
    for (int i = 0; i < slot_count(run); i++) {
        int32_t *slot = slot_at(run, i), was = *slot;
        if (!was)
            continue;
        *slot = pool_store(run->pool, run->evaluator->library->skeleton, pool_pose(from, was));
        for (Op *op = ops; op < ops + op_count; op++) {
            if (op_names_slot(op) && op->index == was)
                op->index = -*slot;
        }
    }
    for (Op *op = ops; op < ops + op_count; op++) {
        if (!op_names_slot(op))
            continue;
        assert(op->index < 0);
        op->index = -op->index;
    }
}

uint64_t graph_hash(const GraphRun *run, uint64_t hash)
{
    size_t size = pose_size(run->evaluator->library->skeleton);
    const char *next = (const char *)run->state, *end = next + run->graph->hashed_size;
    for (int i = 0; i < slot_count(run); i++) {
        const int32_t *slot = slot_at(run, i);
        if (!*slot)
            continue;
        assert((const char *)slot >= next);
        hash = hash_bytes(hash, next, (size_t)((const char *)slot - next));
        hash = hash_bytes(hash, pool_pose(run->pool, *slot), size);
        next = (const char *)(slot + 1);
    }
    return hash_bytes(hash, next, (size_t)(end - next));
}
