/* float64 rounds integers from 2^53 on, which can be all that two close ones differ by. For a norm,
 * such a column is moved to its median first, which changes no difference. */
#include "integers.h"

#include "report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* If no gap between neighbours changes by a larger share, no difference or distance does. It is a
 * tenth of float64's bound. */
static const double GAP_TOLERANCE = 1e-13;

/* The number rounded + lost, and where its stand-in goes. */
typedef struct entry {
    double rounded, lost;
    double *place;
} entry;

/* A matrix as it was read, and its float64 copy in the same order. */
typedef struct set {
    array stored, wide;
} set;

static bool is_wide_integer(const array *a) {
    return a->dtype == MIDSPAN_INT64 || a->dtype == MIDSPAN_UINT64;
}

/* The element minus array_value(), exactly. */
static double lost_in_rounding(const array *a, int64_t index) {
    if (!is_wide_integer(a))
        return 0;
    uint64_t bits = array_bits(a, index), low = bits & UINT32_MAX;
    double high = a->dtype == MIDSPAN_INT64 ? (double)(int64_t)(bits - low) : (double)(bits - low);
    return high - (high + (double)low) + (double)low;
}

static bool would_round(const array *a) {
    for (int64_t i = 0, count = is_wide_integer(a) ? array_count(a) : 0; i < count; i++)
        if (lost_in_rounding(a, i) != 0)
            return true;
    return false;
}

static bool widen(set *s) {
    s->wide = s->stored;
    s->wide.dtype = MIDSPAN_FLOAT64;
    s->wide.boolean = s->wide.byte_swapped = false;
    s->wide.allocation = NULL;
    if (!array_allocate(&s->wide, "the input as float64"))
        return false;
    double *values = s->wide.data;
    for (int64_t i = 0, count = array_count(&s->stored); i < count; i++) {
        double value = array_value(&s->stored, i);
        values[i] = s->stored.boolean ? value != 0 : value;
    }
    return true;
}

/* Returns how many finite values the column has, or 0 if float64 holds them all. */
static size_t gather(const set *sets, int count, int64_t column, entry *entries) {
    size_t size = 0;
    bool rounds = false;
    for (const set *s = sets; s < sets + count; s++) {
        int64_t rows = s->wide.shape[0], width = s->wide.shape[1];
        for (int64_t row = 0; row < rows; row++) {
            int64_t i = s->wide.column_major ? column * rows + row : row * width + column;
            double *place = (double *)s->wide.data + i, lost = lost_in_rounding(&s->stored, i);
            if (isfinite(*place))
                entries[size++] = (entry){*place, lost, place};
            rounds |= lost != 0;
        }
    }
    return rounds ? size : 0;
}

static double difference(const entry *a, const entry *b) {
    return (a->rounded - b->rounded) + (a->lost - b->lost);
}

static int compare(const void *a, const void *b) {
    double gap = difference(a, b);
    return (gap > 0) - (gap < 0);
}

static bool keeps_gaps(const entry *sorted, size_t size) {
    for (const entry *e = sorted + 1; e < sorted + size; e++) {
        double gap = difference(e, e - 1);
        if (fabs(*e->place - *e[-1].place - gap) > GAP_TOLERANCE * gap)
            return false;
    }
    return true;
}

/* Returns what is wrong with the column's integers, or null if its stand-ins serve. */
static const char *mend_column(const arguments *a, entry *entries, size_t size) {
    if (a->metric != MIDSPAN_MINKOWSKI && a->metric != MIDSPAN_HAMMING)
        return "that float64 cannot hold, as this metric needs";
    qsort(entries, size, sizeof *entries, compare);
    if (a->metric == MIDSPAN_HAMMING || a->p == 0) { /* Ranks keep equality. */
        *entries->place = 0;
        for (entry *e = entries + 1; e < entries + size; e++)
            *e->place = *e[-1].place + compare(e, e - 1);
        return NULL;
    }
    if (keeps_gaps(entries, size))
        return NULL;
    for (entry *e = entries; e < entries + size; e++)
        *e->place = difference(e, &entries[size / 2]);
    return keeps_gaps(entries, size)
               ? NULL
               : "too far apart for float64 to keep the differences of the close ones";
}

static bool mend(const job *j, const set *sets, int count) {
    size_t rows = (size_t)sets[0].wide.shape[0] + (count > 1 ? (size_t)sets[1].wide.shape[0] : 0);
    entry *entries = calloc(rows, sizeof *entries);
    if (!entries)
        return FAIL(j->input.name, 0, "out of memory for a column of large integers");
    const char *fault = NULL;
    int64_t column = 0;
    while (!fault && column < sets[0].wide.shape[1]) {
        size_t size = gather(sets, count, column++, entries);
        fault = size ? mend_column(j->arguments, entries, size) : NULL;
    }
    free(entries);
    return !fault ||
           FAIL(would_round(&sets[0].stored) ? j->input.name : j->second.name, 0,
                "column %" PRId64 " has integers %s; to round them, save the array as float64",
                column, fault);
}

bool integers_make_float(job *j) {
    array *arrays[] = {&j->input.array, &j->second.array};
    int count = j->arguments->second ? 2 : 1;
    /* Rounding makes no integer 0, which is all that Jaccard's distance asks. */
    bool rounds = j->arguments->metric != MIDSPAN_JACCARD &&
                  (would_round(arrays[0]) || would_round(arrays[1]));
    set sets[] = {{.stored = *arrays[0]}, {.stored = *arrays[1]}};
    bool done = true;
    for (int i = 0; i < count && done; i++)
        if (rounds || !(is_float(arrays[i]->dtype) || arrays[i]->boolean))
            done = widen(&sets[i]);
    done = done && (!rounds || mend(j, sets, count));
    for (int i = 0; i < count; i++) {
        if (sets[i].wide.allocation) {
            array_free(arrays[i]);
            *arrays[i] = sets[i].wide;
        }
    }
    return done;
}
