/* Guide strands from files. Each reader adds to `strands`, whose `items` the caller frees, and
 * gives strands of two or more finite points. */
#pragma once
#include "base/buffer.h"
#include "base/memory.h"
#include "hair/strand_point.h"
#include "io/file_source.h"

typedef LIST(StrandPoint) StrandList;

/* Picks the reader by the ending of `path`, and names the file in an error. `node` is NULL, or the
 * only object or node to take. */
bool strands_read(FileAccess files, const char *path, Bytes contents, const char *node,
                  StrandList *strands, Error *err);

bool strands_read_tfx(Bytes contents, StrandList *strands, Error *err);
bool strands_read_obj(Bytes contents, const char *object, StrandList *strands, Error *err);

/* For the readers. */
typedef struct ModelLines {
    const char *node;
    StrandList *strands;
} ModelLines;

bool strands_add(StrandList *strands, Vec3 at, uint32_t flags, Error *err);

typedef struct {
    int from, to;
} Edge;

/* Joins loose edges, in any order, into strands that end wherever they do not simply go on. */
bool strands_add_edges(StrandList *strands, const Vec3 *vertices, const Edge *edges, int edge_count,
                       Error *err);
