/* The selection kernels: one table for each key width and instruction set.
 *
 * A key is a signed integer of the element's width that orders as the element does. A float's key
 * is its magnitude bits, negated if the sign is set, so -0 and +0 share one. An unsigned integer's
 * key has its top bit flipped. A time's key is one less than its ticks, which wraps NaT to the top.
 * Single keys travel sign-extended to int64_t.
 *
 * Every buffer of keys needs MS_KEY_SLACK bytes after its last key: kernels read them, ignoring
 * what they find, and write them in the buffers that they fill. */
#ifndef MS_SELECT_KERNELS_H
#define MS_SELECT_KERNELS_H

#include "select/question.h"

enum { MS_KEY_SLACK = 256 }; /* four of the widest vectors, as kernels read in fours */

typedef struct ms_key_format {
    int64_t infinity; /* the key of +inf; 0 for an integer type */
    int64_t flip;     /* the smallest key for an unsigned type, else 0 */
    bool swapped;
    bool timed; /* only the loading kernels take such elements */
} ms_key_format;

/* For passing keys where elements are expected. */
static const ms_key_format ms_already_keys = {0};

MS_INLINE int64_t ms_largest_key(int item_size) {
    return INT64_MAX >> (64 - 8 * item_size);
}

/* Of what deviate() gives. */
MS_INLINE ms_key_format ms_format_of_distances(const ms_key_format *format, int item_size) {
    return (ms_key_format){format->infinity,
                           .flip = format->infinity ? 0 : ~ms_largest_key(item_size)};
}

/* Elements of the input. Steps are in bytes. */
typedef struct ms_matrix {
    const char *data;
    int64_t rows;
    int64_t columns;
    int64_t row_step;
    int64_t column_step;
} ms_matrix;

/* How many keys lie below a range, and how many in it. */
typedef struct ms_census {
    int64_t below;
    int64_t inside;
} ms_census;

enum { MS_MOST_RANGES = 8 };

typedef struct ms_censuses {
    int64_t below[MS_MOST_RANGES];
    int64_t inside;
} ms_censuses;

typedef struct ms_select_scratch {
    void *first;           /* room for as many keys as there are */
    void *second;          /* the same */
    const void *ahead;     /* null, or as many bytes as the keys fill, to prefetch */
    bool distrust_samples; /* start as if a sample had misled, for tests */
} ms_select_scratch;

/* The key of a rank, and the next if the rank lies between two; else the same again. */
typedef struct ms_key_pair {
    int64_t lower;
    int64_t upper;
} ms_key_pair;

/* One of several slices that are screened side by side. */
typedef struct ms_screened_column {
    ms_key_pair range;
    ms_key_pair middles; /* if the range is one of distances from their mean */
    ms_census census;
} ms_screened_column;

/* Where screen_columns() keeps what it finds. */
typedef struct ms_column_lists {
    ms_screened_column *columns;
    void *keys; /* a row for each column */
    int64_t pitch;
    int64_t room;    /* in a row; MS_SCREENED_ROWS or more */
    bool deviations; /* for float32 and float64 only */
    bool has_nan;
} ms_column_lists;

enum { MS_SCREENED_ROWS = 64, MS_WIDEST_GROUP_BYTES = 512 };

/* A key is clamped, moved towards zero by up to `gap`, and shifted. The bin of `low` is 0. */
typedef struct ms_bin_map {
    int64_t low, high, gap;
    int shift;
} ms_bin_map;

MS_INLINE int64_t ms_without_gap(int64_t key, int64_t gap) {
    return key - ms_clamp(key, -gap, gap);
}

enum { MS_BINNED_KEYS = 1024 };

typedef struct ms_binned_key {
    int64_t key;
    uint64_t bin;
} ms_binned_key;

/* A byte for each key, laid out as the keys are, that says whether it is left out. */
typedef struct ms_flags {
    const char *bytes; /* null if there is no mask */
    bool keep_if;      /* whether it is the bytes other than 0 that keep their keys */
} ms_flags;

/* Remembers the question's ranks for recent counts of kept elements. */
typedef struct ms_rank_cache {
    const void *context; /* of the question's rule */
    int64_t rows;        /* a power of two */
    int64_t *kept;       /* the count that each row is for, or -1 */
    ms_rank *ranks;
} ms_rank_cache;

/* Valid until the next call. */
MS_INLINE const ms_rank *ms_ranks_among(const ms_rank_cache *cache, const ms_question *question,
                                        int64_t kept) {
    const int64_t row = kept & (cache->rows - 1);
    ms_rank *ranks = cache->ranks + row * question->ranks;
    if (MS_LIKELY(cache->kept[row] == kept))
        return ranks;
    for (int64_t which = 0; which < question->ranks; which++)
        ranks[which] = ms_rank_among(question, cache->context, which, kept);
    cache->kept[row] = kept;
    return ranks;
}

/* Slices that lie side by side: key `position` of slice `s` is keys[position * pitch + s]. */
typedef struct ms_lane_tile {
    void *keys; /* starts on a cache line, as every row does */
    int64_t pitch;
    int64_t slices;
    bool has_nan;
    ms_flags flags;
    ms_rank_cache ranks;
    const char *source;     /* the element behind a key is at ... */
    int64_t slice_step;     /* ... source + s * slice_step ... */
    const int64_t *offsets; /* ... + offsets[position] */
    /* While key `position` of vector `v` of slices is sorted, this address is prefetched:
     * ahead + v * ahead_vector_step + position * ahead_position_step. */
    uintptr_t ahead;
    uintptr_t ahead_vector_step;
    uintptr_t ahead_position_step;
    void *sorted; /* room for ms_sorted_vectors() vectors, on a cache line */
    /* The results, in rows of `pitch` entries of the key's width. */
    void *lower;       /* the selected elements: a row for each rank */
    void *upper;       /* likewise, for a mean */
    void *positions;   /* if indexed */
    void *counts;      /* from sort_lanes(): how many elements took part */
    double *fractions; /* a row for each rank, unless null, as all lanes have the same */
    void *spreads;     /* for deviations: how far apart the middles are */
} ms_lane_tile;

/* What one rank of `count` slices is made from. */
typedef struct ms_neighbours {
    const char *lower; /* arrays of elements */
    const char *upper;
    int64_t count;
    const double *fractions; /* for a rule's ranks */
    int64_t fraction_step;   /* 0 if one serves all */
    const char *spreads;     /* for deviations of integers: the distances between the middles */
} ms_neighbours;

/* Two runs, each padded to a power of two and with a sentinel in front. */
MS_INLINE int64_t ms_sorted_vectors(int64_t length) {
    return 2 * (length + 1);
}

typedef struct ms_select_kernels {
    int lanes;
    int longest_network; /* the longest slice for which select_lanes() beats select() */

    /* Element (r, c) goes to keys[r * pitch + c]; nothing else is written. True if there is a NaN,
     * whose key is then out of order until order_nans() has run. */
    bool (*load)(const ms_matrix *from, const ms_key_format *format, void *keys, int64_t pitch);
    /* The same for the elements at from + offsets[i]. */
    bool (*load_scattered)(const char *from, const int64_t *offsets, int64_t count,
                           const ms_key_format *format, void *keys);
    /* Gives every NaN the largest key, and counts the keys that then have it. */
    int64_t (*order_nans)(void *keys, int64_t count, int64_t infinity);
    /* Puts `key` in the places that are left out, and counts them. */
    int64_t (*leave_out)(void *keys, int64_t count, ms_flags flags, int64_t key);
    /* Turns keys into those of their distances from the mean of the middles, or for integers from
     * the nearer middle, as unsigned. A NaN keeps the largest key. */
    void (*deviate)(void *keys, int64_t count, ms_key_pair middles, const ms_key_format *format);

    /* Counts the keys below `low`, and copies those from `low` to `high` to `kept`, which may be
     * `keys`.  */
    ms_census (*bracket)(const void *keys, int64_t count, int64_t low, int64_t high, void *kept);
    /* Quicker than bracket() where few are inside, and reads contiguous elements in the machine's
     * byte order with no slack. It keeps whole vectors, so `inside` counts some strays too. False,
     * with no valid result, if there is a NaN. */
    bool (*screen)(const void *elements, int64_t count, const ms_key_format *format, int64_t low,
                   int64_t high, void *kept, ms_census *census);
    /* The same for several ranges in one pass. `inside` counts the keys in any, with strays. */
    bool (*screen_several)(const void *elements, int64_t count, const ms_key_format *format,
                           const ms_key_pair *ranges, int range_count, void *kept,
                           ms_censuses *census);
    /* Screens each column of contiguous rows, a vector long or more, by its own range, and keeps
     * NaNs too. A kept key may be a stray that was not counted. Returns how many rows it took
     * before a list might overflow. */
    int64_t (*screen_columns)(const ms_matrix *from, const ms_key_format *format,
                              ms_column_lists *lists);
    /* Adds 1 to the count of each key's bin. This and the next take up to MS_BINNED_KEYS, and may
     * read that many. */
    void (*count_bins)(const void *keys, int64_t count, const ms_bin_map *map, uint32_t *counts);
    /* Lists the keys whose bins have a 1 in `wanted`, and not a 0. Returns their number. */
    int64_t (*sift_bins)(const void *keys, int64_t count, const ms_bin_map *map,
                         const uint8_t *wanted, ms_binned_key *found);
    /* The key of a rank, from 0. Linear in the worst case. */
    int64_t (*select)(const void *keys, int64_t count, int64_t rank,
                      const ms_select_scratch *scratch);
    /* The keys of several ranks, which share a first round. With a format, it reads elements as
     * screen() takes them, and is false if there is a NaN or it needs keys. */
    bool (*select_several)(const void *elements, int64_t count, const ms_key_format *format,
                           const ms_rank *ranks, int64_t rank_count,
                           const ms_select_scratch *scratch, ms_key_pair *keys);
    /* Given the key of `rank`, the key of rank + 1. */
    int64_t (*successor)(const void *keys, int64_t count, int64_t rank, int64_t key);
    int64_t (*count_below)(const void *keys, int64_t count, int64_t key);
    int64_t (*count_equal)(const void *keys, int64_t count, int64_t key);
    /* Where `key` occurs after *skip earlier matches; else -1, with the matches taken off *skip.
     * Needs no slack or alignment, so it also finds an element by its bits. */
    int64_t (*find)(const void *keys, int64_t count, int64_t key, int64_t *skip);

    /* For slices of up to `longest_network` keys, and one rank that is the same in every lane, or
     * the middle. It takes no masks, and no NaT. */
    void (*select_lanes)(const ms_lane_tile *tile, const ms_question *question,
                         const ms_key_format *format);
    /* For any question, and any length that a key can count. */
    void (*sort_lanes)(const ms_lane_tile *tile, const ms_question *question,
                       const ms_key_format *format);
    /* Writes contiguous results of a rule's ranks, as far as the vector unit can, and returns their
     * number. They are float64 if widened. */
    int64_t (*interpolate)(char *to, const ms_neighbours *from, const ms_key_format *format,
                           bool widened);
    /* Write a tile's results to an output, `step` bytes apart. */
    void (*store_elements)(char *to, int64_t step, const void *elements, int64_t count);
    void (*store_positions)(char *to, int64_t step, const void *positions, int64_t count);
} ms_select_kernels;

#endif
