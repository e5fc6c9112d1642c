/* Rays, sweeps and overlaps against hitboxes and levels at a present or past time. Both Lua and the
 * protocol call these. */
#pragma once
#include "history/history_time.h"
#include "hits/hit.h"
#include "hits/query_check.h"

/* The hits are in `scratch`. Nothing that is hashed changes. */
bool world_query(World *world, const Query *query, Arena *scratch, Hits *hits, Error *err);

/* The same in two steps. The first finds the actors that could be hit, or fails with NULL. */
typedef struct QuerySearch QuerySearch;
const QuerySearch *query_begin(World *world, const Query *query, Arena *scratch, Error *err);
Hits query_finish(const QuerySearch *begun, Arena *scratch);

int query_actor_count(const QuerySearch *search);
const HistoryTime *query_moment(const QuerySearch *search);

/* A copy that can be finished on any thread while the world changes, as long as its moment's frames
 * are retained. */
const QuerySearch *query_detach(const QuerySearch *search, Arena *arena);

/* Puts the hits of several queries in order, and keeps the first `limit`. */
void hits_keep_nearest(Hits *hits, int limit);
