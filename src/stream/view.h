/* A world's views: what each player may see, and the token that gives it. They are not part of the
 * simulation. Guarded by the world's lock. */
#pragma once
#include "stream/access.h"
#include "stream/key_set.h"
#include "stream/view_log.h"

typedef struct {
    Grant *grant;       /* which has its name */
    Selector *selector; /* a change to it acts from the next frame */
    Arena owned_arena;
    const Names *owned; /* the actors whose whole state its players may have */
    ViewLog log;
    RecentKeys departed; /* actors that despawned while it held them: by name, and with own id */
    /* Of its latest subscription to poses. `interval` is 0 until it has had one. */
    uint32_t interval;
    bool mixed_rates, takes_recipes;
} View;

/* Start it as {index}. */
typedef struct {
    ActorIndex *index;
    Access *access;
    LIST(View *) all;       /* by name */
    RecentKeys actor_names; /* with those that have despawned lately */
    uint64_t named_roster;  /* the index's, when those were last added */
} Views;

/* Ends the players' connections. Their subscriptions must have ended. */
void views_free(Views *views);

/* NULL if there is none of that name. */
View *views_find(const Views *views, const char *name);

/* Takes ownership of the grant, whose view's name must be new. Copies the selection. */
View *views_add(Views *views, Access *access, Grant *grant, const Selection *selection);

/* Copies the names. */
void view_set_owned(View *view, const Names *owned);

/* Ends its players' connections. Their subscriptions must have ended. */
void views_remove(Views *views, View *view);

/* Call it when the world has ticked or been restored, before anything is sent. */
void views_update(Views *views);

/* Call it after a rollback, before its corrections are sent. */
void views_note_rollback(Views *views);

/* Whether the view's players may be sent an event of that tick, which is not a retraction. */
bool view_shows_event(const Views *views, View *view, const Event *event, int64_t tick);
