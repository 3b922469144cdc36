/* A power without a logarithm: d^p as a whole power, by multiplies, times one last factor. */
#ifndef MS_DISTANCE_CHAIN_H
#define MS_DISTANCE_CHAIN_H

#include "base/common.h"

typedef enum ms_factor {
    MS_FACTOR_SAME,   /* the whole power again, for an even p */
    MS_FACTOR_SIZE,   /* d, for an odd p */
    MS_FACTOR_ROOT,   /* the square root of d */
    MS_FACTOR_FITTED, /* d to p's fraction, in float32 */
} ms_factor;

enum {
    MS_LONGEST_CHAIN = 32, /* in its unit a difference is below 4, and sums of 4^32 are finite */
    MS_FIT_TERMS = 7,      /* good to 2e-7 for any fraction */
    MS_FIT_TABLES = 3,     /* each for three bits of an exponent */
    MS_FIT_ROUNDINGS = 12, /* the fit's error, its evaluation's and the tables' */
};

typedef struct ms_chain {
    int whole;
    ms_factor last;
    double least; /* the smallest d whose power is safely normal */
    bool clamps;  /* smaller ones are common and slow, so even a plain sum raises them to that */
    /* For m in [1, 2), (m 2^e)^fraction is a polynomial in m - 3/2 times an entry of each table. */
    float series[MS_FIT_TERMS];
    float tables[MS_FIT_TABLES][8];
} ms_chain;

/* For 1 < p < 3, all of d^p is as smooth as its fraction, and takes no chain. Between rows whose
 * largest values are moderate, the differences that matter span few enough binades for two tables.
 */
enum {
    MS_LOG_LEAST_MODERATE = -16,
    MS_LOG_MOST_MODERATE = 15,
    MS_FIT_BINADES = 63,
    MS_SHORT_FIT_TERMS = 6
};

typedef struct ms_short_fit {
    double least; /* the mean term from which nothing shows of how tiny ones are treated */
    float series[MS_SHORT_FIT_TERMS]; /* in -m, from 1 down; a term is good to 16 roundings */
    float tables[2][8];               /* for the exponent of d / 2^MS_LOG_MOST_MODERATE */
} ms_short_fit;

void ms_set_short_fit(ms_short_fit *fit, double p);

/* For -1/2 < p <= MS_LONGEST_CHAIN but 0. In float64, 2 p must be whole. */
void ms_set_chain(ms_chain *chain, double p, bool wide);

#endif
