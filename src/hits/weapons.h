/* Weapons: shapes that are swept from one tick's pose to the next while a ranged event is open. */
#pragma once
#include "world/world.h"

/* What a weapon keeps in its actor's block. No padding, and zero when it is not in use. */
typedef struct {
    int32_t ended; /* its event ran out in this tick, whose motion is still to be swept */
    int32_t target_count;
    uint32_t targets[]; /* the actors that this swing has hit */
} Swing;

static inline size_t swing_size(const Weapon *weapon)
{
    return sizeof(Swing) + sizeof(uint32_t) * (size_t)weapon->max_targets;
}

static inline Swing *actor_swing(const Actor *actor, const Weapon *weapon)
{
    return (Swing *)(actor->swings + weapon->offset);
}

/* For each event that the actor's graph fires. */
void weapons_hear(Actor *actor, const char *event);

/* Once history has this tick's page. Raises weapon.hit, which belongs to the next tick. */
void weapons_sweep(World *world);

/* Copies the swings of the weapons that have kept their names. */
void weapons_migrate(const Actor *was, Actor *actor);
