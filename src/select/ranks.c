#include "select/ranks.h"

#include <math.h>
#include <string.h>

/* Not inlined, which keeps its arrays out of the recursion's frames. */
static MS_NOINLINE void select_together(const ms_rank_list *list, ms_sorted_part from,
                                        int64_t first, int64_t count) {
    ms_rank ranks[MS_SHARING_RANKS];
    ms_rank inner[MS_SHARING_RANKS];
    ms_key_pair keys[MS_SHARING_RANKS];
    if (count <= 0)
        return;
    for (int64_t i = 0; i < count; i++) {
        ranks[i] = ms_rank_in(list, first + i);
        inner[i] = (ms_rank){ranks[i].index - from.start,
                             ranks[i].index + 1 < from.end ? ranks[i].fraction : 0};
    }
    list->type->kernels->select_several(from.keys, from.end - from.start, NULL, inner, count,
                                        &list->scratch, keys);
    for (int64_t i = 0; i < count; i++) {
        if (ms_is_between(ranks[i]) && !ms_is_between(inner[i]))
            keys[i].upper = from.next;
        list->found(list->receiver, first + i, keys[i], ranks[i].fraction);
    }
}

/* Splits the keys at the middle rank, so r ranks cost log r passes. The smaller keys go last in
 * memory and are done first, as a split overwrites what follows its keys. */
void ms_select_ranks(const ms_rank_list *list, ms_sorted_part from, int64_t first, int64_t end) {
    const ms_select_kernels *kernels = list->type->kernels;
    const int size = list->type->size;
    const int64_t top = ms_largest_key(size);
    while (end - first > MS_SHARING_RANKS) {
        const int64_t count = from.end - from.start;
        int64_t which = first + (end - first) / 2;
        const int64_t key = kernels->select(
            from.keys, count, ms_rank_in(list, which).index - from.start, &list->scratch);
        void *spare = list->scratch.first;
        const int64_t below =
            key > ~top ? kernels->bracket(from.keys, count, ~top, key - 1, spare).inside : 0;
        const int64_t above =
            key < top ? kernels->bracket(from.keys, count, key + 1, top, from.keys).inside : 0;
        const int64_t next = above ? kernels->successor(from.keys, above, -1, key) : from.next;
        const ms_sorted_part smaller = {from.keys + above * size, from.start, from.start + below,
                                        key};
        memcpy(smaller.keys, spare, (size_t)(below * size));
        while (which > first && ms_rank_in(list, which - 1).index >= smaller.end)
            which--;
        ms_select_ranks(list, smaller, first, which);
        from.start = from.end - above;
        for (first = which; first < end && ms_rank_in(list, first).index < from.start; first++) {
            const ms_rank rank = ms_rank_in(list, first);
            const ms_key_pair keys = {key,
                                      rank.index + ms_is_between(rank) < from.start ? key : next};
            list->found(list->receiver, first, keys, rank.fraction);
        }
    }
    select_together(list, from, first, end - first);
}

midspan_range ms_ranks_around(float quantile, int64_t sample, float sigmas) {
    const float centre = quantile * (float)sample;
    const float reach = sigmas * sqrtf(fmaxf(centre * (1 - quantile), 0)) + sigmas / 2;
    return (midspan_range){(int64_t)floorf(centre - reach), (int64_t)(centre + reach)};
}

ms_key_pair ms_keys_around(const ms_key_type *type, ms_sorted_part from, int64_t sample,
                           midspan_range ranks, const ms_select_scratch *scratch) {
    const int64_t top = ms_largest_key(type->size);
    const ms_rank ends[2] = {{ms_clamp(ranks.start, 0, sample - 1) - from.start, 0},
                             {ms_clamp(ranks.stop, 0, sample - 1) - from.start, 0}};
    ms_key_pair keys[2];
    type->kernels->select_several(from.keys, from.end - from.start, NULL, ends, 2, scratch, keys);
    return (ms_key_pair){ranks.start < 0 ? ~top : keys[0].lower,
                         ranks.stop < sample ? keys[1].lower : top};
}
