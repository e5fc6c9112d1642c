#include "character/hitboxes.h"

#include "graph/events.h"

bool activations_hold(Activations activations, const Graph *graph, const GraphState *state)
{
    for (int i = 0; i < activations.count; i++) {
        const Activation *activation = &activations.items[i];
        const Layer *layer = &graph->layers[activation->layer];
        const LayerState *live = layer_state(state, layer);
        if (live->source_count && layer_current(layer, live)->state == activation->state &&
            (activation->slot < 0 || layer_marks(layer, live)[activation->slot] & MARK_OPEN))
            return true;
    }
    return false;
}

bool hitbox_is_on(const Hitbox *hitbox, const Graph *graph, const GraphState *state)
{
    return value_get(&hitbox->enabled, state->cells) != 0 &&
           (!hitbox->states.count || activations_hold(hitbox->states, graph, state)) &&
           (!hitbox->during.count || activations_hold(hitbox->during, graph, state)) &&
           !activations_hold(hitbox->except, graph, state);
}

bool hitbox_has_tag(const Hitbox *hitbox, const Names *tags)
{
    for (int i = 0; i < hitbox->tags.count && tags->count; i++) {
        if (names_find(tags, hitbox->tags.items[i]) >= 0)
            return true;
    }
    return !tags->count;
}
