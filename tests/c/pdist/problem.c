#include "problem.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void fail(const problem *c, ms_isa isa, int variant, const char *what) {
    (void)fprintf(stderr,
                  "case %" PRId64 ", %s, variant %d: %" PRId64 " x %" PRId64 ", p %g, squared %d, "
                  "propagate %d, types %d to %d, data %d, layout %d: %s\n",
                  c->number, ms_isa_name(isa), variant, c->rows, c->columns, c->p,
                  c->options.squared, c->options.propagate_nan, c->in, c->out, c->kind, c->layout,
                  what);
    abort();
}

double any_magnitude(problem *c) {
    const int top = c->in == MIDSPAN_FLOAT16 ? 16 : c->in == MIDSPAN_FLOAT64 ? 1024 : 128;
    const int span = 2 * top + (c->in == MIDSPAN_FLOAT64 ? 48 : 8);
    const int64_t depth[] = {0,
                             1,
                             span - 1,
                             span - 9,
                             random_below(&c->random, span),
                             random_below(&c->random, span),
                             top / 2,
                             top + top / 2};
    return ldexp(1, top - 1 - (int)PICK(depth, &c->random));
}

static double largest_of(midspan_dtype dtype) {
    return dtype == MIDSPAN_FLOAT16    ? 65504
           : dtype == MIDSPAN_BFLOAT16 ? 0x1.FEp127
           : dtype == MIDSPAN_FLOAT32  ? FLT_MAX
                                       : DBL_MAX;
}

static double draw(problem *c, int64_t row, int64_t column, double scale) {
    static const double specials[] = {NAN, INFINITY, -INFINITY, 0.0, -0.0};
    const double noise = 2 * random_unit(&c->random) - 1;
    switch (c->kind) {
    case OFFSET:
        return 1000 + (double)column + noise * 1e-2;
    case CLUSTERS:
        return (double)((row * 7 + column) % 3) * 100 + noise * 1e-3;
    case WHOLE:
        return rint(noise) * (row % 3 != 0);
    case ANY_SCALE:
        return noise * scale;
    case WILD:
        return noise * any_magnitude(c);
    case SPECIAL:
        return random_below(&c->random, c->columns + 1) == 0 ? PICK(specials, &c->random) : noise;
    case SPIKE: /* small terms that a large running total would swallow */
        return (double)(row % 3) * (column % 1024 == 0 ? 4096 : 1);
    case NO_DATA: /* the type's lowest value, in about one cell of a row */
        return random_below(&c->random, c->columns + 1) == 0 ? -largest_of(c->in) : noise;
    case SPARSE:
        return random_below(&c->random, 2 * c->columns) == 0 ? noise * scale : 0;
    default:
        return noise;
    }
}

static void choose_shape(problem *c) {
    static const int64_t edges[] = {2,  3,  4,  5,  6,  7,  8,  9,  11, 12, 13,
                                    16, 17, 23, 24, 25, 31, 32, 33, 47, 48, 49};
    static const int64_t many_rows[] = {73, 96, 97, 145, 193, 260, 301};
    static const int64_t many_columns[] = {63,  64,   65,   127,  128,  129,  255,  257,  512,
                                           513, 1023, 1025, 2047, 2048, 2049, 4100, 20011};
    const bool costly = c->p != 0.5 && (c->p != floor(c->p) || (c->p > 8 && isfinite(c->p)));
    /* Now and then both at once, which takes the reference too long for a quick run. */
    const bool large = !costly && c->number >= QUICK_CASES && c->number % 47 == 0;
    do {
        const int64_t choice = random_below(&c->random, 8);
        c->rows = choice == 0 || large ? PICK(many_rows, &c->random) : PICK(edges, &c->random);
        c->columns =
            choice > 4 || large ? PICK(many_columns, &c->random) : PICK(edges, &c->random) - 1;
        c->pairs = c->rows * (c->rows - 1) / 2;
    } while (c->pairs * (c->columns + 8) > (large ? 12000000 : costly ? 50000 : 700000));
}

double draw_value(problem *c, int64_t row, int64_t column, double scale) {
    return (double)round_to_type(draw(c, row, column, scale), c->in);
}

void find_exact_distances(problem *c) {
    for (int64_t i = 0, pair = 0; i < c->rows; i++)
        for (int64_t j = i + 1; j < c->rows; j++)
            c->exact[pair++] =
                reference_distance(c->values + i * c->columns, c->values + j * c->columns,
                                   c->columns, c->p, &c->options);
}

problem make_problem(int64_t number) {
    static const double ps[] = {
        2,    2,     2, 2,   2,   1,    0,    0,      INFINITY, INFINITY, 1,      0.5,  3,
        4,    5,     6, 7,   8,   1.7,  0.45, 0.1,    0.004,    0.012,    0.0007, 1e-6, 33,
        1000, 1e300, 9, 1.5, 0.8, 13.3, 32,   1.0001, 2.99,     2.3,      1.2};
    static const midspan_dtype types[] = {MIDSPAN_FLOAT16, MIDSPAN_BFLOAT16, MIDSPAN_FLOAT32,
                                          MIDSPAN_FLOAT32, MIDSPAN_FLOAT64,  MIDSPAN_FLOAT64};
    problem c = {.number = number,
                 .random = (uint64_t)number,
                 .p = ps[number % COUNT(ps)],
                 .kind = (data_kind)(number % KINDS)};
    c.options.squared = c.p == 2 && random_below(&c.random, 3) == 0;
    c.options.propagate_nan = random_below(&c.random, 2);
    c.in = PICK(types, &c.random);
    c.out = random_below(&c.random, 4) ? c.in : PICK(types, &c.random);
    c.layout =
        random_below(&c.random, 2) ? ROW_MAJOR : (layout_kind)random_below(&c.random, LAYOUTS);
    c.side = (guard_side)random_below(&c.random, 2);
    choose_shape(&c);
    c.values = calloc((size_t)(c.rows * c.columns), sizeof *c.values);
    c.exact = calloc((size_t)c.pairs, sizeof *c.exact);
    if (!c.values || !c.exact)
        abort();
    const double scale = any_magnitude(&c);
    for (int64_t at = 0; at < c.rows * c.columns; at++)
        c.values[at] = draw_value(&c, at / c.columns, at % c.columns, scale);
    find_exact_distances(&c);
    return c;
}

void free_problem(problem *c) {
    free(c->values);
    free(c->exact);
}

guarded lay_out(const problem *c, midspan_tensor *x, int64_t strides[2]) {
    const int64_t size = (int64_t)midspan_dtype_size(c->in);
    strides[1] = c->layout == COLUMN_MAJOR         ? size * c->rows
                 : c->layout == REVERSED_WITH_GAPS ? size + 1
                                                   : size;
    strides[0] = c->layout == COLUMN_MAJOR ? size : strides[1] * c->columns;
    const int64_t last_row = strides[0] * (c->rows - 1);
    const guarded buffer =
        guarded_alloc((size_t)(last_row + strides[1] * (c->columns - 1) + size), c->side);
    x->data = buffer.data;
    if (c->layout == REVERSED_WITH_GAPS) {
        x->data = buffer.data + last_row;
        strides[0] = -strides[0];
    }
    for (int64_t at = 0; at < c->rows * c->columns; at++)
        encode((char *)x->data + at / c->columns * strides[0] + at % c->columns * strides[1], c->in,
               c->layout == SWAPPED, c->values[at]);
    return buffer;
}
