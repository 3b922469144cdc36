/* Turns a block's keys into digits: small numbers in the keys' order. */
#ifndef MS_WINDOW_SORT_H
#define MS_WINDOW_SORT_H

#include "base/common.h"

enum {
    /* Equal keys share a digit, up to this many, so eight digits' tallies add up within 7 bits. */
    MS_KEYS_PER_DIGIT = 15,
    MS_MOST_SORTED_KEYS = 1 << 24,
};

typedef struct ms_digits {
    const uint32_t *of_place;
    const uint32_t *place_of; /* one of the places that have a digit */
    int64_t count;
} ms_digits;

int64_t ms_sort_bytes(int64_t keys);

/* The result lies in the scratch, which is aligned. */
ms_digits ms_sort_keys(const char *keys, int64_t count, int size, void *scratch);

#endif
