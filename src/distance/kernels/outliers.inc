/* The largest difference, from a few of the columns. Two values within the `unit` of the centre
 * differ by at most twice that, so a larger distance lies in a column where a row is further out.
 */
#pragma once

#include "distance/kernels/strip.inc"

/* What stands for the centred copy of a panel's chunk: each row's columns that are further out. */
typedef struct outliers {
    ms_columns chunk;
    uint8_t counts[PANEL];
    uint8_t columns[PANEL][MS_LONGEST_CHUNK];
} outliers;

/* NaN counts, as it may have to reach the result. */
MS_INLINE vmask is_outlier(const ms_gram *gram, int64_t column, vreal values) {
    return ~(vr_abs(values - ((const real *)gram->centre)[column]) <= (real)gram->unit);
}

static void list_outliers(outliers *restrict found, ms_columns chunk, const ms_gram *gram,
                          int64_t first, int64_t count) {
    found->chunk = chunk;
    real_bits words[MS_LONGEST_CHUNK / WORD_BITS][PANEL]; /* a bit for each value */
    for (int64_t word = 0; word < MS_LONGEST_CHUNK / WORD_BITS; word++) {
        vbits bits[PANEL_VECTORS] = {0};
        for (int64_t at = ms_min((word + 1) * WORD_BITS, count) - 1; at >= word * WORD_BITS; at--) {
            const real *values = (const real *)chunk.values + at * chunk.step;
            MS_UNROLL
            for (int64_t v = 0; v < PANEL_VECTORS; v++)
                bits[v] +=
                    bits[v] - (vbits)is_outlier(gram, first + at, vr_load(values + v * LANES));
        }
        memcpy(words[word], bits, sizeof bits);
    }
    for (int row = 0; row < PANEL; row++) {
        uint8_t *to = found->columns[row];
        for (int start = 0; start < MS_LONGEST_CHUNK; start += 64) {
            uint64_t marks = 0; /* as many as fit, since the end of their loop is mispredicted */
            for (int shift = 0; shift < 64; shift += WORD_BITS)
                marks |= (uint64_t)words[(start + shift) / WORD_BITS][row] << shift;
            for (; marks; marks &= marks - 1)
                *to++ = (uint8_t)(start + __builtin_ctzll(marks));
        }
        found->counts[row] = (uint8_t)(to - found->columns[row]);
    }
}

/* One row's outliers against the same columns of a panel. */
MS_INLINE void outlying_strip(ms_term term, const outliers *own, int64_t row, ms_columns other,
                              vreal totals[PANEL_VECTORS]) {
    const ms_columns chunk = own->chunk;
    const int64_t size = sizeof(real);
    vreal largest[PANEL_VECTORS] = {0};
    const char *values = (const char *)chunk.values + row * size;
    for (const uint8_t *at = own->columns[row], *end = at + own->counts[row]; at < end; at++) {
        const vreal a = vr_splat(*(const real *)(values + *at * (chunk.step * size)));
        const char *b = (const char *)other.values + *at * (other.step * size);
        MS_UNROLL
        for (size_t v = 0; v < PANEL_VECTORS; v++)
            largest[v] = add_term(term, largest[v], a, vr_load(b + v * sizeof(vreal)));
    }
    MS_UNROLL
    for (int v = 0; v < PANEL_VECTORS; v++)
        totals[v] = largest[v];
}
