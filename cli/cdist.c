/* midspan cdist and midspan nearest, which hold one band of their result's rows at a time. */
#include "points.h"
#include "progress.h"
#include "report.h"

#include <inttypes.h>
#include <string.h>

/* One file's neighbours take half the arithmetic in one part, so that part may have this many
 * entries for each row. */
enum { NEIGHBOURS_AT_ONCE = 64 };

static bool begin(const job *j, writer *w, const array *whole) {
    if (array_bytes(whole) < 0)
        return FAIL(j->input.name, 0, "the size of the result overflows for %" PRId64 " rows",
                    whole->shape[0]);
    return writer_begin(w, whole);
}

bool run_cdist(job *j) {
    if (!points_prepare(j))
        return false;
    const array *a = &j->input.array, *b = &j->second.array;
    int64_t rows = a->shape[0], width = b->shape[0];
    array part = {.dtype = points_result_type(j), .rank = 2, .shape = {rows, width}};
    bool done = begin(j, &j->result, &part);
    int64_t height = width ? larger(points_part_length(width) / width, 1) : rows;
    part.shape[0] = smaller(height, rows);
    done = done && array_allocate(&part, "rows of the matrix");
    progress_begin("cdist");
    for (int64_t first = 0; done && first < rows; first += height) {
        part.shape[0] = smaller(height, rows - first);
        share covered = points_computing(j, first, part.shape[0]);
        midspan_cdist_options options = points_options(j, &covered);
        midspan_tensor out = array_view(&part, NULL);
        band some, all;
        done = job_check(j, midspan_cdist(points_band(&some, a, first, part.shape[0]),
                                          points_all(&all, b), j->arguments->p, &out, &options)) &&
               points_write(&j->result, &part, covered);
    }
    array_free(&part);
    return done;
}

/* Shortens each row by the entry for the row itself, or by its last if duplicates came first. */
static void drop_own(array *distances, array *indices, int64_t first) {
    size_t size = midspan_dtype_size(distances->dtype), kept = 0;
    int64_t width = indices->shape[1], *index = indices->data;
    char *distance = distances->data;
    for (int64_t row = 0; row < indices->shape[0]; row++) {
        int64_t at = row * width;
        for (int64_t left = width - 1; left; at++) {
            if (index[at] == first + row)
                continue;
            memmove(distance + kept * size, distance + (size_t)at * size, size);
            index[kept++] = index[at];
            left--;
        }
    }
    distances->shape[1] = indices->shape[1] = width - 1;
}

/* The arrays have the band's shape. `others` is null for the whole of one file. */
static bool add_nearest(job *j, int64_t first, const array *others, array distances,
                        array indices) {
    share covered = points_computing(j, first, indices.shape[0]);
    midspan_cdist_options options = points_options(j, &covered);
    midspan_tensor distances_view = array_view(&distances, NULL);
    midspan_tensor indices_view = array_view(&indices, NULL);
    band some, all;
    if (!job_check(j, midspan_nearest(points_band(&some, &j->input.array, first, indices.shape[0]),
                                      others ? points_all(&all, others) : NULL, indices.shape[1],
                                      j->arguments->p, &distances_view, &indices_view, &options)))
        return false;
    if (indices.shape[1] > j->arguments->k)
        drop_own(&distances, &indices, first);
    return (!j->arguments->indices || writer_add(&j->indices, &indices, covered.to, covered.to)) &&
           points_write(&j->result, &distances, covered);
}

bool run_nearest(job *j) {
    if (!points_prepare(j))
        return false;
    bool own = !j->arguments->second;
    int64_t rows = j->input.array.shape[0], k = j->arguments->k;
    int64_t most = larger(points_others(j)->shape[0] - own, 0);
    if (k > most)
        return FAIL(own ? j->input.name : j->second.name, 0,
                    "-k is %" PRId64 ", which is more than the number of %s, %" PRId64, k,
                    own ? "other rows" : "rows", most);
    array distances = {.dtype = points_result_type(j), .rank = 2, .shape = {rows, k}};
    array indices = {.dtype = MIDSPAN_INT64, .rank = 2, .shape = {rows, k}};
    bool done = begin(j, &j->result, &distances) &&
                (!j->arguments->indices || begin(j, &j->indices, &indices));
    int64_t height = own && k <= NEIGHBOURS_AT_ONCE ? rows : larger(points_part_length(k) / k, 1);
    const array *others = own && height >= rows ? NULL : points_others(j);
    distances.shape[0] = indices.shape[0] = smaller(height, rows);
    distances.shape[1] = indices.shape[1] = k + (own && others);
    done = done && array_allocate(&distances, "the distances") &&
           array_allocate(&indices, "the indices");
    progress_begin("nearest");
    for (int64_t first = 0; done && first < rows; first += height) {
        distances.shape[0] = indices.shape[0] = smaller(height, rows - first);
        done = add_nearest(j, first, others, distances, indices);
    }
    array_free(&distances);
    array_free(&indices);
    return done;
}
