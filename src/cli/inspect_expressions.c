#include "cli/inspect_expressions.h"

#include "base/json_write.h"
#include "base/text.h"

void inspect_expressions_json(Buffer *out, const Model *model)
{
    if (!model->vrm)
        return;
    json_open_object(out, "expressions");
    for (int i = 0; i < model->vrm->expression_count; i++) {
        const VrmExpression *expression = &model->vrm->expressions[i];
        json_open_object(out, expression->name);
        for (int j = 0; j < expression->bind_count; j++)
            json_float(out, model->morph_names.items[expression->binds[j].morph],
                       expression->binds[j].weight);
        json_close_object(out);
    }
    json_close_object(out);
}

void inspect_expressions_text(Buffer *out, const Model *model)
{
    if (!model->vrm)
        return;
    buffer_add_format(out, "\n\nExpressions: %d", model->vrm->expression_count);
    for (int i = 0; i < model->vrm->expression_count; i++) {
        const VrmExpression *expression = &model->vrm->expressions[i];
        buffer_add_text(out, "\n  ");
        text_add_printable(out, expression->name);
        for (int j = 0; j < expression->bind_count; j++) {
            buffer_add_format(out, "%s%g ", j ? " + " : " = ", expression->binds[j].weight);
            text_add_printable(out, model->morph_names.items[expression->binds[j].morph]);
        }
    }
}
