/* The objects of an FBX file, and the connections that say which belongs to which. */
#pragma once
#include "import/fbx_records.h"

typedef struct FbxObject {
    int64_t id;
    FbxRecord *record;
    const char *name;
    Bytes subclass;
    struct FbxLink *members;        /* those that are connected to it, in the file's order */
    const struct FbxObject *driven; /* the object to whose `property` it is connected, or NULL */
    Bytes property;
    void *user; /* the reader's own */
} FbxObject;

typedef struct FbxLink {
    FbxObject *object;
    struct FbxLink *next;
} FbxLink;

typedef struct {
    FbxObject *items;
    int count;
} FbxObjects;

FbxObjects fbx_objects(Arena *arena, const FbxFile *fbx);

/* Such as "Geometry" and "Shape". A NULL `subclass` is any. */
bool fbx_object_is(const FbxObject *object, const char *type, const char *subclass);

/* The take of that name, or NULL. */
const FbxObject *fbx_find_stack(FbxObjects objects, const char *name);

/* The first link from `link` on to such an object, or NULL. */
const FbxLink *fbx_find_link(const FbxLink *link, const char *type, const char *subclass);

#define FBX_FOR_MEMBERS(link, owner, type, subclass)                                               \
    for (const FbxLink *(link) = fbx_find_link((owner)->members, type, subclass); (link);          \
         (link) = fbx_find_link((link)->next, type, subclass))

/* The value of a whole-number property, or 0. */
int64_t fbx_property(const FbxFile *fbx, const FbxObject *object, const char *name);
