/* An array written piece by piece, as .npy or as text. */
#ifndef MIDSPAN_CLI_WRITER_H
#define MIDSPAN_CLI_WRITER_H

#include "array.h"
#include "sink.h"

typedef struct writer {
    sink sink;
    bool npy;
    /* Null, or a string for each place on the last axis, one after another. They head the text. */
    const char *names;
    int64_t line_width, column; /* of text */
} writer;

/* Whether the path is "-" or has the extension of a format. */
bool writer_takes(const char *path);

bool writer_open(writer *w, const char *path);

/* Announces the type and shape of the whole. */
bool writer_begin(writer *w, const array *whole);

/* Adds the elements of a row-major piece. Progress goes from `from` to `to` meanwhile. */
bool writer_add(writer *w, const array *piece, double from, double to);

#endif
