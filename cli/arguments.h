/* The command line. */
#ifndef MIDSPAN_CLI_ARGUMENTS_H
#define MIDSPAN_CLI_ARGUMENTS_H

#include "input/text/text.h"

/* Bits, so that an option can list the commands that take it. */
typedef enum command {
    COMMAND_PDIST = 1 << 0,
    COMMAND_CDIST = 1 << 1,
    COMMAND_NEAREST = 1 << 2,
    COMMAND_WITHIN = 1 << 3,
    COMMAND_PDIST_MEDIAN = 1 << 4,
    COMMAND_MEDIAN = 1 << 5,
    COMMAND_QUANTILE = 1 << 6,
    COMMAND_MAD = 1 << 7,
    COMMAND_FILTER = 1 << 8,
    COMMAND_ROLLING = 1 << 9,
    COMMAND_INFO = 1 << 10,
    COMMAND_HELP = 1 << 11,
    COMMAND_VERSION = 1 << 12
} command;

typedef struct sliding_arguments {
    int side_count;
    int64_t sides[MIDSPAN_MAX_RANK];
    midspan_border mode;
    const char *cval; /* null, or a number */
    int64_t window, min_count;
    bool center;
} sliding_arguments;

struct job;

typedef struct arguments {
    command command;
    bool (*run)(struct job *); /* null for a command that reads no file */
    const char *input, *output;
    const char *indices; /* null if they are not wanted */
    const char *second;  /* the second input, or null */
    const char *metric_name;
    midspan_metric metric;
    bool has_p, squared, has_radius;
    double p, radius;
    int64_t k; /* 0 if it is not given */
    bool square, has_dim, keepdim, skip_nan;
    int dim;
    midspan_even even;
    const char *q; /* a checked list, for read_quantiles() */
    const char *method;
    double scale;
    text_options text;
    sliding_arguments sliding;
} arguments;

bool arguments_parse(int count, char **words, arguments *parsed);

/* The length of the list that -q takes, or 0 if it is bad. Fills `q` unless that is null. */
int64_t read_quantiles(const char *list, double *q);

extern const char help_text[];

#endif
