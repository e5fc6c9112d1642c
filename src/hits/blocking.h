/* Levels stop weapons. The ground below the hand is only grazed, since many a clip drags its blade
 * through the floor. */
#pragma once
#include "world/world.h"

/* A weapon through one tick, at instants between which it moves in a straight line. */
typedef struct {
    const Convex *blade;
    DVec3 grips[LANES];  /* where it is held */
    DVec3 body;          /* the holder's position, as the tick began */
    const Actor *holder; /* the last in the chain that its actor is attached to, or that actor */
} WeaponPath;

typedef struct {
    double when; /* as a part of the tick; 2 for none */
    LevelHit hit;
} LevelTouch;

typedef struct {
    LevelSet levels;
    LevelTouch block, graze; /* the first of each */
} Blocking;

Blocking blocking_find(Actor *actor, const Weapon *weapon, const WeaponPath *path, Arena *scratch);

/* Whether a hit at that time and place comes before the block, with no level between it and the
 * grip. */
bool blocking_allows(const Blocking *blocking, const WeaponPath *path, double when, DVec3 position);

/* Raises the events that this swing has not yet had, and ends it if it is blocked. */
void blocking_report(const Blocking *blocking, Actor *actor, int weapon);
