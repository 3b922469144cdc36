/* One pass of a search: from pushed keys to each bracket's tally. */
#include <string.h>

#include "select/quest.h"
#include "select/search.h"

enum {
    /* Counting one value takes under a cycle a vector and compressing bytes about 18, so a bracket
     * of up to this many bytes is counted and written afresh. */
    COUNTED_BYTES = 25,
};

static int64_t add(_Atomic int64_t *total, int64_t count) {
    return count ? atomic_fetch_add_explicit(total, count, memory_order_relaxed) : 0;
}

/* Room for `count` more keys strictly inside the bracket, or null. */
static char *claim(const ms_search *search, quest *owner, int64_t count) {
    const int64_t slot = add(&owner->between, count);
    return slot + count <= search->plan->capacity ? owner->kept + slot * search->type->size : NULL;
}

static void keep_by_counting(const ms_search *search, quest *owner, char *keys, int64_t count) {
    int64_t counts[COUNTED_BYTES];
    int64_t total = 0;
    const int64_t values = owner->high - owner->low - 1;
    for (int64_t i = 0; i < values; i++)
        total += counts[i] = search->type->kernels->count_equal(keys, count, owner->low + 1 + i);
    char *to = claim(search, owner, total);
    for (int64_t i = 0; to && i < values; to += counts[i++])
        memset(to, (int)(owner->low + 1 + i), (size_t)counts[i]);
}

static void keep(const ms_search *search, quest *owner, const char *keys, int64_t count) {
    char *to = claim(search, owner, count);
    if (to)
        memcpy(to, keys, (size_t)(count * search->type->size));
}

/* Keys at the ends are only counted, so that duplicates cannot fill the buffer. */
static void hand_in(const ms_search *search, quest *owner, ms_census counted, char *keys,
                    char *room) {
    const ms_select_kernels *kernels = search->type->kernels;
    const bool by_counting = search->type->size == 1 && owner->high - owner->low < COUNTED_BYTES;
    /* Without ties, most of the keys are strays, and the ends are best counted without those. */
    const bool sifted = !owner->tied && !by_counting;
    if (sifted) {
        counted.inside =
            kernels->bracket(keys, counted.inside, owner->low, owner->high, room).inside;
        keys = room;
    }
    const int64_t at_low = kernels->count_equal(keys, counted.inside, owner->low);
    add(&owner->below, counted.below);
    add(&owner->at_low, at_low);
    if (owner->low == owner->high)
        return;
    const int64_t at_high = kernels->count_equal(keys, counted.inside, owner->high);
    add(&owner->at_high, at_high);
    if (owner->low + 1 == owner->high || at_low + at_high == counted.inside)
        return;
    if (by_counting)
        keep_by_counting(search, owner, keys, counted.inside);
    else if (sifted && at_low + at_high == 0)
        keep(search, owner, keys, counted.inside);
    else
        keep(search, owner, room,
             kernels->bracket(keys, counted.inside, owner->low + 1, owner->high - 1, room).inside);
}

bool ms_search_bracket(const ms_search *search, int64_t slice, int64_t band, ms_key_pair *range) {
    const quest *next = quests_of(search, slice) + band;
    *range = (ms_key_pair){next->low, is_done(next) ? next->low : next->high};
    return !is_done(next);
}

void ms_search_hand_in(const ms_search *search, int64_t slice, int64_t band, ms_census counted,
                       char *keys) {
    quest *owner = quests_of(search, slice) + band;
    if (is_done(owner))
        return;
    const ms_select_kernels *kernels = search->type->kernels;
    /* Nearly always, all are strictly inside. */
    if (!owner->tied && owner->low < owner->high &&
        kernels->count_below(keys, counted.inside, owner->low + 1) == 0 &&
        kernels->count_below(keys, counted.inside, owner->high) == counted.inside) {
        add(&owner->below, counted.below);
        keep(search, owner, keys, counted.inside);
        return;
    }
    counted.below += kernels->count_below(keys, counted.inside, owner->low);
    hand_in(search, owner, counted, keys, keys);
}

/* With several bands, keys are copied out of the savings instead of moved within them. */
static char *room_of(const ms_search *search, savings *saved) {
    return (char *)(saved + 1) +
           (search->bands > 1) * saved_bytes(search->plan, search->type->size);
}

void ms_search_flush(const ms_search *search, int worker) {
    savings *saved = savings_of(search, worker);
    char *keys = (char *)(saved + 1);
    char *room = room_of(search, saved);
    const int64_t *below = saved->counted.below;
    for (int64_t band = 0; saved->owners && band < search->bands; band++)
        if (!is_done(&saved->owners[band]))
            hand_in(search, &saved->owners[band], (ms_census){*below++, saved->counted.inside},
                    keys, room);
    *saved = (savings){0};
}

static bool screen(const ms_search *search, const char *elements, int64_t count,
                   const ms_key_format *format, const ms_key_pair *ranges, int range_count,
                   savings *saved) {
    const ms_key_type *type = search->type;
    char *kept = (char *)(saved + 1) + saved->counted.inside * type->size;
    ms_censuses more;
    if (range_count == 1) {
        ms_census one;
        if (!type->kernels->screen(elements, count, format, ranges->lower, ranges->upper, kept,
                                   &one))
            return false;
        more.below[0] = one.below;
        more.inside = one.inside;
    } else if (!type->kernels->screen_several(elements, count, format, ranges, range_count, kept,
                                              &more)) {
        return false;
    }
    for (int range = 0; range < range_count; range++)
        saved->counted.below[range] += more.below[range];
    saved->counted.inside += more.inside;
    return true;
}

/* Takes out the keys that any range could hold, and screens only those. */
static bool screen_narrow(const ms_search *search, const char *elements, int64_t count,
                          const ms_key_format *format, const ms_key_pair *ranges, int range_count,
                          savings *saved) {
    ms_key_pair all = ranges[0];
    for (int range = 1; range < range_count; range++)
        all = (ms_key_pair){ms_min(all.lower, ranges[range].lower),
                            ms_max(all.upper, ranges[range].upper)};
    char *room = room_of(search, saved);
    ms_censuses outer;
    if (!search->type->kernels->screen_several(elements, count, format, &all, 1, room, &outer))
        return false;
    /* A stray below them all is counted again. */
    const int64_t strays = search->type->kernels->count_below(room, outer.inside, all.lower);
    for (int range = 0; range < range_count; range++)
        saved->counted.below[range] += outer.below[0] - strays;
    return screen(search, room, outer.inside, &ms_already_keys, ranges, range_count, saved);
}

bool ms_search_push(const ms_search *search, int worker, int64_t slice, const char *elements,
                    int64_t count, const ms_key_format *format) {
    MS_ASSERT(worker < search->plan->threads && slice < search->slices);
    const int64_t block = search->plan->block;
    savings *saved = savings_of(search, worker);
    quest *const quests = quests_of(search, slice);
    ms_key_pair ranges[MS_MOST_RANGES];
    int range_count = 0;
    for (const quest *next = quests; next < quests + search->bands; next++)
        if (!is_done(next))
            ranges[range_count++] = (ms_key_pair){next->low, next->high};
    for (int64_t first = 0; range_count > 0 && first < count; first += block) {
        if (saved->owners != quests || saved->counted.inside > block)
            ms_search_flush(search, worker);
        saved->owners = quests;
        if (!(search->narrow && range_count > 2 ? screen_narrow : screen)(
                search, elements + first * search->type->size, ms_min(block, count - first), format,
                ranges, range_count, saved))
            return false;
    }
    return true;
}

/* The first pass fixes the ranks. */
void ms_search_count_gaps(const ms_search *search, int64_t slice, ms_gaps gaps) {
    if (search->passes > 0)
        return;
    add(&quests_of(search, slice)->left_out, gaps.left_out);
    add(&quests_of(search, slice)->nans, gaps.nans);
}

void ms_search_sampled_gaps(const ms_search *search, int64_t slice, ms_gaps gaps) {
    const bool skipped = search->question->nan_rule == MS_NAN_SKIPPED;
    if (search->passes == 0)
        add(&quests_of(search, slice)->sampled_gaps, gaps.left_out + (skipped ? gaps.nans : 0));
}
