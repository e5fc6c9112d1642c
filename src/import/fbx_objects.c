#include "import/fbx_objects.h"

#include <string.h>

#include "base/memory.h"

/* Binary files have "NAME\0\1CLASS", and ASCII ones "CLASS::NAME". */
static const char *object_name(Arena *arena, const FbxFile *fbx, Bytes text)
{
    const char *name = text.size ? arena_format(arena, "%.*s", (int)text.size, text.data) : "";
    const char *colons = fbx->offset_size ? NULL : strstr(name, "::");
    return colons ? colons + 2 : name;
}

static int compare_ids(const void *first, const void *second)
{
    int64_t a = ((const FbxObject *)first)->id, b = ((const FbxObject *)second)->id;
    return (a > b) - (a < b);
}

static FbxObject *find_object(FbxObjects objects, int64_t id)
{
    return bsearch(&(FbxObject){.id = id}, objects.items, (size_t)objects.count,
                   sizeof *objects.items, compare_ids);
}

/* A connection is `C: KIND, MEMBER, OWNER`, and perhaps a property of the owner. */
static void connect_objects(Arena *arena, const FbxFile *fbx, FbxObjects objects)
{
    const FbxRecord *section = fbx_child(&fbx->root, "Connections");
    FbxLink **last = ARENA_NEW(arena, FbxLink *, objects.count);
    for (const FbxRecord *c = section ? section->children : NULL; c; c = c->next) {
        FbxObject *member = find_object(objects, fbx_value(fbx, c, 1).integer);
        FbxObject *owner = find_object(objects, fbx_value(fbx, c, 2).integer);
        if (!member || !owner)
            continue;
        if (fbx_value(fbx, c, 3).text.size) {
            member->driven = owner;
            member->property = fbx_value(fbx, c, 3).text;
        }
        FbxLink *link = arena_copy(arena, &(FbxLink){.object = member}, sizeof *link);
        FbxLink **before = &last[owner - objects.items];
        *(*before ? &(*before)->next : &owner->members) = link;
        *before = link;
    }
}

FbxObjects fbx_objects(Arena *arena, const FbxFile *fbx)
{
    const FbxRecord *section = fbx_child(&fbx->root, "Objects");
    FbxRecord *first = section ? section->children : NULL;
    FbxObjects objects = {0};
    for (const FbxRecord *record = first; record; record = record->next)
        objects.count++;
    FbxObject *object = objects.items = ARENA_TAKE(arena, FbxObject, objects.count);
    for (FbxRecord *record = first; record; record = record->next)
        *object++ = (FbxObject){fbx_value(fbx, record, 0).integer, record,
                                object_name(arena, fbx, fbx_value(fbx, record, 1).text),
                                .subclass = fbx_value(fbx, record, 2).text};
    qsort(objects.items, (size_t)objects.count, sizeof *objects.items, compare_ids);
    connect_objects(arena, fbx, objects);
    return objects;
}

bool fbx_object_is(const FbxObject *object, const char *type, const char *subclass)
{
    return fbx_text_is(object->record->name, type) &&
           (!subclass || fbx_text_is(object->subclass, subclass));
}

const FbxObject *fbx_find_stack(FbxObjects objects, const char *name)
{
    for (int i = 0; i < objects.count; i++) {
        const FbxObject *object = &objects.items[i];
        if (fbx_object_is(object, "AnimationStack", NULL) && strcmp(object->name, name) == 0)
            return object;
    }
    return NULL;
}

const FbxLink *fbx_find_link(const FbxLink *link, const char *type, const char *subclass)
{
    while (link && !fbx_object_is(link->object, type, subclass))
        link = link->next;
    return link;
}

/* A property is `P: NAME, TYPE, LABEL, FLAGS, VALUE`. */
int64_t fbx_property(const FbxFile *fbx, const FbxObject *object, const char *name)
{
    const FbxRecord *p = fbx_child(fbx_child(object->record, "Properties70"), "P");
    while (p && !fbx_text_is(fbx_value(fbx, p, 0).text, name))
        p = p->next;
    return p ? fbx_value(fbx, p, 4).integer : 0;
}
