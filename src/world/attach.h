/* Attaches actors to other actors' joints, and places them. Whatever takes an Error checks first,
 * and changes nothing if it fails. */
#pragma once
#include "world/world.h"

typedef struct {
    Actor *parent;
    const char *socket;              /* or any joint; NULL for the parent's origin */
    const double *offset, *rotation; /* from there, or NULL */
    bool stay;                       /* takes those two from where the actor is now */
} AttachRequest;

bool actor_attach(Actor *actor, const AttachRequest *request, Error *err);

/* It stays where it is. Does nothing to one that is not attached. */
void actor_detach(Actor *actor);

/* NULL if it is not attached. */
Actor *actor_parent(const Actor *actor);

/* Only its parent may move an actor that is attached. */
bool actor_check_free(const Actor *actor, Error *err);

/* Moves an actor unchecked, with all that is attached to it. */
void actor_place(Actor *actor, Placement placement, bool teleport);

/* Each of these may be NULL. */
bool placement_check(const double *position, const double *rotation, Error *err);

/* Before an actor goes: detaches it, and those attached to it. */
void actor_detach_all(Actor *actor);

/* In a reload, once every actor has its new block: finds each socket again by its name. */
void world_migrate_sockets(World *world, const WorldDefinition *was);
