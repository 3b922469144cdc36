/* The sliding kernels: one table for each key width and instruction set. Keys and their slack are
 * as in select/kernels.h. */
#ifndef MS_WINDOW_KERNELS_H
#define MS_WINDOW_KERNELS_H

#include "base/cancel.h"
#include "select/kernels.h"

enum { MS_LARGEST_SQUARE = 7 };

/* The fraction's top bit is the one below infinity's lowest. */
MS_INLINE int64_t ms_quiet_nan_key(int64_t infinity) {
    return infinity | infinity >> 1;
}

/* From 1 to `count` or more. */
MS_INLINE int ms_doublings_to(int count) {
    return 31 - __builtin_clz(2 * (unsigned)count - 1);
}

/* A network works on slots of one cache line, which hold a key from each of as many windows. */
enum {
    MS_SLOT_BYTES = MS_CACHE_LINE,
    MS_SLOT_UNIT = 8, /* a slot is known by its offset in these bytes, which an address can scale */
    MS_MOST_SLOTS = UINT16_MAX / (MS_SLOT_BYTES / MS_SLOT_UNIT),
    MS_LARGEST_KEY_SLOT = MS_SLOT_BYTES / MS_SLOT_UNIT,
    MS_WIDEST_STEP = 16,
};

/* Ties a slot to the line that lies `offset` bytes from the corner of a tile. */
typedef struct ms_port {
    int32_t offset;
    int32_t slot;
} ms_port;

/* The code is a series of a kind, a number of steps, and for each step the slots that it reads and
 * then those that it writes. A kind up to MS_WIDEST_STEP sorts that many bitonic values. One that
 * is n above picks the least of one value and the larger values of n pairs. */
typedef struct ms_program {
    ms_port *inputs, *outputs;
    int64_t input_count, output_count;
    const uint16_t *code, *end;
} ms_program;

/* Keys in rows of `pitch`, where a window's neighbours along a row lie `step` apart. */
typedef struct ms_image {
    const void *keys;
    int64_t pitch;
    int64_t step;
    int64_t rows; /* of results; even */
    int64_t columns;
} ms_image;

enum { MS_PLACE_BITS = 24, MS_MOST_SORTED_KEYS = 1 << MS_PLACE_BITS };

/* Where in its block the key of a sorted entry lies. */
MS_INLINE uint32_t ms_place_in(uint64_t entry) {
    return entry & (MS_MOST_SORTED_KEYS - 1);
}

enum {
    MS_DIGITS = 256,
    MS_FEWEST_BINS = 16, /* in a group of digits; a vector with more lanes has one for each */
    MS_MOST_MOVING_AXES = 3,
};

/* A histogram of digits for each of `count` columns, which lie `step` digits apart. */
typedef struct ms_histograms {
    void *counts; /* on a cache line; empty ones are zeroed */
    int64_t count;
    int64_t step;
} ms_histograms;

/* Odd, so that a column's groups fall in different cache sets. */
MS_INLINE int64_t ms_plane_columns(int64_t columns) {
    return columns | 1;
}

/* A window's median: its digit, from 0, and its rank among the window's keys with that digit. */
typedef struct ms_finding {
    uint32_t digit;
    int32_t rank;
} ms_finding;

/* A sorted block, with `size` keys for each digit. Coordinates have the lanes' width, and slack. */
typedef struct ms_buckets {
    int64_t size; /* whole vectors */
    int axes;
    const char *coordinates[MS_MOST_MOVING_AXES];
    int64_t side[MS_MOST_MOVING_AXES];
} ms_buckets;

/* A sorted block of `count` keys with one row of windows, which lie `pitch` keys apart. */
typedef struct ms_rank_slide {
    const void *keys;
    const uint64_t *sorted;
    int64_t count, side, windows, pitch;
    int64_t rank; /* the first of `planes` that are wanted */
    int planes;
    int64_t plane_bytes;
    char *ranks;          /* room for 32 bits for each key */
    uint64_t *members;    /* a cleared bit for each key */
    uint64_t *used_words; /* a cleared bit for each word of those */
} ms_rank_slide;

/* The gaps in a line up to the start of each window, and up to its end. Both have slack. */
typedef struct ms_gap_counts {
    const int32_t *before, *after;
    int64_t windows;
} ms_gap_counts;

typedef struct ms_window_kernels {
    int lanes;

    /* The medians of square windows, each at the place of its first key. */
    void (*filter_squares)(const ms_image *image, int side, void *results);
    /* Reads all of a tile's inputs before it writes an output. */
    void (*run_program)(const ms_program *program, const char *from, char *to, void *slots);

    /* Adds a row of digits to the columns, and takes another away unless it is null. */
    void (*tally_row)(const ms_histograms *columns, const int8_t *entering, const int8_t *leaving);
    /* Finds a rank in each window of `side` columns. A lane must hold the count of a window. */
    void (*search_row)(const ms_histograms *columns, int64_t side, int32_t rank, ms_finding *found);
    /* Turns each finding's rank into that in the block. The windows step along the first axis from
     * `starts`. */
    void (*locate_row)(const ms_buckets *buckets, const int64_t *starts, ms_finding *found,
                       int64_t windows);
    void (*slide_ranks)(const ms_rank_slide *slide, void *results, ms_cancel cancel);

    /* Each of the first `count` keys takes the magnitude of the one `distance` further on, if that
     * is larger than its own. So a NaN spreads. */
    void (*spread_nans)(void *keys, int64_t count, int64_t distance);
    /* Each key becomes a NaN if one lies among the `side` from it on. One pass, but a scalar one.
     */
    void (*spread_nans_far)(void *keys, int64_t count, int64_t side, int64_t infinity);
    /* Makes a result NaN where the key at its place is one. */
    void (*copy_nans)(void *results, const void *keys, int64_t count, int64_t infinity);

    /* Sets before[i + pitch] to before[i], plus 1 if key i is a NaN. */
    void (*count_gaps)(const void *keys, int32_t *before, int64_t pitch, midspan_range places,
                       int64_t infinity);
    /* Makes a gap the smallest key if the count before it is even, and else the largest. */
    void (*mark_gaps)(void *keys, const int32_t *before, int64_t pitch, int64_t count);
    /* Leaves each window's lower middle in the first plane and its upper one in the next. */
    void (*pick_middles)(const ms_gap_counts *counts, void *results, int planes,
                         int64_t plane_bytes);
    void (*blank_sparse)(const ms_gap_counts *counts, void *means, int32_t most_gaps, int64_t nan);
    /* From keys to elements, for floats. A lower key that is NaN gives itself. */
    void (*store_means)(void *means, const void *lower, const void *upper, int64_t count,
                        ms_key_format format);

    void (*fill)(void *keys, int64_t count, int64_t key);
    /* The reverse of the selection's load(). Contiguous elements may replace their own keys, if
     * they fill whole vectors. */
    void (*store)(const ms_matrix *to, const ms_key_format *format, const void *keys,
                  int64_t pitch);
} ms_window_kernels;

#endif
