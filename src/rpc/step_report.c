#include "rpc/step_report.h"

#include "base/json_write.h"

/* A named actor that does not exist is left out, since the step itself may have despawned it. */
static int choose_actors(Call *call, const Actor ***chosen)
{
    const World *world = call->session->world;
    bool named = call_arg(call, "actors") != NULL;
    Names names = call_names(call, "actors");
    int candidates = named ? names.count : world->actors.count, count = 0;
    *chosen = ARENA_TAKE(call->scratch, const Actor *, candidates);
    for (int i = 0; i < candidates; i++) {
        if (named && names_find(&names, names.items[i]) != i)
            continue;
        const Actor *actor =
            named ? world_actor_named(world, names.items[i]) : world->actors.items[i];
        if (actor && actor->started)
            (*chosen)[count++] = actor;
    }
    return count;
}

static void write_name(Buffer *out, const Actor *actor)
{
    json_text(out, NULL, actor->name);
}

static void write_id(Buffer *out, const Actor *actor)
{
    json_integer(out, NULL, actor->public_id);
}

static void write_position(Buffer *out, const Actor *actor)
{
    for (int i = 0; i < 3; i++)
        json_float(out, NULL, actor->placement.position.raw[i]);
}

static void write_rotation(Buffer *out, const Actor *actor)
{
    for (int i = 0; i < 4; i++)
        json_float(out, NULL, actor->placement.rotation.raw[i]);
}

static void write_states(Buffer *out, const Actor *actor)
{
    const Graph *graph = actor->run.graph;
    json_open_array(out, NULL);
    for (int i = 0; i < graph->layer_names.count; i++) {
        const Layer *layer = &graph->layers[i];
        json_text(
            out, NULL,
            layer->paths.items[layer_current(layer, layer_state(actor->run.state, layer))->state]);
    }
    json_close_array(out);
}

void call_write_report(Call *call)
{
    static const struct {
        const char *key;
        void (*write)(Buffer *out, const Actor *actor);
    } columns[] = {{"names", write_name},
                   {"ids", write_id},
                   {"positions", write_position},
                   {"rotations", write_rotation},
                   {"states", write_states}};
    if (!call_bool(call, "report", call_arg(call, "actors") != NULL))
        return;
    const Actor **actors;
    int count = choose_actors(call, &actors);
    json_open_object(call->result, "report");
    for (int column = 0; column < COUNT_OF(columns); column++) {
        json_open_array(call->result, columns[column].key);
        for (int i = 0; i < count; i++)
            columns[column].write(call->result, actors[i]);
        json_close_array(call->result);
    }
    json_close_object(call->result);
}
