/* Reads an actor between two frames of history as a client of recipes draws it. */
#pragma once
#include "history/history_time.h"

/* For a sample that is on its way to another record. With at most `sets` of physics. */
PoseKey actor_sample_key(const ActorSample *sample, int sets, Arena *scratch);

/* Keeps such a sample on the joint that it is attached to. History does not have attachments, so
 * this goes by the present one, if the records bear it out. It needs the world. */
void actor_sample_follow_parent(ActorSample *sample);
