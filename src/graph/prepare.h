/* Completes a graph at load: lays out an actor's state, and derives what lets a tick do less. */
#pragma once
#include "graph/graph.h"

/* Completes a tree whose definitions are filled in. `nodes` is the array that it points to. */
void tree_prepare(Tree *tree, Node *nodes);

/* The same for a graph whose trees are complete. `layers` is the array that it points to. */
void graph_prepare(Arena *arena, Graph *graph, Layer *layers);
