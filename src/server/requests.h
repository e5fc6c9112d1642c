/* Carries out a client's messages on the pool, one after another, each in its world's turn. */
#pragma once
#include "rpc/exchange.h"
#include "server/registry.h"

typedef struct {
    Turn turn; /* its job calls requests_continue */
    Registry *registry;
    Workers workers;
    Exchange exchange;
    Stage *stage; /* that is held or waited for */
    bool holding;
    Revision revision;
    bool compiled;
    LIST(Stage *) stopped; /* whose clocks wait for this batch */
} Requests;

/* Works through the exchange. Returns false if it has to wait for a world: the caller must then
 * return without touching anything, and its job will be run again. */
bool requests_continue(Requests *requests);

void requests_free(Requests *requests);
