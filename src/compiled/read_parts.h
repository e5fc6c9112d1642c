/* Reads the parts of a character that both the daemon and clients need, from its table. */
#pragma once
#include "compiled/tables.h"
#include "rig/ik_target.h"

/* Has a pose stage's table as the current one, and a stage whose name, inputs and empty sets are
 * in place. It gives the stage its kind and its part, and fills the sets. */
typedef void StageReader(const TableReader *reader, PoseStage *stage);

StageReader read_morphs_stage, read_visemes_stage;

/* The name of each stage that scripts declare as anim.NAME, in order, and then NULL. */
const char *stage_part_name(int index);

void read_rigging(const TableReader *reader, Character *character);
IkTarget read_ik_target(const TableReader *reader, const char *key, int first_input);

/* After the rigging, and the sets before it. */
void read_physics(const TableReader *reader, Character *character, PhysicsSet set);

ItemReader item_shape;
