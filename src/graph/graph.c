#include "graph/graph.h"

#include <string.h>

#include "base/memory.h"

static bool path_ends_with(const char *path, const char *tail)
{
    size_t length = strlen(path), tail_length = strlen(tail);
    return length > tail_length && path[length - tail_length - 1] == '/' &&
           strcmp(path + length - tail_length, tail) == 0;
}

static bool find_by_tail(const Graph *graph, int first, int end, const char *path, int *layer,
                         int *state, Error *err)
{
    LIST(const char *) known = {0};
    const char *found = NULL, *rival = NULL;
    for (int i = first; i < end && !found; i++) {
        const Names *paths = &graph->layers[i].paths;
        for (int j = 0; j < paths->count; j++) {
            LIST_PUSH(known, paths->items[j]);
            if (!path_ends_with(paths->items[j], path))
                continue;
            rival = found;
            found = paths->items[j];
            *layer = i;
            *state = j;
        }
    }
    if (rival)
        error_format(err, "state '%s' could be '%s' or '%s'", path, rival, found);
    else if (!found)
        names_report(known.items, known.count, "state", path, err);
    free(known.items);
    return found && !rival;
}

bool graph_find_state(const Graph *graph, const char *layer_name, const char *path, int *layer,
                      int *state, Error *err)
{
    int first = layer_name ? names_require(&graph->layer_names, "layer", layer_name, err) : 0;
    if (first < 0)
        return false;
    int end = layer_name ? first + 1 : graph->layer_names.count;
    for (*layer = first; *layer < end; (*layer)++) {
        *state = names_find(&graph->layers[*layer].paths, path);
        if (*state >= 0)
            return true;
    }
    if (find_by_tail(graph, first, end, path, layer, state, err))
        return true;
    return layer_name ? FAIL_IN(err, "layer '%s': ", layer_name) : false;
}
