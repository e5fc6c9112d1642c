/* The part of a query that meets levels. */
#pragma once
#include "hits/hit.h"
#include "hits/query_check.h"

/* One hit at most for each level, in the order of the script, in `scratch`. */
Hits query_levels(const Query *query, const QueryShape *volume, const HistoryTime *moment,
                  Arena *scratch);

/* For a script's query of the levels alone: interacts with the actors that they ride on. */
bool query_interact_with_levels(World *world, const Query *query);
