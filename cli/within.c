/* midspan within, which holds the pairs of one band of rows at a time. */
#include "points.h"
#include "progress.h"
#include "report.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* A line of the result is i, j and the distance. */
enum { FIELDS = 3, LINES_AT_ONCE = 1 << 12 };

typedef struct search {
    job *job;
    array i, j, distances; /* with room for the pairs of any one row */
    writer *lines;
    int64_t written;
} search;

/* With one file, a band meets only the rows from its own first on. */
static bool find(const search *s, int64_t first, int64_t height, int64_t *count) {
    const job *j = s->job;
    const array *a = &j->input.array;
    share covered = points_computing(j, first, height);
    midspan_cdist_options options = points_options(j, &covered);
    midspan_tensor out[] = {array_view(&s->i, NULL), array_view(&s->j, NULL),
                            array_view(&s->distances, NULL)};
    band some, others;
    int64_t rest = a->shape[0] - first;
    const midspan_tensor *b = j->arguments->second ? points_all(&others, &j->second.array)
                              : height < rest      ? points_band(&others, a, first, rest)
                                                   : NULL;
    return job_check(j,
                     midspan_within(points_band(&some, a, first, height), b, j->arguments->radius,
                                    j->arguments->p, &out[0], &out[1], &out[2], count, &options));
}

static bool add_lines(search *s, int64_t first, int64_t count, share computing) {
    static double lines[LINES_AT_ONCE][FIELDS];
    const int64_t *i = s->i.data, *j = s->j.data;
    bool own = !s->job->arguments->second;
    for (int64_t at = 0; at < count;) {
        array part = {.data = lines, .dtype = MIDSPAN_FLOAT64, .rank = 2, .shape = {0, FIELDS}};
        for (; at < count && part.shape[0] < LINES_AT_ONCE; at++) {
            if (own && j[at] <= i[at])
                continue;
            double *line = lines[part.shape[0]++];
            line[0] = (double)(first + i[at]);
            line[1] = (double)((own ? first : 0) + j[at]);
            line[2] = array_value(&s->distances, at);
        }
        double shown = computing.to + (computing.to - computing.from) * (double)at / (double)count;
        if (!writer_add(s->lines, &part, shown, shown))
            return false;
        s->written += part.shape[0];
    }
    return true;
}

static bool find_all(search *s) {
    int64_t rows = s->job->input.array.shape[0], room = s->i.shape[0];
    for (int64_t first = 0, height = rows; first < rows;) {
        int64_t count;
        if (!find(s, first, height, &count))
            return false;
        if (count <= room) {
            if (!add_lines(s, first, count, points_computing(s->job, first, height)))
                return false;
            first += height;
        }
        /* Aims to fill half the room, if the next rows are like these. */
        double fitting = (double)height * (double)room / (2 * (double)count + 1);
        height = fitting < (double)(rows - first) ? larger((int64_t)fitting, 1) : rows - first;
    }
    return true;
}

static bool copy_scratch(const sink *from, sink *to) {
    static char bytes[1 << 20];
    for (off_t at = 0;;) {
        ssize_t size = pread(from->descriptor, bytes, sizeof bytes, at);
        if (size <= 0)
            return size == 0 || FAIL(from->name, 0, "cannot read: %s", strerror(errno));
        if (!sink_write(to, bytes, (size_t)size))
            return false;
        at += size;
    }
}

static bool write_pairs(search *s) {
    writer *result = &s->job->result, scratch = {.npy = true};
    array whole = {.dtype = MIDSPAN_FLOAT64, .rank = 2, .shape = {0, FIELDS}};
    s->lines = result;
    if (!result->npy)
        return writer_begin(result, &whole) && find_all(s);
    /* The header needs the number of lines, so they wait in a file. */
    s->lines = &scratch;
    bool done = sink_open_scratch(&scratch.sink, &result->sink) && find_all(s);
    s->lines = NULL;
    whole.shape[0] = s->written;
    done = done && writer_begin(result, &whole) && copy_scratch(&scratch.sink, &result->sink);
    sink_close(&scratch.sink);
    return done;
}

bool run_within(job *j) {
    if (!points_prepare(j))
        return false;
    array indices = {.dtype = MIDSPAN_INT64,
                     .rank = 1,
                     .shape = {larger(points_others(j)->shape[0], LEAST_PART)}};
    search s = {.job = j, .i = indices, .j = indices, .distances = indices};
    s.distances.dtype = points_result_type(j);
    progress_begin("within");
    bool done = array_allocate(&s.i, "the pairs") && array_allocate(&s.j, "the pairs") &&
                array_allocate(&s.distances, "the distances") && write_pairs(&s);
    array_free(&s.i);
    array_free(&s.j);
    array_free(&s.distances);
    return done;
}
