/* The reader of delimited text. docs/command.md has its rules. */
#ifndef MIDSPAN_CLI_TEXT_H
#define MIDSPAN_CLI_TEXT_H

#include "array.h"
#include "input/span.h"

#define TEXT_LINE_LIMIT (64 << 20)
#define TEXT_TOO_LONG "the line is longer than the limit of 64 MiB; save the data as .npy"

enum { MOST_REPEATS = 64, SEPARATOR_NONE = '\n' };

/* The values of an option that may be given several times. */
typedef struct repeats {
    const char *values[MOST_REPEATS];
    int count;
} repeats;

/* What the user has said of the file. The reader works out whatever is left at zero. */
typedef struct text_options {
    char separator; /* ' ' stands for any run of blanks */
    char decimal;
    bool header, no_header, no_comments, names, skip_given;
    bool names_if_any; /* as `names`, but a file may have none */
    int64_t skip_lines;
    repeats columns, drop, na;
} text_options;

/* Gives a float64 matrix with memory of its own. If the options ask for names, `*names` gets one
 * string after another for its columns, in a block for the caller to free. */
bool text_read(const char *file, span bytes, const text_options *options, array *out, char **names);

#endif
