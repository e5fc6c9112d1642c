/* The standard streams: whether one is a terminal, its size, and draining piped input. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

/* Whether `stream` is a terminal that takes escape sequences. */
bool terminal_is_interactive(FILE *stream);

typedef struct {
    int columns, rows;
} TerminalSize;

/* 80 by 24 if it is unknown. */
TerminalSize terminal_size(FILE *stream);

bool stdin_is_pipe(void);

/* Reads once from standard input, and drops the bytes. Returns false at its end, or on an error. */
bool stdin_discard(void);
