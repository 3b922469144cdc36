/* The sliding kernels: one table for each key width and instruction set. Keys and their slack are
 * as in select/kernels.h. */
#ifndef MS_WINDOW_KERNELS_H
#define MS_WINDOW_KERNELS_H

#include "select/kernels.h"

enum { MS_LARGEST_SQUARE = 7 };

/* The fraction's top bit is the one below infinity's lowest. */
MS_INLINE int64_t ms_quiet_nan_key(int64_t infinity) {
    return infinity | infinity >> 1;
}

/* Batcher's odd-even merge of sorted runs of `first` and `second` wires, which lie end to end. Its
 * stages compare wires `distance` apart, from the power of two that holds either run down to 1.
 * This says whether a stage compares `wire` with the one that far above it. */
MS_INLINE bool ms_merge_compares(int first, int second, int distance, int wire) {
    const int from_seam = wire - first;
    const int residue = from_seam & (distance - 1);
    const bool opening = distance >= first && distance >= second;
    return from_seam + distance < second && (opening || (from_seam & distance)) &&
           residue < second && residue >= distance - first;
}

MS_INLINE int ms_merge_stages(int first, int second) {
    return 32 - __builtin_clz(2 * (unsigned)ms_max(first, second) - 1);
}

/* A network works on slots of one cache line, which hold a key from each of as many windows. */
enum { MS_SLOT_BYTES = MS_CACHE_LINE };

/* Orders slots `a` and `b` into `low` and `high`. */
typedef struct ms_exchange {
    uint16_t a, b, low, high;
} ms_exchange;

/* Ties a slot to the line that lies `offset` bytes from the corner of a tile. */
typedef struct ms_port {
    int32_t offset;
    int32_t slot;
} ms_port;

typedef struct ms_program {
    const ms_port *inputs, *outputs;
    const ms_exchange *exchanges;
    int64_t input_count, output_count, exchange_count;
} ms_program;

/* Keys in rows of `pitch`, where a window's neighbours along a row lie `step` apart. */
typedef struct ms_image {
    const void *keys;
    int64_t pitch;
    int64_t step;
    int64_t rows; /* of results; even */
    int64_t columns;
} ms_image;

typedef struct ms_window_kernels {
    /* The medians of square windows, each at the place of its first key. */
    void (*filter_squares)(const ms_image *image, int side, void *results);
    /* Reads all of a tile's inputs before it writes an output. */
    void (*run_program)(const ms_program *program, const char *from, char *to, void *slots);

    /* Each of the first `count` keys takes the magnitude of the one `distance` further on, if that
     * is larger than its own. So a NaN spreads. */
    void (*spread_nans)(void *keys, int64_t count, int64_t distance);
    /* Makes a result NaN where the key at its place is one. */
    void (*copy_nans)(void *results, const void *keys, int64_t count, int64_t infinity);

    void (*fill)(void *keys, int64_t count, int64_t key);
    /* The reverse of the selection's load(). Contiguous elements may replace their own keys, if
     * they fill whole vectors. */
    void (*store)(const ms_matrix *to, const ms_key_format *format, const void *keys,
                  int64_t pitch);
} ms_window_kernels;

#endif
