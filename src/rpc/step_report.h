/* The report of world.step: the places and states of many actors, as columns. */
#pragma once
#include "rpc/method.h"

/* Writes nothing unless the call has `report` or `actors`. */
void call_write_report(Call *call);
