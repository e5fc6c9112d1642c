#include "cli/figure.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"

enum { DOTS_ACROSS = 2, DOTS_DOWN = 4, FEW_JOINTS = 8 };

typedef struct {
    float x, y;
} Point;

/* Rotated by 50 degrees, which shows both a stride and the width of the shoulders. */
static Point project(const float *position)
{
    return (Point){0.643f * position[0] + 0.766f * position[2], position[1]};
}

static void set_dot(Figure *figure, float x, float y, int rows)
{
    static const uint8_t bits[DOTS_DOWN][DOTS_ACROSS] = {{1, 8}, {2, 16}, {4, 32}, {64, 128}};
    if (!(x >= 0 && x < FIGURE_COLUMNS * DOTS_ACROSS && y >= 0 && y < (float)(rows * DOTS_DOWN)))
        return;
    int across = (int)x, down = (int)y;
    figure->dots[down / DOTS_DOWN][across / DOTS_ACROSS] |=
        bits[down % DOTS_DOWN][across % DOTS_ACROSS];
}

static void draw_bone(Figure *figure, Point from, Point to, int rows)
{
    float length = fmaxf(fabsf(to.x - from.x), fabsf(to.y - from.y));
    int steps = (int)fminf(length, FIGURE_COLUMNS * DOTS_DOWN) + 1;
    for (int step = 0; step <= steps; step++) {
        float along = (float)step / (float)steps;
        set_dot(figure, from.x + (to.x - from.x) * along, from.y + (to.y - from.y) * along, rows);
    }
}

static Point to_dots(const Figure *figure, Point point, int rows)
{
    float width = FIGURE_COLUMNS * DOTS_ACROSS - 4, height = (float)(rows * DOTS_DOWN - 1);
    float zoom = fminf(width / fmaxf(figure->right - figure->left, 1e-6f),
                       height / fmaxf(figure->top - figure->bottom, 1e-6f));
    return (Point){width / 2 + 2 + (point.x - (figure->left + figure->right) / 2) * zoom,
                   height + 0.5f - (point.y - figure->bottom) * zoom};
}

static void take_in(Figure *figure, Point point)
{
    figure->left = fminf(figure->left, point.x);
    figure->right = fmaxf(figure->right, point.x);
    figure->bottom = fminf(figure->bottom, point.y);
    figure->top = fmaxf(figure->top, point.y);
}

/* In a body of more than a few joints, a root on the ground is no part of the figure. */
static bool is_anchor(const AnimdActor *actor, int joint, const AnimdTransform *model)
{
    const float *at = model[joint].position;
    bool on_origin = at[0] == 0 && at[1] == 0 && at[2] == 0;
    return actor->rig->joint_count > FEW_JOINTS &&
           (on_origin || strcasecmp(actor->rig->joint_names[joint], "root") == 0);
}

void figure_draw(Figure *figure, const AnimdActor *actor, int rows)
{
    const AnimdRig *rig = actor->rig;
    AnimdTransform *model = memory_new(sizeof *model * (size_t)rig->joint_count);
    animd_joint_transforms(actor, ANIMD_MODEL_SPACE, model);
    if (figure->actor_id != actor->id)
        *figure = (Figure){.actor_id = actor->id};
    memset(figure->dots, 0, sizeof figure->dots);
    for (int joint = 0; joint < rig->joint_count; joint++)
        take_in(figure, project(model[joint].position));
    for (int joint = 0; joint < rig->joint_count; joint++) {
        int parent = rig->parents[joint];
        if (parent >= 0 && !is_anchor(actor, parent, model))
            draw_bone(figure, to_dots(figure, project(model[parent].position), rows),
                      to_dots(figure, project(model[joint].position), rows), rows);
    }
    free(model);
}

void figure_add_row(Buffer *out, const Figure *figure, int row, bool braille)
{
    for (int column = 0; column < FIGURE_COLUMNS; column++) {
        uint8_t dots = figure->dots[row][column];
        bool upper = dots & 0x1b, lower = dots & 0xe4;
        if (dots && braille)
            buffer_add(out, (const uint8_t[]){0xe2, 0xa0 | dots >> 6, 0x80 | (dots & 0x3f)}, 3);
        else
            buffer_add_byte(out, (uint8_t) " .':"[2 * upper + lower]);
    }
}
