/* Guide strands as the readers of files build them: point by point, or from loose edges. */
#pragma once
#include "base/error.h"
#include "base/memory.h"
#include "hair/strand_point.h"

typedef LIST(StrandPoint) StrandList;

/* Asks a model's reader for its lines: those of the node with this name, or of all for NULL. */
typedef struct ModelLines {
    const char *node;
    StrandList *strands;
} ModelLines;

/* Fails for a point that is not finite, or one too many. */
bool strands_add(StrandList *strands, Vec3 at, uint32_t flags, Error *err);

typedef struct {
    int from, to;
} Edge;

/* Joins loose edges, in any order, into strands that end wherever they do not simply go on. That
 * is how Blender exports curves. */
bool strands_add_edges(StrandList *strands, const Vec3 *vertices, const Edge *edges, int edge_count,
                       Error *err);
