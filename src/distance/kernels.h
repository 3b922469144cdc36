/* What the distance kernels offer, once for each instruction set and precision.
 *
 * Kernels see rectangles of pairs, in which a table of partners says which results are wanted. They
 * do not allocate, start threads or fail. A pair's result depends on the data, the shape and the
 * regime, never on how the work is cut up. Untyped pointers are to the working precision. */
#ifndef MS_DISTANCE_KERNELS_H
#define MS_DISTANCE_KERNELS_H

#include "distance/metric.h"

/* ---- Many rows: they are packed in panels, and lanes are different rows ---- */

/* Two loads at nearly the same place in their pages compete for a cache set. This many bytes
 * between panels or copied rows keep most apart: 15% at p = 1 and 128 columns on Zen 3. */
enum { MS_STAGGER_BYTES = 17 * MS_CACHE_LINE };

/* A few rows, column by column. One that is not padded to the full `panel_rows` has a smaller step.
 * Its spare lanes read on into the next column, so a column of zeros follows it. */
typedef struct ms_panel {
    void *values;
    int64_t step; /* values from one column to the next */
    int64_t first_row;
    void *norms;    /* one for each row; kernels/norms.inc says what it means for each term */
    ms_form *forms; /* likewise, if the metric has them */
} ms_panel;

typedef struct ms_columns {
    const void *values;
    int64_t step;
} ms_columns;

/* The Gram form, d^2 = |a|^2 + |b|^2 - 2 a.b, about a centre. Its counterpart at p = 1 is
 * d = 2 sum max(a, b) - sum a - sum b, in fixed point; and at p = inf, the largest difference in
 * the columns where a or b is an outlier. */
typedef struct ms_gram {
    void *centre; /* a value for each column */
    double unit;  /* of the fixed point; or how far from the centre the outliers begin */
    bool centred; /* else the centre is 0, and is not read */
} ms_gram;

/* Rows with forms are centred as they are packed. Others are packed as they are, as a repair needs
 * their exact differences, and each chunk gets a centred copy. */
MS_INLINE bool ms_centres_chunks(const ms_metric *metric, const ms_gram *gram) {
    return gram && gram->centred && !ms_has_forms(metric);
}

/* In fixed point a value is under this many units from the centre, and a term is off by up to 1.25
 * units. That is within 8e-6 of a distance whose terms average MS_LEAST_MEAN_UNITS. */
enum { MS_REACH_UNITS = 1 << 22, MS_LEAST_MEAN_UNITS = 156250 };

/* The rows that are sampled for the centre. The first few are tried against all of them. */
enum { MS_GRAM_SAMPLE_ROWS = 24, MS_TRIED_ROWS = 12 };
enum { MS_ABOUT_ZERO = MS_TRIED_ROWS, MS_ABOUT_CENTRE, MS_TRIAL_SUMS };

/* What some columns of the sample add up to. */
typedef struct ms_gram_trial {
    double offset; /* the centre's squared length */
    double spread; /* the sum of the variances */
    double reach;  /* the largest difference from the centre, in fixed point only */
    int64_t outliers;
    double sums[MS_TRIAL_SUMS][MS_GRAM_SAMPLE_ROWS]; /* from each tried row, then the norms */
} ms_gram_trial;

MS_INLINE void ms_add_to_trial(const ms_metric *metric, double *sum, double value) {
    *sum = !ms_term_is_max(metric->term) ? *sum + value : value > *sum ? value : *sum;
}

/* Packing a row costs as much as the sums across lanes of about this many queries. */
enum { MS_MOST_UNPACKED_QUERIES = 4 };

/* A panel of `a` against one of `b`, over one chunk of columns; by strips, over all. */
typedef struct ms_square {
    const ms_operands *job;
    const ms_gram *gram; /* null for the direct form */
    ms_term term;
    ms_panel i;
    ms_panel j;
    ms_columns i_chunk; /* the same from the chunk's first column, centred if need be */
    ms_columns j_chunk;
    int64_t columns;
    bool first; /* of the chunks */
    bool last;
    const ms_partners *partners; /* for each row of the i panel */
    int64_t begin;               /* the rows that have any; tiles may round these outwards */
    int64_t end;
    bool tame;       /* the metric has a least tame size, and all values are */
    bool ragged;     /* not all of those want the whole j panel */
    uintptr_t ahead; /* input that will be packed next, to be fetched meanwhile */
    int64_t ahead_bytes;
    void *totals;
    int64_t pitch; /* values from one row of totals to the next */
    char *results; /* where the partners' places count from; if null, results replace totals */
} ms_square;

/* ---- Few rows: lanes run along the columns, a chunk of all rows at a time ---- */

/* A sum and its rounding error so far, or a maximum. */
typedef struct ms_partial {
    double sum;
    double lost;
} ms_partial;

MS_INLINE void ms_partial_add(ms_partial *partial, ms_term term, double value) {
    if (ms_term_is_max(term)) {
        if (value > partial->sum || value != value)
            partial->sum = value;
        return;
    }
    const double addend = value + partial->lost;
    const double sum = partial->sum + addend;
    partial->lost = sum - sum == 0 ? addend - (sum - partial->sum) : 0;
    partial->sum = sum;
}

/* A chunk is padded to a multiple of this many vectors. */
enum { MS_CHUNK_VECTORS = 4 };
/* Tasks that share a chunk each take a stripe of the first set: a multiple of this many rows. */
enum { MS_STRIPE_ROWS = 12 };

/* One pass over the columns. The arrays have a place for each pair, padded to whole vectors. */
typedef struct ms_pass {
    ms_term term;
    int64_t chunk;               /* columns; at most the metric's chunk for each lane */
    int64_t pitch_bytes;         /* between the rows of a copied chunk */
    const ms_partners *partners; /* for each row of `a` */
    const ms_form *forms;        /* of the rows of `a`, then of `b` unless that is `a` */
    int64_t pairs;
    bool *wanted; /* the other pairs get no particular result */
    void *totals;
    void *largest; /* or the divisors */
    void *results;
} ms_pass;

typedef enum ms_stage { MS_STAGE_PLAIN, MS_STAGE_LARGEST, MS_STAGE_SCALED } ms_stage;

typedef struct ms_distance_kernels {
    int real_size;
    int lanes;
    int panel_rows;
    int tile_rows;
    int product_tile_rows;

    /* Packs some columns of a panel, from the start of its values, padding it with zero rows. Its
     * forms are known already. */
    void (*pack)(const ms_operands *job, const ms_gram *gram, const ms_points *x,
                 const ms_panel *panel, midspan_range columns);
    /* Turns -0 into +0, in whole vectors, and tells whether all values are tame. */
    bool (*survey)(const ms_metric *metric, void *values, int64_t count);
    /* Sets those columns of the centre, and tries them; given a unit, it counts their outliers
     * instead. Scratch holds a chunk of the sample. */
    void (*try_gram)(const ms_operands *job, const ms_points *sample, ms_form *forms,
                     midspan_range columns, const ms_gram *gram, ms_gram_trial *trial,
                     void *scratch);
    /* Over some columns, as for `pack`. The norms of all columns are the sums of such parts. */
    void (*find_norms)(const ms_operands *job, const ms_gram *gram, const ms_panel *panel,
                       midspan_range columns);
    /* Joins `count` runs of a panel's worth of values, `bytes` apart, as totals of this term. */
    void (*join)(ms_term term, void *to, const char *parts, int64_t bytes, int64_t count);
    /* Copies the square's columns of a chunk about the centre. `to` has room for one more. */
    void (*centre)(const ms_square *square, int64_t column, ms_columns chunk, void *to);
    void (*add_square)(const ms_square *square);
    /* Moves the totals into those at `folded`, and leaves the rounding error or, last, the sum. */
    void (*fold_square)(const ms_square *square, void *folded, bool first);
    /* At p = 1 or 2 or for the cosine, sets the totals to the results of all of `a` against a full
     * j panel, straight from rows in the working precision. False if any cannot be trusted. */
    bool (*find_unpacked)(const ms_square *square);

    /* Adds the columns to each wanted pair's partial in those rows; scratch holds a padded chunk.
     */
    void (*add_columns)(const ms_operands *job, const ms_pass *pass, midspan_range rows,
                        midspan_range columns, ms_partial *partials, void *scratch);
    /* Writes the wanted pairs' results, and clears `wanted` for the final ones. True if not all. */
    bool (*finish_pairs)(const ms_metric *metric, const ms_pass *pass, ms_stage stage);

    void (*find_form)(const ms_operands *job, const ms_points *x, int64_t row, ms_form *form);
    /* The last resort, for a pair that no stage could finish. */
    double (*settle_pair)(const ms_operands *job, int64_t i, int64_t j, const ms_form *i_form,
                          const ms_form *j_form);

    /* Lists the places of the values that are not above a bound, or `each` above its own. Both
     * arrays are read to the end of a vector. */
    int (*find_at_most)(const void *values, int count, const void *bounds, bool each,
                        uint16_t *found);
    void (*transpose)(char *to, int64_t to_bytes, const void *values, int64_t pitch, int64_t rows,
                      int64_t columns);

    /* Convert `count` values: of x, `stride` bytes apart; and to elements from number `first`. */
    void (*load)(void *to, const ms_points *x, const char *from, int64_t stride, int64_t count);
    void (*store)(const ms_vector *out, int64_t first, const void *values, int64_t count);
} ms_distance_kernels;

#endif
