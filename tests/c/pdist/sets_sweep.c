/* cdist for every metric against the references, on each instruction set and regime; and pdist,
 * nearest and within against that matrix, bit for bit. The argument `quick` thins the cases. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "metrics.h"
#include "ops/pdist.h"
#include "ops/sets.h"
#include "problem.h"

typedef struct trial {
    problem sets[2]; /* the second is not used if the first is on its own */
    bool square;
    midspan_tensor tensors[2];
    const midspan_tensor *b;
    ms_distance_tuning tuning;
    midspan_cdist_options options;
    int64_t rows, partners, size;
    double *matrix; /* what cdist gave */
} trial;

static void require(const trial *t, bool holds, const char *what) {
    if (holds)
        return;
    (void)fprintf(stderr, "metric %d, against %" PRId64 " rows of type %d, square %d\n",
                  t->options.metric, t->partners, t->sets[!t->square].in, t->square);
    fail(t->sets, t->tuning.isa, t->tuning.regime, what);
}

static void fill(problem *c, double scale, const problem *copied) {
    c->values = calloc((size_t)(c->rows * c->columns + 1), sizeof *c->values);
    if (!c->values)
        abort();
    const midspan_dtype type = c->in;
    c->in = type == MIDSPAN_BOOL ? MIDSPAN_FLOAT32 : type;
    for (int64_t at = 0; at < c->rows * c->columns; at++) {
        /* Some rows repeat others, which gives zeros, ties and, rounded, small angles. */
        const int64_t row = at / c->columns;
        const double value =
            row % 5 == 4 ? copied->values[(row - 1) % copied->rows * c->columns + at % c->columns]
                         : draw_value(c, row, at % c->columns, scale);
        c->values[at] = type == MIDSPAN_BOOL ? value > 0 : (double)round_to_type(value, type);
    }
    c->in = type;
}

static trial make_trial(int64_t number) {
    static const int64_t counts[] = {1, 2, 3, 4, 5, 7, 12, 13, 23, 24, 25, 48, 49, 97, 200, 410};
    static const int64_t lengths[] = {0, 1, 2, 3, 8, 31, 33, 64, 65, 130, 257, 1100, 2300};
    static const double ps[] = {2, 2, 2, 1, 0, INFINITY, 0.5, 3, 1.7, 9};
    static const midspan_dtype types[] = {MIDSPAN_FLOAT16, MIDSPAN_BFLOAT16, MIDSPAN_FLOAT64,
                                          MIDSPAN_FLOAT32, MIDSPAN_FLOAT32,  MIDSPAN_FLOAT64,
                                          MIDSPAN_BOOL};
    trial t = {
        .sets = {
            {.number = number, .random = (uint64_t)number, .kind = (data_kind)(number % KINDS)}}};
    problem *a = &t.sets[0];
    problem *b = &t.sets[1];
    uint64_t *random = &a->random;
    a->p = PICK(ps, random);
    a->options.metric = (midspan_metric)(number % 11 < MS_METRICS ? number % 11 : 0);
    a->options.squared = !a->options.metric && a->p == 2 && random_below(random, 3) == 0;
    a->options.propagate_nan = random_below(random, 2);
    a->in = PICK(types, random);
    a->out =
        a->in != MIDSPAN_BOOL && random_below(random, 4) ? a->in : types[random_below(random, 4)];
    a->side = (guard_side)random_below(random, 2);
    t.square = random_below(random, 3) == 0;
    do {
        t.rows = a->rows = PICK(counts, random);
        t.partners = t.square ? t.rows : PICK(counts, random);
        a->columns = PICK(lengths, random);
    } while (t.rows * t.partners * (a->columns + 8) > (a->p == 1.7 || a->p == 9 ? 40000 : 500000));
    *b = *a;
    b->rows = t.partners;
    b->random += 1000003;
    b->in = t.square || random_below(random, 3) ? a->in : PICK(types, random);
    for (int set = 0; set < 2; set++)
        t.sets[set].layout =
            random_below(random, 2) ? ROW_MAJOR : (layout_kind)random_below(random, LAYOUTS);
    const double scale = any_magnitude(a);
    fill(a, scale, a);
    fill(b, scale, a);
    a->exact = calloc((size_t)(t.rows * t.partners), sizeof *a->exact);
    t.matrix = calloc((size_t)(t.rows * t.partners), sizeof *t.matrix);
    if (!a->exact || !t.matrix)
        abort();
    for (int64_t i = 0; i < t.rows; i++)
        for (int64_t j = 0; j < t.partners; j++)
            if (!t.square || i != j)
                a->exact[i * t.partners + j] = reference_metric(
                    a->values + i * a->columns, t.sets[!t.square].values + j * a->columns,
                    a->columns, a->p, &a->options);
    t.size = (int64_t)midspan_dtype_size(a->out);
    t.options = (midspan_cdist_options){a->options.squared, a->options.propagate_nan,
                                        .metric = a->options.metric};
    return t;
}

static bool same(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

static bool are_equal(const trial *t, int64_t at) {
    const int64_t columns = t->sets->columns;
    return memcmp(t->sets->values + at / t->partners * columns,
                  t->sets[!t->square].values + at % t->partners * columns,
                  (size_t)columns * sizeof(double)) == 0;
}

static guarded workspace_for(const trial *t, midspan_status planned, const midspan_plan *plan) {
    require(t, planned == MIDSPAN_OK, midspan_last_error());
    return guarded_alloc(midspan_plan_workspace_size(plan), t->sets->side);
}

static const void *b_data(const trial *t) {
    return t->b ? t->b->data : NULL;
}

/* The first run is dense, and is judged. The second, on threads, is by columns or has gaps. */
static void check_cdist(trial *t, bool first) {
    problem *c = t->sets;
    const int64_t step = first || random_below(&c->random, 2) ? t->size : t->size + 3;
    const bool by_columns = !first && random_below(&c->random, 2);
    const int64_t strides[] = {by_columns ? step : step * t->partners,
                               by_columns ? step * t->rows : step};
    const guarded result =
        guarded_alloc((size_t)((t->rows * t->partners - 1) * step + t->size), c->side);
    const midspan_tensor out = {result.data, c->out, 2, (int64_t[]){t->rows, t->partners},
                                strides,     0};
    ms_cdist_plan plan;
    t->options.execution.threads = first ? 1 : 3;
    const guarded workspace =
        workspace_for(t, ms_plan_cdist(&plan, t->tensors, t->b, c->p, &out, &t->options, t->tuning),
                      &plan.sets.base);
    require(t,
            !midspan_run_cdist(&plan.sets.base, t->tensors->data, b_data(t), out.data,
                               workspace.data, workspace.size),
            midspan_last_error());
    const bool wide = c->in == MIDSPAN_FLOAT64 || t->sets[!t->square].in == MIDSPAN_FLOAT64;
    for (int64_t at = 0; at < t->rows * t->partners; at++) {
        const char *element =
            result.data + at / t->partners * strides[0] + at % t->partners * strides[1];
        const double got = decode(element, c->out);
        if (first)
            t->matrix[at] = got;
        const bool right =
            first ? metric_is_accurate(got, c->exact[at], t->options.metric, wide, c->out) &&
                        (got == 0 || c->exact[at] != 0 || !are_equal(t, at))
                  : same(got, t->matrix[at]);
        if (!right)
            (void)fprintf(stderr, "entry %" PRId64 " is %.17g, not %.20Lg\n", at, got,
                          c->exact[at]);
        require(t, right, first ? "inaccurate" : "threads or strides changed the bits");
        require(t, memcmp(element, &(int64_t){-1}, (size_t)t->size) != 0, "unwritten");
    }
    guarded_free(workspace);
    guarded_free(result);
}

static void check_pdist(const trial *t) {
    const problem *c = t->sets;
    const int64_t pairs = t->rows * (t->rows - 1) / 2;
    const guarded result = guarded_alloc((size_t)(pairs * t->size), c->side);
    const midspan_tensor out = {result.data, c->out, 1, &pairs, NULL, 0};
    ms_pdist_plan plan;
    const guarded workspace =
        workspace_for(t,
                      ms_pdist_plan_init(&plan, t->tensors, c->p, &out, &c->options, t->tuning.isa,
                                         t->tuning.regime),
                      &plan.base);
    require(
        t,
        !midspan_run_pdist(&plan.base, t->tensors->data, out.data, workspace.data, workspace.size),
        midspan_last_error());
    for (int64_t i = 0, pair = 0; i < t->rows; i++)
        for (int64_t j = i + 1; j < t->rows; j++, pair++) {
            const double got = decode(result.data + pair * t->size, c->out);
            require(t,
                    same(got, t->matrix[i * t->rows + j]) && same(got, t->matrix[j * t->rows + i]),
                    "the square matrix is not pdist's");
        }
    guarded_free(workspace);
    guarded_free(result);
}

static bool comes_before(const double *row, int64_t j, int64_t other) {
    return same(row[j], row[other]) ? j < other : row[j] < row[other] || isnan(row[other]);
}

static void check_nearest(trial *t) {
    problem *c = t->sets;
    const int64_t most = t->partners - t->square;
    const int64_t k =
        1 + random_below(&c->random, random_below(&c->random, 2) ? most : ms_min(most, 3));
    const int64_t shape[] = {t->rows, k};
    const guarded found = guarded_alloc((size_t)(t->rows * k * t->size), c->side);
    const guarded places = guarded_alloc((size_t)(t->rows * k * 8), c->side);
    const midspan_tensor distances = {found.data, c->out, 2, shape, NULL, 0};
    const midspan_tensor indices = {
        places.data, MIDSPAN_INT64, 2, shape, (int64_t[]){8, 8 * t->rows}, 0};
    ms_nearest_plan plan;
    const guarded workspace =
        workspace_for(t,
                      ms_plan_nearest(&plan, t->tensors, t->b, k, c->p, &distances, &indices,
                                      &t->options, t->tuning),
                      &plan.sets.base);
    require(t,
            !midspan_run_nearest(&plan.sets.base, t->tensors->data, b_data(t), found.data,
                                 places.data, workspace.data, workspace.size),
            midspan_last_error());
    for (int64_t i = 0; i < t->rows; i++) {
        const double *row = t->matrix + i * t->partners;
        int64_t last = -1;
        for (int64_t n = 0; n < k; n++) {
            int64_t j;
            memcpy(&j, places.data + (n * t->rows + i) * 8, 8);
            require(t, j >= 0 && j < t->partners && !(t->square && j == i),
                    "a neighbour is out of range");
            require(t, same(decode(found.data + (i * k + n) * t->size, c->out), row[j]),
                    "a neighbour's distance is not cdist's");
            require(t, last < 0 || comes_before(row, last, j), "the neighbours are out of order");
            last = j;
        }
        int64_t nearer = 0;
        for (int64_t j = 0; j < t->partners; j++)
            nearer += !(t->square && j == i) && comes_before(row, j, last);
        require(t, nearer == k - 1, "a nearer row was left out");
    }
    guarded_free(workspace);
    guarded_free(places);
    guarded_free(found);
}

static void check_within(trial *t) {
    problem *c = t->sets;
    const int64_t all = t->rows * t->partners;
    const double drawn = t->matrix[random_below(&c->random, all)];
    const double radius = isnan(drawn) ? INFINITY : drawn;
    int64_t expected = 0;
    for (int64_t at = 0; at < all; at++)
        expected += t->matrix[at] <= radius && !(t->square && at % t->partners <= at / t->partners);
    const int64_t room = random_below(&c->random, 4) ? expected : expected / 2;
    guarded lists[3];
    midspan_tensor tensors[3];
    for (int n = 0; n < 3; n++) {
        lists[n] = guarded_alloc((size_t)(room * (n < 2 ? 8 : t->size)), c->side);
        tensors[n] =
            (midspan_tensor){lists[n].data, n < 2 ? MIDSPAN_INT64 : c->out, 1, &room, NULL, 0};
    }
    ms_within_plan plan;
    int64_t count = -1;
    const guarded workspace =
        workspace_for(t,
                      ms_plan_within(&plan, t->tensors, t->b, radius, c->p, &tensors[0],
                                     &tensors[1], &tensors[2], &t->options, t->tuning),
                      &plan.sets.base);
    require(t,
            !midspan_run_within(&plan.sets.base, t->tensors->data, b_data(t), lists[0].data,
                                lists[1].data, lists[2].data, &count, workspace.data,
                                workspace.size),
            midspan_last_error());
    require(t, count == expected, "within found another number of pairs");
    for (int64_t at = 0, n = 0; room == expected && at < all; at++) {
        const int64_t pair[] = {at / t->partners, at % t->partners};
        if (!(t->matrix[at] <= radius) || (t->square && pair[1] <= pair[0]))
            continue;
        require(t,
                memcmp(lists[0].data + n * 8, &pair[0], 8) == 0 &&
                    memcmp(lists[1].data + n * 8, &pair[1], 8) == 0 &&
                    decode(lists[2].data + n * t->size, c->out) == t->matrix[at],
                "within listed another pair");
        n++;
    }
    guarded_free(workspace);
    for (int n = 0; n < 3; n++)
        guarded_free(lists[n]);
}

static void check_all(trial *t) {
    check_cdist(t, true);
    check_cdist(t, false);
    if (t->square && t->rows > 1)
        check_pdist(t);
    if (t->partners > t->square)
        check_nearest(t);
    check_within(t);
}

int main(int argc, char **argv) {
    const int64_t cases = argc > 1 && strcmp(argv[1], "quick") == 0 ? 270 : 2700;
    for (int64_t number = 0; number < cases; number++) {
        trial t = make_trial(number);
        int64_t shapes[2][2], strides[2][2];
        guarded inputs[2];
        for (int set = 0; set < 2; set++) {
            const problem *c = &t.sets[set];
            shapes[set][0] = c->rows;
            shapes[set][1] = c->columns;
            t.tensors[set] = (midspan_tensor){NULL,
                                              c->in,
                                              2,
                                              shapes[set],
                                              c->columns ? strides[set] : NULL,
                                              c->layout == SWAPPED ? MIDSPAN_BYTE_SWAPPED : 0};
            inputs[set] =
                c->columns ? lay_out(c, &t.tensors[set], strides[set]) : guarded_alloc(0, c->side);
        }
        t.b = t.square ? NULL : &t.tensors[1];
        static const ms_distance_regime regimes[] = {MS_DISTANCE_PANELS, MS_DISTANCE_NARROW,
                                                     MS_DISTANCE_GRAM_ALWAYS, MS_DISTANCE_FEW_ROWS};
        for (ms_isa isa = MS_ISA_PORTABLE; isa < MS_ISA_COUNT; isa++)
            for (int64_t n = 0; n < COUNT(regimes) && ms_isa_available(isa); n++) {
                t.tuning = (ms_distance_tuning){isa, regimes[n]};
                check_all(&t);
            }
        for (int set = 0; set < 2; set++) {
            guarded_free(inputs[set]);
            free_problem(&t.sets[set]);
        }
        free(t.matrix);
    }
    (void)printf("sets: %" PRId64 " cases right on each instruction set up to %s\n", cases,
                 midspan_isa());
    return 0;
}
