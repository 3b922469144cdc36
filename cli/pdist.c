/* midspan pdist, which holds one range of its result at a time. */
#include "points.h"
#include "progress.h"
#include "report.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>

/* The entry for rows i < j. */
static int64_t pair_index(int64_t rows, int64_t i, int64_t j) {
    return i * (2 * rows - i - 1) / 2 + (j - i - 1);
}

static bool compute(const job *j, int64_t start, const array *piece, share covered) {
    const arguments *a = j->arguments;
    band all;
    midspan_tensor out = array_view(piece, NULL);
    midspan_range range = {start, start + piece->shape[0]};
    midspan_pdist_options options = {.squared = a->squared,
                                     .metric = a->metric,
                                     .range = &range,
                                     .execution = job_execution(&covered)};
    return job_check(j, midspan_pdist(points_all(&all, &j->input.array), a->p, &out, &options));
}

static bool stream_pairs(const job *j, const array *pairs, writer *w) {
    int64_t total = pairs->shape[0], length = points_part_length(j->input.array.shape[0]);
    array piece = {.dtype = pairs->dtype, .rank = 1, .shape = {smaller(length, total)}};
    bool done = array_allocate(&piece, "a range of distances");
    for (int64_t start = 0; done && start < total; start += length) {
        piece.shape[0] = smaller(length, total - start);
        double from = (double)start / (double)total;
        double to = (double)(start + piece.shape[0]) / (double)total, middle = (from + to) / 2;
        done =
            compute(j, start, &piece, (share){from, middle}) && writer_add(w, &piece, middle, to);
    }
    array_free(&piece);
    return done;
}

/* Inlined for each size, so that the copies are single moves. */
static inline __attribute__((always_inline)) void fill_band_of(size_t size, const char *pairs,
                                                               int64_t first, const array *part) {
    int64_t rows = part->shape[1], stop = first + part->shape[0];
    char *data = part->data;
    for (int64_t j = 0; j < stop; j++)
        for (int64_t i = j < first ? first : j + 1; i < stop; i++)
            memcpy(data + (size_t)((i - first) * rows + j) * size,
                   pairs + (size_t)pair_index(rows, j, i) * size, size);
    for (int64_t i = first; i < stop; i++) {
        char *diagonal = data + (size_t)((i - first) * rows + i) * size;
        memset(diagonal, 0, size);
        memcpy(diagonal + size, pairs + (size_t)pair_index(rows, i, i + 1) * size,
               (size_t)(rows - i - 1) * size);
    }
}

/* The rows of the symmetric matrix from `first` on. */
static void fill_band(const array *pairs, int64_t first, const array *part) {
    size_t size = midspan_dtype_size(pairs->dtype);
    if (size == 2)
        fill_band_of(2, pairs->data, first, part);
    else if (size == 4)
        fill_band_of(4, pairs->data, first, part);
    else
        fill_band_of(8, pairs->data, first, part);
}

static bool write_square(job *j, const array *pairs) {
    int64_t rows = j->input.array.shape[0];
    array part = {.dtype = pairs->dtype, .rank = 2, .shape = {rows, rows}};
    bool done = writer_begin(&j->result, &part);
    int64_t height = part.shape[0] = smaller(rows, points_part_length(rows) / (rows + 1) + 1);
    done = done && array_allocate(&part, "rows of the matrix");
    progress_begin("writing");
    for (int64_t first = 0; done && first < rows; first += height) {
        part.shape[0] = smaller(height, rows - first);
        fill_band(pairs, first, &part);
        done = writer_add(&j->result, &part, (double)first / (double)rows,
                          (double)(first + part.shape[0]) / (double)rows);
    }
    array_free(&part);
    return done;
}

/* A row of the matrix needs an entry from every row before it, so the pairs wait in a file.
 * Bands of midspan_cdist would need none, but would not be exactly symmetric. */
static bool write_square_by_file(job *j, array *pairs) {
    writer scratch = {.npy = true};
    bool done =
        sink_open_scratch(&scratch.sink, &j->result.sink) && stream_pairs(j, pairs, &scratch);
    if (done) {
        size_t bytes = (size_t)array_bytes(pairs);
        pairs->data = mmap(NULL, bytes, PROT_READ, MAP_SHARED, scratch.sink.descriptor, 0);
        if (pairs->data == MAP_FAILED) {
            done = FAIL(scratch.sink.name, 0, "cannot map the distances: %s", strerror(errno));
        } else {
            done = write_square(j, pairs);
            munmap(pairs->data, bytes);
        }
    }
    sink_close(&scratch.sink);
    return done;
}

bool run_pdist(job *j) {
    if (!points_prepare(j))
        return false;
    int64_t rows = j->input.array.shape[0];
    array square = {.dtype = points_result_type(j), .rank = 2, .shape = {rows, rows}};
    if (array_bytes(&square) < 0)
        return FAIL(j->input.name, 0, "the size of the result overflows for %" PRId64 " rows",
                    rows);
    array pairs = {.dtype = square.dtype, .rank = 1, .shape = {rows * (rows - 1) / 2}};
    progress_begin("pdist");
    if (!j->arguments->square)
        return writer_begin(&j->result, &pairs) && stream_pairs(j, &pairs, &j->result);
    if (pairs.shape[0] > points_part_length(rows))
        return write_square_by_file(j, &pairs);
    bool done = array_allocate(&pairs, "the distances") && compute(j, 0, &pairs, (share){0, 1}) &&
                write_square(j, &pairs);
    array_free(&pairs);
    return done;
}
