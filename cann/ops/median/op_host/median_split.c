#include "median_split.h"

#include <stddef.h>

enum {
    /* On A2, Select's scratch is part of the buffer. Ascend 950 has a larger one, all of it free.
     */
    A2_BUFFER_BYTES = 192 * 1024,
    SELECT_SCRATCH_BYTES = 8 * 1024,
    SMALLEST_BUFFER_BYTES = 32 * 1024,
    LARGEST_BUFFER_BYTES = 248 * 1024,
    MOST_CORES = 128,
    CHUNK_STEP = 512,     /* whole blocks of marks */
    SMALLEST_SHARE = 512, /* a core with fewer elements would only add to the barriers' cost */
    PIECE_STEP = 4096, /* bytes: whole blocks of marks in any type, and whole repeats if strided */
    GOOD_PIECE = 16 * 1024, /* bytes: from here a copy has the full bandwidth */
    GATHER_CYCLES = 13,     /* for one repeat; the lanes' other calls take one */
    MOST_LANES = 512
};

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

static int64_t round_up(int64_t a, int64_t step) {
    return divide_up(a, step) * step;
}

/* Keys, their low words for int64, and two spare buffers. */
static int64_t bytes_per_key(int element_bytes) {
    return element_bytes == 8 ? 16 : 12;
}

/* Two bit masks add a quarter of a byte to each key. */
static int64_t chunk_bytes(int64_t keys, int element_bytes) {
    return keys * bytes_per_key(element_bytes) + keys / 4;
}

/* The most keys that fit in `room` beside two pieces. */
static int32_t longest_chunk(int64_t room, int64_t piece_bytes, int element_bytes) {
    return (int32_t)((room - 2 * piece_bytes) / chunk_bytes(CHUNK_STEP, element_bytes) *
                     CHUNK_STEP);
}

static int64_t widest_tile(int64_t length, int element_bytes, int64_t budget) {
    /* A lane also keeps two inputs, its marks and four words of its own. */
    int64_t lane = length * (bytes_per_key(element_bytes) + 2 * element_bytes + 1) + 16;
    return smaller(budget / lane, MOST_LANES) / MEDIAN_REPEAT_WORDS * MEDIAN_REPEAT_WORDS;
}

static void split_lanes(MedianSplit *split, int cores, int64_t widest) {
    MedianTilingData *data = &split->data;
    int64_t per_core = divide_up(data->outer * data->inner, cores);
    int64_t lanes = smaller(widest, round_up(per_core, MEDIAN_REPEAT_WORDS));
    if (data->inner <= MEDIAN_NARROW_INNER) {
        data->tasks = divide_up(data->outer, lanes / data->inner);
    } else {
        int64_t tiles = divide_up(data->inner, lanes);
        lanes = round_up(divide_up(data->inner, tiles), MEDIAN_REPEAT_WORDS);
        data->tasks = data->outer * divide_up(data->inner, lanes);
    }
    data->lanes = (int32_t)lanes;
    data->chunk = (int32_t)(lanes * data->length);
    split->key = MEDIAN_KEY_LANES;
    split->blocks = (int)smaller(cores, data->tasks);
}

/* Batcher's count of exchanges: exact for a power of two, and a little high between. */
static int64_t exchanges(int64_t count) {
    int64_t levels = 0;
    while (INT64_C(1) << levels < count)
        levels++;
    return count * (levels * levels - levels + 4) / 4 - 1;
}

/* Lanes never wait on the scalar pipe, but a tile costs the same however few of them have a row. So
 * they are used wherever that leaves them ahead of a sort, in vector cycles for float32. The sweep
 * in tests/ascend/median/counts.cpp holds these sums against the model. */
static bool lanes_beat_a_sort(const MedianSplit *split, int cores) {
    const MedianTilingData *data = &split->data;
    const int64_t length = data->length;
    const int64_t lower = (length + 1) / 2;
    const bool gathers = data->inner == 1 ? length % 8 != 0 : data->inner <= MEDIAN_NARROW_INNER;
    /* A position is placed, and takes 12 calls to become a key and to be found again. */
    const int64_t repeat = length * (12 + (gathers ? GATHER_CYCLES : 1)) + length / 2 +
                           2 * (exchanges(lower) + exchanges(length - lower)) + 2 * GATHER_CYCLES;
    const int64_t tiles = divide_up(data->tasks, split->blocks);
    const int64_t clearing = smaller(tiles, 2) * length;
    const int64_t ours = data->lanes / MEDIAN_REPEAT_WORDS * (tiles * repeat + clearing);
    /* Sort32, and the one merge of a longer row, take two values a cycle. A row also needs indices,
     * and perhaps padding and gathering. */
    const int64_t row = round_up(length, 32) / (length > 32 ? 1 : 2) + 1 + (length % 32 != 0) +
                        (data->inner == 1 ? 0 : GATHER_CYCLES);
    return ours <= data->outer * data->inner / cores * row;
}

static bool try_lanes(MedianSplit *split, int element_bytes, int cores, int64_t budget) {
    const int64_t length = split->data.length;
    int64_t widest = length <= MEDIAN_SHORT_LENGTH ? widest_tile(length, element_bytes, budget) : 0;
    /* Narrower tiles may spread more evenly over the cores. */
    for (; widest > 0; widest -= MEDIAN_REPEAT_WORDS) {
        MedianSplit lanes = *split;
        split_lanes(&lanes, cores, widest);
        if (lanes_beat_a_sort(&lanes, cores)) {
            *split = lanes;
            return true;
        }
    }
    return false;
}

static void split_rows(MedianSplit *split, bool global, int element_bytes, int cores,
                       int64_t budget) {
    MedianTilingData *data = &split->data;
    const int64_t room =
        budget - MEDIAN_ROW_RESULTS * 16 - (MEDIAN_SAMPLES + cores) * MEDIAN_BLOCK_BYTES;
    const int32_t capacity = longest_chunk(room, PIECE_STEP, element_bytes);
    int64_t share = data->length;
    int64_t mail_bytes = 0;
    /* Where dealing rows would leave most cores idle for long, they share each row. */
    if (global || (data->tasks <= cores / 4 && data->length > capacity)) {
        split->key = MEDIAN_KEY_GLOBAL;
        split->blocks = (int)smaller(cores, divide_up(data->length, SMALLEST_SHARE));
        share = divide_up(data->length, split->blocks);
        mail_bytes = 2 * split->blocks * MEDIAN_BLOCK_BYTES;
    } else {
        split->key = MEDIAN_KEY_ROWS;
        split->blocks = (int)smaller(cores, data->tasks);
    }
    /* Staying on chip, or coming back after one round, is worth small pieces. */
    const int32_t longest = share <= 2 * capacity
                                ? capacity
                                : longest_chunk(room, smaller(GOOD_PIECE, room / 4), element_bytes);
    data->chunk = (int32_t)smaller(longest, round_up(share, CHUNK_STEP));
    data->spill = share > data->chunk ? round_up(share, CHUNK_STEP) : 0;
    const int64_t left = room - chunk_bytes(data->chunk, element_bytes);
    data->piece_bytes = (int32_t)(left / 2 / PIECE_STEP * PIECE_STEP);
    split->workspace_bytes = 2 * data->spill * 4 * split->blocks + mail_bytes;
}

static const char *check_shape(int64_t outer, int64_t length, int64_t inner, int element_bytes,
                               bool global) {
    const int64_t most_elements = INT64_C(1) << 48;
    if (element_bytes != 1 && element_bytes != 2 && element_bytes != 4 && element_bytes != 8)
        return "an element must have 1, 2, 4 or 8 bytes";
    if (outer < 0 || length < 0 || inner < 0)
        return "a size is negative";
    if (length == 0 && !global)
        return "the reduced axis is empty";
    if (outer == 0 || length == 0 || inner == 0)
        return NULL;
    if (outer > most_elements / length / inner)
        return "the input has more than 2^48 elements";
    /* A strided copy's gap has 32 bits. */
    if (length > 1 && inner > UINT32_MAX / element_bytes)
        return "neighbours along the reduced axis are 4 GiB or more apart";
    return NULL;
}

const char *median_split(int64_t outer, int64_t length, int64_t inner, int element_bytes,
                         bool with_indices, int cores, int64_t buffer_bytes, MedianSplit *out) {
    bool global = !with_indices && outer == 1 && inner == 1;
    const char *fault = check_shape(outer, length, inner, element_bytes, global);
    if (fault)
        return fault;
    if (!with_indices && !global)
        return "a median without indices must be over the whole input";
    if (cores < 1 || cores > MOST_CORES)
        return "the core count must be from 1 to 128";
    if (buffer_bytes < SMALLEST_BUFFER_BYTES)
        return "the on-chip buffer must have at least 32 KiB";
    if (!out)
        return "the split to fill is null";

    int64_t budget = buffer_bytes <= A2_BUFFER_BYTES ? buffer_bytes - SELECT_SCRATCH_BYTES
                                                     : smaller(buffer_bytes, LARGEST_BUFFER_BYTES);
    int64_t rows = outer * inner;
    MedianSplit split = {{outer, length, inner, rows, 0, 0, 0, 0}, MEDIAN_KEY_COPY, 1, 0};
    if (rows == 0 || length <= 1) {
        /* A value and its index. */
        split.data.chunk = (int32_t)(budget / 16 / CHUNK_STEP * CHUNK_STEP);
        split.blocks = rows == 0 ? 1 : (int)smaller(cores, divide_up(rows, SMALLEST_SHARE));
    } else if (global || !try_lanes(&split, element_bytes, cores, budget)) {
        split_rows(&split, global, element_bytes, cores, budget);
    }
    *out = split;
    return NULL;
}
