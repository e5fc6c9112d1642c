/* The readers of pose stages. Each has the stage's table on top of the stack, and a stage whose
 * name, inputs and empty sets are in place. It gives the stage its kind and its part, and fills the
 * sets. */
#pragma once
#include "script/reader.h"

typedef void StageReader(const Reader *reader, PoseStage *stage);

StageReader read_morphs_stage, read_visemes_stage;
StageReader read_shape_stage, read_adjust_stage, read_feet_stage, read_reach_stage,
    read_look_at_stage;
