/* What is asked of a query, checked and put in the form that the search takes. */
#pragma once
#include "hits/query.h"

/* A shape that travels `length` along `direction`. An overlap's goes nowhere. */
typedef struct {
    Convex shape;
    DVec3 origin, direction;
    double length;
} QueryShape;

bool query_check(const World *world, const Query *query, QueryShape *probe, int *limit, Error *err);
