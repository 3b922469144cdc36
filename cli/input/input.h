/* A file or standard input, as an array. */
#ifndef MIDSPAN_CLI_INPUT_H
#define MIDSPAN_CLI_INPUT_H

#include "array.h"
#include "text/text.h"

typedef struct input {
    const char *name; /* for messages */
    array array;
    char *names; /* of the columns, one string after another; null unless they are wanted */
    char *bytes;
    size_t size;
    bool mapped;
} input;

/* The path "-" is standard input. Close the input even if this fails. */
bool input_open(input *in, const char *path, const text_options *options);

void input_close(input *in);

#endif
