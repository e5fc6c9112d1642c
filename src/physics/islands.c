#include "physics/islands.h"

#include "base/memory.h"

/* Each bone of a strand waits for the one before, so it takes a few strands to keep a core busy. */
enum { PIECES_PER_ISLAND = 4 };

static int representative_of(int *leaders, int particle)
{
    while (leaders[particle] != particle)
        particle = leaders[particle] = leaders[leaders[particle]];
    return particle;
}

/* Union-find: a piece is represented by its earliest particle. */
static void join(int *leaders, int a, int b)
{
    if (a < 0 || b < 0)
        return;
    a = representative_of(leaders, a);
    b = representative_of(leaders, b);
    leaders[MAX(a, b)] = MIN(a, b);
}

/* A particle depends on the nearest one whose joint carries its frame, too. */
static void join_by_joints(Arena *scratch, const Skeleton *skeleton, const Body *body, int *leaders)
{
    int *on_joint = ARENA_TAKE(scratch, int, skeleton->joint_count);
    for (int joint = 0; joint < skeleton->joint_count; joint++)
        on_joint[joint] = -1;
    for (int i = 0; i < body->particle_count; i++) {
        if (body->particles[i].joint >= 0)
            on_joint[body->particles[i].joint] = i;
    }
    for (int i = 0; i < body->particle_count; i++) {
        int joint = body->particles[i].frame;
        while (joint >= 0 && (on_joint[joint] < 0 || on_joint[joint] == i))
            joint = skeleton->parents[joint];
        join(leaders, i, joint < 0 ? -1 : on_joint[joint]);
    }
}

static int *find_pieces(Arena *scratch, const Skeleton *skeleton, const Body *body)
{
    int *leaders = ARENA_TAKE(scratch, int, body->particle_count);
    for (int i = 0; i < body->particle_count; i++)
        leaders[i] = i;
    for (int i = 0; i < body->particle_count; i++) {
        const Particle *particle = &body->particles[i];
        join(leaders, i, particle->above);
        join(leaders, i, particle->carrier);
        if (body->is_cloth)
            join(leaders, i, 0);
    }
    for (int i = 0; i < body->link_count; i++)
        join(leaders, body->links[i].a, body->links[i].b);
    join_by_joints(scratch, skeleton, body, leaders);
    return leaders;
}

/* Shares the pieces out evenly. Returns the number of islands. */
static int assign_islands(int *leaders, int count, int *island_of)
{
    int pieces = 0;
    for (int i = 0; i < count; i++)
        pieces += leaders[i] == i;
    int islands = MAX(pieces / PIECES_PER_ISLAND, 1);
    for (int i = 0, piece = 0; i < count; i++)
        island_of[i] =
            leaders[i] == i ? piece++ * islands / pieces : island_of[representative_of(leaders, i)];
    return islands;
}

static int renumbered(const int *numbers, int particle)
{
    return particle < 0 ? particle : numbers[particle];
}

static void add_particle(Body *island, Particle particle, const int *numbers)
{
    particle.above = renumbered(numbers, particle.above);
    particle.carrier = renumbered(numbers, particle.carrier);
    particle.parent = renumbered(numbers, particle.parent);
    particle.root = numbers[particle.root];
    Particle *particles = (Particle *)island->particles;
    int index = island->particle_count++;
    particles[index] = particle;
    if (particle.parent < 0 || particles[particle.parent].pinned)
        return;
    island->is_branched |= particles[particle.parent].child >= 0;
    particles[particle.parent].child = index;
}

static Body make_island(Arena *arena, const Body *body, const int *island_of, int index,
                        int *numbers)
{
    int count = 0, link_count = 0;
    for (int i = 0; i < body->particle_count; i++) {
        if (island_of[i] == index)
            numbers[i] = count++;
    }
    for (int i = 0; i < body->link_count; i++)
        link_count += island_of[body->links[i].a] == index;
    DistanceConstraint *links = ARENA_TAKE(arena, DistanceConstraint, link_count);
    Body island = *body;
    island.particles = ARENA_TAKE(arena, Particle, count);
    island.links = links;
    island.particle_count = island.link_count = island.strand_count = 0;
    for (int i = 0; i < body->particle_count; i++) {
        if (island_of[i] == index)
            add_particle(&island, body->particles[i], numbers);
    }
    for (int i = 0; i < body->link_count; i++) {
        DistanceConstraint link = body->links[i];
        if (island_of[link.a] != index)
            continue;
        link.a = numbers[link.a];
        link.b = numbers[link.b];
        links[island.link_count++] = link;
    }
    return island;
}

void body_split(Arena *arena, const Skeleton *skeleton, Body *body)
{
    Arena scratch = {0};
    int *island_of = ARENA_TAKE(&scratch, int, body->particle_count);
    int *numbers = ARENA_TAKE(&scratch, int, body->particle_count);
    int count =
        assign_islands(find_pieces(&scratch, skeleton, body), body->particle_count, island_of);
    Body *islands = ARENA_TAKE(arena, Body, count);
    for (int i = 0; i < count; i++)
        islands[i] = make_island(arena, body, island_of, i, numbers);
    body->islands = islands;
    body->island_count = count;
    arena_free(&scratch);
}
