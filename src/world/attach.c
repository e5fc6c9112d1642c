#include "world/attach.h"

#include <assert.h>

#include "base/memory.h"
#include "character/physics_set.h"
#include "world/actor_table.h"
#include "world/poses.h"

static Actor *with_id(const Actor *beside, uint32_t id)
{
    return id ? world_actor_with_id(beside->world, id) : NULL;
}

Actor *actor_parent(const Actor *actor)
{
    return with_id(actor, actor->rig->attachment.parent);
}

static Actor *first_child(const Actor *actor)
{
    return with_id(actor, actor->rig->attachment.first_child);
}

static Actor *next_sibling(const Actor *actor)
{
    return with_id(actor, actor->rig->attachment.next_sibling);
}

static int levels_below(const Actor *actor)
{
    int most = 0;
    for (const Actor *child = first_child(actor); child; child = next_sibling(child)) {
        int levels = 1 + levels_below(child);
        most = MAX(most, levels);
    }
    return most;
}

static bool check_ancestry(const Actor *actor, const Actor *parent, Error *err)
{
    if (actor == parent)
        return FAIL(err, "actor '%s' cannot be attached to itself", actor->name);
    int levels = levels_below(actor);
    for (const Actor *above = parent; above; above = actor_parent(above), levels++) {
        if (above == actor)
            return FAIL(err, "attaching '%s' to '%s' would make a cycle, since '%s' rides on '%s'",
                        actor->name, parent->name, parent->name, actor->name);
    }
    return levels <= MAX_DEPENDENCY_DEPTH ||
           FAIL(err, "attachments can be %d deep, and this would be %d", MAX_DEPENDENCY_DEPTH,
                levels);
}

static double square_length(const double *values, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i] * values[i];
    return sum;
}

bool placement_check(const double *position, const double *rotation, Error *err)
{
    if (position && !(square_length(position, 3) <= MAX_POSITION * MAX_POSITION))
        return FAIL(err, "position must be finite, and within 1e9 m of the origin");
    double square = rotation ? square_length(rotation, 4) : 1;
    if (!(square > 1e-12 && square < 1e12))
        return FAIL(err, "rotation must be a quaternion [x, y, z, w] that is finite and not zero");
    return true;
}

static bool check_offset(const AttachRequest *request, Error *err)
{
    if (request->stay && (request->offset || request->rotation))
        return FAIL(err, "stay works out the offset and the rotation, so give it or them");
    return placement_check(NULL, request->rotation, err) &&
           (placement_check(request->offset, NULL, err) ||
            FAIL(err, "offset must be finite, and within 1e9 m"));
}

bool actor_attach(Actor *actor, const AttachRequest *request, Error *err)
{
    assert(request->parent->world == actor->world);
    Actor *parent = request->parent;
    if (!actor_interact_with_world(actor, err) || !actor_interact_with_world(parent, err))
        return false;
    const Names *joints = &parent->character->skeleton->joints;
    int joint = request->socket ? names_require(joints, "socket", request->socket, err) : -1;
    if (request->socket && joint < 0)
        return FAIL_IN(err, "actor '%s' has ", parent->name);
    if (!check_ancestry(actor, parent, err) || !check_offset(request, err))
        return false;

    PoseInputs inputs = actor_pose_inputs(parent, PHYSICS_COSMETIC);
    Placement socket = pose_find_placement(&inputs, -1, joint, world_scratch(actor->world));
    Placement offset = {request->offset ? inputs_vector(request->offset) : VEC3(0, 0, 0),
                        request->rotation ? inputs_rotation(request->rotation) : QUAT_IDENTITY};
    if (request->stay)
        offset = placement_within(placement_compose(parent->placement, socket), actor->placement);
    actor_detach(actor);
    Attachment *own = &actor->rig->attachment, *above = &parent->rig->attachment;
    *own = (Attachment){parent->id, own->first_child, above->first_child,
                        joint,      offset,           placement_compose(socket, offset)};
    above->first_child = actor->id;
    if (own->next_sibling)
        next_sibling(actor)->previous_sibling = actor->id;
    actor_place(actor, placement_compose(parent->placement, own->local_placement), !request->stay);
    return true;
}

/* Of a child that is not the first. The guesses are no part of the state, so a restore leaves them
 * wrong. */
static Actor *previous_sibling(const Actor *parent, const Actor *actor)
{
    Actor *guess = with_id(actor, actor->previous_sibling);
    if (guess && guess->rig->attachment.next_sibling == actor->id)
        return guess;
    uint32_t previous = 0;
    for (Actor *child = first_child(parent); child; child = next_sibling(child)) {
        child->previous_sibling = previous;
        previous = child->id;
    }
    return with_id(actor, actor->previous_sibling);
}

void actor_detach(Actor *actor)
{
    Actor *parent = actor_parent(actor);
    if (!parent || !world_interact(actor->world, actor->id, PARTY_WORLD))
        return;
    world_interact(actor->world, parent->id, PARTY_WORLD);
    Attachment *own = &actor->rig->attachment;
    Actor *next = next_sibling(actor);
    uint32_t *link = parent->rig->attachment.first_child == actor->id
                         ? &parent->rig->attachment.first_child
                         : &previous_sibling(parent, actor)->rig->attachment.next_sibling;
    *link = own->next_sibling;
    if (next)
        next->previous_sibling = actor->previous_sibling;
    *own = (Attachment){.first_child = own->first_child};
}

bool actor_check_free(const Actor *actor, Error *err)
{
    const Actor *parent = actor_parent(actor);
    return !parent || FAIL(err, "actor '%s' is attached to '%s', which moves it; detach it first",
                           actor->name, parent->name);
}

void actor_place(Actor *actor, Placement placement, bool teleport)
{
    Placement from = actor->placement;
    actor->placement = placement;
    actor->world->moves++;
    for (Actor *child = first_child(actor); child; child = next_sibling(child))
        actor_place(child, placement_compose(placement, child->rig->attachment.local_placement),
                    teleport);
    if (!teleport || !actor->sets_running)
        return;
    for (int set = 0; set < actor->sets_running; set++)
        physics_set_teleport(&actor->character->physics[set], actor->physics[set], from,
                             actor->placement);
    actor->teleports++;
    actor->rig->teleported = actor->character->rigging.stage_count > 0;
}

void actor_detach_all(Actor *actor)
{
    actor_detach(actor);
    for (Actor *child = first_child(actor); child; child = first_child(actor))
        actor_detach(child);
}

static void migrate_socket(Actor *actor, const WorldDefinition *was)
{
    Attachment *own = &actor->rig->attachment;
    const Actor *parent = actor_parent(actor);
    if (!parent || own->joint < 0)
        return;
    const Character *parent_was =
        &was->characters[names_find(&was->character_names, parent->character->name)];
    const char *socket = parent_was->skeleton->joints.items[own->joint];
    own->joint = names_find(&parent->character->skeleton->joints, socket);
    if (own->joint >= 0)
        return;
    Error text;
    error_format(&text, "actor '%s' is detached, since '%s' no longer has the socket '%s'",
                 actor->name, parent->name, socket);
    actor_detach(actor);
    world_report_error(actor->world, actor, text.message);
}

void world_migrate_sockets(World *world, const WorldDefinition *was)
{
    for (int i = 0; i < world->actors.count; i++)
        migrate_socket(world->actors.items[i], was);
}
