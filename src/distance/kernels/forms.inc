/* Rows as a metric wants them: at one length, centred or not, or as bits. */
#pragma once

#include "distance/exact.h"
#include "distance/kernels.h"
#include "distance/kernels/convert.inc"

/* Lengths and means are found in float64, so that a prepared value is rounded only once. */
enum { WIDE_LANES = MS_VECTOR_BYTES / sizeof(double), WIDE_CHAINS = 4 };
typedef real vpart __attribute__((vector_size(WIDE_LANES * sizeof(real))));

/* Rows go through the stack in pieces of this many columns. */
enum { PIECE = 256, PIECES_BETWEEN_ASKING = 256, WORD_BITS = 8 * sizeof(real) };

MS_INLINE vf64 load_wide(const char *values, int64_t at) {
    vpart part;
    memcpy(&part, values + at * (int64_t)sizeof(real), sizeof part);
    vf64 wide; /* lane by lane, as GCC splits __builtin_convertvector in halves */
    MS_UNROLL
    for (int lane = 0; lane < WIDE_LANES; lane++)
        wide[lane] = part[lane];
    return wide;
}

MS_INLINE vf64 centred(vf64 value, ms_form form, bool centres) {
    if (MS_REAL_BITS == 64)
        value *= form.scale;
    return centres ? (value - form.mean) - form.rest : value;
}

/* A piece of a row, in place if it can be. A copy is padded with zeros to whole vectors. */
MS_INLINE const char *piece_of(const ms_points *x, int64_t row, int64_t column, int64_t count,
                               real copy[PIECE]) {
    if (is_ready(x) && count % WIDE_LANES == 0)
        return ms_coordinate(x, row, column);
    memset(copy + (count - 1) / WIDE_LANES * WIDE_LANES, 0, sizeof(vpart));
    load_values(copy, x, ms_coordinate(x, row, column), x->column_stride, count);
    return (const char *)copy;
}

typedef enum summand {
    SUM_OF_VALUES,
    SUM_OF_SQUARES,
    SUM_OF_SQUARED_DIFFERENCES, /* from here on, of two rows */
    SUM_OF_ABSOLUTE_DIFFERENCES,
} summand;

MS_INLINE vf64 wide_abs(vf64 a) {
    return (vf64)((vi64)a & INT64_MAX);
}

typedef struct formed_row {
    const ms_points *x;
    int64_t row;
    ms_form form;
} formed_row;

MS_INLINE vf64 row_term(summand sum, bool centres, const char *const pieces[2], int64_t at,
                        const formed_row *a, const formed_row *b) {
    vf64 value = centred(load_wide(pieces[0], at), a->form, centres);
    if (sum >= SUM_OF_SQUARED_DIFFERENCES)
        value = value * a->form.factor -
                centred(load_wide(pieces[1], at), b->form, centres) * b->form.factor;
    return sum == SUM_OF_VALUES                 ? value
           : sum == SUM_OF_ABSOLUTE_DIFFERENCES ? wide_abs(value)
                                                : value * value;
}

/* Over the centred values of one row, or the prepared values of two. */
MS_INLINE double sum_row(summand sum, bool centres, formed_row a, formed_row b, ms_cancel cancel) {
    real copies[2][PIECE];
    ms_partial total = {0, 0};
    for (int64_t column = 0; column < a.x->columns; column += PIECE) {
        if (ms_cancelled_at(cancel, column / PIECE, PIECES_BETWEEN_ASKING))
            break;
        const int64_t count = ms_min(PIECE, a.x->columns - column);
        const char *pieces[2] = {piece_of(a.x, a.row, column, count, copies[0])};
        if (sum >= SUM_OF_SQUARED_DIFFERENCES)
            pieces[1] = piece_of(b.x, b.row, column, count, copies[1]);
        vf64 sums[WIDE_CHAINS] = {0};
        int64_t at = 0;
        for (; at + (int64_t)WIDE_CHAINS * WIDE_LANES <= count;
             at += (int64_t)WIDE_CHAINS * WIDE_LANES) {
            MS_UNROLL
            for (int64_t c = 0; c < WIDE_CHAINS; c++)
                sums[c] += row_term(sum, centres, pieces, at + c * WIDE_LANES, &a, &b);
        }
        double piece = 0;
        for (; at < count; at += WIDE_LANES) {
            const vf64 terms = row_term(sum, centres, pieces, at, &a, &b);
            if (at + WIDE_LANES <= count)
                sums[0] += terms;
            else
                for (int64_t lane = 0; lane < count - at; lane++)
                    piece += terms[lane];
        }
        const vf64 lanes = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        MS_UNROLL
        for (int lane = 0; lane < WIDE_LANES; lane += 2)
            piece += lanes[lane] + lanes[lane + 1];
        ms_partial_add(&total, MS_TERM_POWER_1, piece);
    }
    return total.sum;
}

/* A power of two that brings a row near 1, so that no square of float64 overflows or vanishes. */
static double scale_of_row(const ms_points *x, int64_t row, ms_cancel cancel) {
    enum { FARTHEST = 1000 }; /* its inverse is finite, and leaves any value above 2^-74 */
    real copy[PIECE];
    vreal most = {0};
    for (int64_t column = 0; MS_REAL_BITS == 64 && column < x->columns; column += PIECE) {
        if (ms_cancelled_at(cancel, column / PIECE, PIECES_BETWEEN_ASKING))
            break;
        const int64_t count = ms_min(PIECE, x->columns - column);
        const char *piece = piece_of(x, row, column, count, copy);
        for (int64_t at = 0; at < count; at += LANES)
            most = vr_max(vr_abs(vr_load(piece + at * (int64_t)sizeof(real))), most);
    }
    uint64_t bits = 0;
    for (int lane = 0; lane < LANES; lane++)
        bits = ms_max((int64_t)bits, (int64_t)ms_double_bits(most[lane]));
    const int64_t exponent = ms_clamp((int64_t)(bits >> 52) - 1023, -FARTHEST, FARTHEST);
    return ms_double_from_bits((uint64_t)(1023 - exponent) << 52);
}

/* Starting from the first value makes a constant row exactly 0. The second sum finds what the first
 * mean lost, which matters for a row far from 0. */
static void find_form(const ms_operands *job, const ms_points *x, int64_t row, ms_form *form) {
    formed_row r = {x, row, {MS_REAL_BITS == 64 ? scale_of_row(x, row, job->cancel) : 1, 0, 0, 1}};
    double squares;
    if (job->metric->preparation == MS_CENTRED_UNIT) {
        r.form.mean = ms_load_real(ms_coordinate(x, row, 0), x->dtype, x->swapped) * r.form.scale;
        for (int pass = 0; pass < 2; pass++) {
            r.form.mean += r.form.rest;
            r.form.rest = 0;
            r.form.rest = sum_row(SUM_OF_VALUES, true, r, r, job->cancel) / (double)x->columns;
        }
        squares = sum_row(SUM_OF_SQUARES, true, r, r, job->cancel);
    } else {
        squares = sum_row(SUM_OF_SQUARES, false, r, r, job->cancel);
    }
    r.form.factor = sqrt(0.5 / squares);
    *form = r.form;
}

/* Beside a huge value the others would have subnormal products, which are slow. */
static const double NOTHING_OF_UNIT = MS_REAL_BITS == 32 ? 0x1p-60 : 0x1p-400;

MS_INLINE void load_unit(real *to, bool centres, formed_row r, const real *centre, int64_t column,
                         int64_t count) {
    real copy[PIECE];
    for (int64_t done = 0; done < count; done += PIECE) {
        const int64_t part = ms_min(PIECE, count - done);
        const char *piece = piece_of(r.x, r.row, column + done, part, copy);
        for (int64_t at = 0; at < part; at += WIDE_LANES) {
            vf64 unit = centred(load_wide(piece, at), r.form, centres) * r.form.factor;
            if (centre)
                unit -= load_wide((const char *)centre, column + done + at);
            const vpart value = __builtin_convertvector(
                (vf64)((vi64)unit & ~(wide_abs(unit) < NOTHING_OF_UNIT)), vpart);
            memcpy(to + done + at, &value, sizeof value);
        }
    }
}

/* A bit for each of eight bytes that is not 0, the first lowest. */
MS_INLINE real_bits bits_of_bytes(const char *bytes) {
    const uint64_t low = 0x7F7F7F7F7F7F7F7F;
    const uint64_t gather = 0x0002040810204081;
    const uint64_t eight = ms_load_bits(bytes, 8, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    return (real_bits)(((((eight & low) + low) | eight) & ~low) * gather >> 56);
}

static void load_words(real *to, const ms_points *x, int64_t row, int64_t first, int64_t count) {
    for (int64_t word = 0; word < count; word++) {
        const int64_t column = (first + word) * WORD_BITS;
        const int64_t columns = ms_min(WORD_BITS, x->columns - column);
        const char *from = ms_coordinate(x, row, column);
        real_bits bits = 0;
        if (x->dtype == MIDSPAN_BOOL && x->column_stride == 1 && columns == WORD_BITS) {
            for (int at = 0; at < WORD_BITS; at += 8)
                bits |= bits_of_bytes(from + at) << at;
        } else {
            real values[WORD_BITS] = {0};
            load_values(values, x, from, x->column_stride, columns);
            for (int at = 0; at < WORD_BITS; at += LANES)
                bits |= (real_bits)vr_lanes_set(vr_load(values + at) != 0) << at;
        }
        memcpy(to + word, &bits, sizeof bits);
    }
}

/* Some of a row's prepared columns. It may write, and read the centre, to the end of a vector.
 * A unit row loses any centre before it is rounded, which keeps the digits of small angles. */
static void load_prepared(real *to, const ms_metric *metric, const ms_points *x, int64_t row,
                          const ms_form *form, const real *centre, int64_t column, int64_t count) {
    if (metric->preparation == MS_AS_STORED)
        load_values(to, x, ms_coordinate(x, row, column), x->column_stride, count);
    else if (metric->preparation == MS_AS_BITS)
        load_words(to, x, row, column, count);
    else if (metric->preparation == MS_CENTRED_UNIT)
        load_unit(to, true, (formed_row){x, row, *form}, centre, column, count);
    else
        load_unit(to, false, (formed_row){x, row, *form}, centre, column, count);
}

/* The sum of |a - sign b| in float64. One that overflows is shrunk, and `factor` says by what. */
static double absolute_sum(const ms_operands *job, int64_t i, int64_t j, double sign,
                           double *factor) {
    double sum = INFINITY;
    for (int shrunk = 0; shrunk <= (MS_REAL_BITS == 64) && isinf(sum); shrunk++) {
        *factor = shrunk ? 0x1p-64 : 1;
        sum =
            sum_row(SUM_OF_ABSOLUTE_DIFFERENCES, false, (formed_row){job->a, i, {*factor, 0, 0, 1}},
                    (formed_row){job->b, j, {*factor, 0, 0, sign}}, job->cancel);
    }
    return sum;
}

/* Bray and Curtis's quotient, mostly for sums that overflowed. */
static double settle_quotient(const ms_operands *job, int64_t i, int64_t j) {
    double factors[2];
    const double total = absolute_sum(job, i, j, 1, &factors[0]);
    const double divisor = absolute_sum(job, i, j, -1, &factors[1]);
    const double quotient = total / divisor * (factors[1] / factors[0]);
    return quotient < job->metric->safe_low || quotient > job->metric->safe_high
               ? ms_exact_distance(job, i, j)
               : quotient;
}

/* One pair from its stored values. A small angle needs only float64, so it stays in vectors. */
static double settle_pair(const ms_operands *job, int64_t i, int64_t j, const ms_form *i_form,
                          const ms_form *j_form) {
    if (job->metric->divisor_term)
        return settle_quotient(job, i, j);
    if (!ms_has_forms(job->metric))
        return ms_exact_distance(job, i, j);
    const formed_row a = {job->a, i, *i_form};
    const formed_row b = {job->b, j, *j_form};
    const double sum = job->metric->preparation == MS_CENTRED_UNIT
                           ? sum_row(SUM_OF_SQUARED_DIFFERENCES, true, a, b, job->cancel)
                           : sum_row(SUM_OF_SQUARED_DIFFERENCES, false, a, b, job->cancel);
    return sum > 2 ? 2 : sum;
}
