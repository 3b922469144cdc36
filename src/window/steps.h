/* Turns merges of sorted runs into the steps of a program. */
#ifndef MS_WINDOW_STEPS_H
#define MS_WINDOW_STEPS_H

#include "window/plan.h"

/* Values in ascending order. They are numbered: the inputs, the largest key, then what each step
 * makes. */
typedef struct ms_run {
    int32_t *values;
    int count;
} ms_run;

typedef struct ms_steps {
    const ms_network_plan *bounds;
    bool overflowed; /* the bounds were too low, and all results since mean nothing */
    int input_count, value_count, word_count, pooled;
    int32_t *words; /* for each step, the values that it reads and then its kind */
    int32_t *pool;  /* of runs */
    uint16_t *code, *slot_of, *free_slots;
} ms_steps;

/* What a merge costs, in words, if so many of its ranks are kept. */
double ms_merge_words(double first, double second, double kept);

int64_t ms_steps_bytes(const ms_network_plan *bounds);

ms_steps ms_begin_steps(const ms_network_plan *bounds, int input_count, char *memory);

ms_run ms_input_run(ms_steps *steps, int input);

/* Gives the `kept` ranks of the two runs' values. */
ms_run ms_merge_runs(ms_steps *steps, ms_run first, ms_run second, midspan_range kept);

/* The ports come with a value in place of each slot. Drops the steps that no output depends on. */
void ms_end_steps(ms_steps *steps, ms_program *program);

#endif
