/* Lets all threads help with a few long selections. They copy out the keys near the wanted ranks,
 * about an eighth, and one thread then selects among those. */
#ifndef MS_SELECT_EXCERPT_H
#define MS_SELECT_EXCERPT_H

#include "select/quest.h"
#include "select/ranks.h"

/* Some keys, and the first and last rank wanted of them, counted as the part counts. */
typedef struct ms_wanted_keys {
    ms_sorted_part part;
    int64_t first, last;
} ms_wanted_keys;

typedef struct ms_excerpt {
    _Alignas(MS_CACHE_LINE) _Atomic int64_t below, inside;
    _Alignas(MS_CACHE_LINE) ms_wanted_keys wanted;
    int64_t low, high;
    bool taken;
} ms_excerpt;

/* What a quest is about to select; a part with no keys if nothing. */
typedef ms_wanted_keys (*ms_wish)(const ms_search *search, int64_t number);

/* For every quest, where that pays. The quests' spares must be free. False if cancelled. */
bool ms_take_excerpts(const ms_search *search, ms_wish wish);

/* The quest's excerpt if it holds the wanted ranks, and else `whole`. An excerpt lies in the
 * spares, and leaves room there for selecting from it. */
ms_sorted_part ms_excerpt_or(const ms_search *search, int64_t number, ms_sorted_part whole);

#endif
