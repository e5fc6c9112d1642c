/* Stick figures for a terminal, in braille characters of two dots by four. */
#pragma once
#include <animd.h>

#include "base/buffer.h"

enum { FIGURE_COLUMNS = 26, MAX_FIGURE_ROWS = 14 };

/* All zeroes is ready to draw in. */
typedef struct {
    uint32_t actor_id;
    float left, right, bottom,
        top; /* all that the actor has reached, so that the view holds still */
    uint8_t dots[MAX_FIGURE_ROWS][FIGURE_COLUMNS];
} Figure;

/* Draws the actor's bones in model space, from in front and to one side, in `rows` rows. */
void figure_draw(Figure *figure, const AnimdActor *actor, int rows);

/* Adds FIGURE_COLUMNS characters. */
void figure_add_row(Buffer *out, const Figure *figure, int row, bool braille);
