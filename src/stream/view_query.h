/* Hit queries that meet what a view's player was shown. */
#pragma once
#include "hits/query.h"
#include "stream/view.h"

/* As world_query, of the actors that the view held at the query's time, each between the two
 * records that a client had of it. Without a `rate`, that of the view's subscription applies. */
bool view_query(const Views *views, View *view, const Query *query, Arena *scratch, Hits *hits,
                Error *err);
