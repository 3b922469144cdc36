#include "select/search.h"

#include <math.h>

#include "select/excerpt.h"

enum {
    GUESSED_PASSES = 4,
    WIDENING = 3, /* of a bracket that missed; the rank is nearly always close */
    /* Selecting among fewer takes about as long as two more waits for all threads. */
    SHARED_KEYS = 64 << 10,
};

void ms_reserve_search(ms_search_plan *plan, int key_size, midspan_plan *owner) {
    const int64_t quests = plan->slices * plan->bands;
    const int64_t most = ms_max(plan->capacity, plan->sample);
    plan->kept_bytes = ms_round_up(plan->capacity * key_size + MS_KEY_SLACK, MS_CACHE_LINE);
    plan->spare_bytes = ms_round_up(most * key_size + MS_KEY_SLACK, MS_CACHE_LINE);
    plan->slice_bytes = ms_max(plan->bands * plan->kept_bytes, plan->spare_bytes);
    plan->savings_bytes =
        (int64_t)sizeof(savings) + ms_min(plan->bands, 2) * saved_bytes(plan, key_size);
    MS_ASSERT(plan->savings_bytes % MS_CACHE_LINE == 0);
    plan->states = ms_plan_reserve(owner, quests * (int64_t)sizeof(quest));
    plan->kept = ms_plan_reserve(owner, plan->slices * plan->slice_bytes);
    plan->spares = ms_plan_reserve(owner, 2 * ms_min(quests, plan->threads) * plan->spare_bytes);
    plan->savings = ms_plan_reserve(owner, plan->threads * plan->savings_bytes);
    plan->excerpts =
        ms_plan_reserve(owner, ms_min(quests, plan->threads / 2) * (int64_t)sizeof(ms_excerpt));
    plan->shared_keys = SHARED_KEYS;
}

/* ---- Aiming ---- */

int64_t ms_bracket_width(int64_t sample, float sigmas) {
    const midspan_range ranks = ms_ranks_around(0.5F, sample, sigmas);
    return ranks.stop - ranks.start;
}

/* Brackets these ranks of a sample, as far as that is not ruled out. */
static void aim(const ms_search *search, quest *next, ms_sorted_part from, int64_t sample,
                midspan_range ranks, const ms_select_scratch *spares) {
    const ms_select_kernels *kernels = search->type->kernels;
    const ms_key_pair ends = ms_keys_around(search->type, from, sample, ranks, spares);
    const int64_t low = ms_max(next->left.low, ends.lower);
    const int64_t high = ms_min(next->left.high, ends.upper);
    if (low > high)
        return;
    next->low = low;
    next->high = high;
    const int64_t ties = kernels->count_equal(from.keys, from.end - from.start, low) +
                         kernels->count_equal(from.keys, from.end - from.start, high);
    next->tied = ties > 2 + (ranks.stop - ranks.start) / 2;
}

static midspan_range ranks_to_sample(const ms_search *search, int64_t number) {
    const ms_search_plan *plan = search->plan;
    const quest *next = quests_of(search, 0) + number;
    const int64_t gaps = quests_of(search, number / search->bands)->sampled_gaps;
    /* The sample's share of gaps stands for the slice's. */
    const int64_t length = search->question->length;
    const int64_t kept = ms_max(length - length / plan->sample * gaps, 1);
    const float sigmas = plan->sigmas * (search->passes ? WIDENING : 1);
    midspan_range ends[2];
    for (int i = 0; i < 2; i++) {
        const ms_rank rank =
            ms_rank_among(search->question, search->context, i ? next->end - 1 : next->which, kept);
        ends[i] = ms_ranks_around((float)rank.index / (float)kept + plan->skew, plan->sample - gaps,
                                  sigmas);
    }
    return (midspan_range){ends[0].start, ms_max(ends[0].start, ends[1].stop)};
}

static ms_sorted_part sample_for(const ms_search *search, int64_t number) {
    return (ms_sorted_part){ms_sample_of(search, number / search->bands), 0, search->plan->sample,
                            0};
}

static ms_wanted_keys wish_to_aim(const ms_search *search, int64_t number) {
    if (!quests_of(search, 0)[number].wants_sample)
        return (ms_wanted_keys){0};
    const midspan_range ranks = ranks_to_sample(search, number);
    const int64_t last = search->plan->sample - 1;
    return (ms_wanted_keys){sample_for(search, number), ms_clamp(ranks.start, 0, last),
                            ms_clamp(ranks.stop, 0, last)};
}

static void aim_task(void *context, int64_t task, int worker) {
    const ms_search *search = context;
    quest *next = quests_of(search, 0) + task;
    if (!next->wants_sample)
        return;
    next->wants_sample = false;
    const ms_select_scratch spares = spares_of(search, task, worker);
    aim(search, next, ms_excerpt_or(search, task, sample_for(search, task)), search->plan->sample,
        ranks_to_sample(search, task), &spares);
}

/* What an overfull pass kept is a sample of its bracket, though of the first keys only, so the next
 * bracket reaches as far as there is room for, with a margin. */
static void aim_from_kept(const ms_search *search, quest *next, int64_t rank,
                          const ms_select_scratch *spares) {
    const float filling = 0.7F;
    const ms_search_plan *plan = search->plan;
    const int64_t size = ms_clamp(plan->capacity / 2, 1, plan->sample);
    const float count = (float)(next->left.end - next->left.start);
    const float sigmas = filling * (float)plan->capacity / count * sqrtf((float)size);
    const float quantile = (float)(rank - next->left.start) / count;
    aim(search, next, (ms_sorted_part){next->kept, 0, size, 0}, size,
        ms_ranks_around(quantile, size, fmaxf(sigmas, plan->sigmas)), spares);
}

/* ---- After a pass ---- */

typedef enum outcome { FOUND, MISSED, OVERFULL } outcome;

/* Finds the key of `rank` from the tally, or narrows what is left. A tally that puts the rank
 * outside what was left comes from keys that changed, and any key will do. */
static outcome find_key(const ms_search *search, quest *next, int64_t rank, int64_t *key,
                        const ms_select_scratch *spares) {
    const int64_t start = next->below + next->at_low;
    const int64_t end = start + next->between;
    key_span *left = &next->left;
    if (rank < next->below && next->low > left->low) {
        *left = (key_span){left->low, next->low - 1, left->start, next->below};
        return MISSED;
    }
    if (rank >= end + next->at_high && next->high < left->high) {
        *left = (key_span){next->high + 1, left->high, end + next->at_high, left->end};
        return MISSED;
    }
    if (rank < start || rank >= end) {
        *key = rank < start ? next->low : next->high;
        next->result.earlier_ties = rank - (rank < start ? next->below : end);
        return FOUND;
    }
    if (next->between > search->plan->capacity) {
        *left = (key_span){next->low + 1, next->high - 1, start, end};
        return OVERFULL;
    }
    const ms_select_kernels *kernels = search->type->kernels;
    *key = kernels->select(next->kept, next->between, rank - start, spares);
    if (search->question->stable)
        next->result.earlier_ties =
            rank - start - kernels->count_below(next->kept, next->between, *key);
    return FOUND;
}

typedef struct slice_of_search {
    const ms_search *search;
    int64_t slice;
} slice_of_search;

static void hand_over(const void *receiver, int64_t which, ms_key_pair keys, double fraction) {
    const slice_of_search *to = receiver;
    if (to->search->question->ranks > 1)
        to->search->found(to->search->source, to->slice, which, keys, fraction);
    else
        quests_of(to->search, to->slice)->result.keys = keys;
}

/* Goes on with the keys of the band's next rank. Ranks with one index share them. */
static outcome find_keys(const ms_search *search, const ms_rank_list *list, quest *next,
                         ms_rank rank) {
    const int64_t top = ms_largest_key(search->type->size);
    const int64_t numbers = ms_numbers_in(search->question, list->gaps);
    ms_found *result = &next->result;
    if (rank.index >= numbers) {
        result->keys = (ms_key_pair){top, top};
        result->earlier_ties = rank.index - numbers;
        return FOUND;
    }
    next->found = rank.index == next->index ? next->found : 0;
    next->index = rank.index;
    for (; next->found <= ms_is_between(rank); next->found++, next->passes = 0) {
        /* This key may lie above what was left for the one before. */
        if (rank.index + next->found >= next->left.end)
            next->left =
                (key_span){next->left.low, top, next->left.start, search->question->length};
        const outcome last =
            find_key(search, next, rank.index + next->found, &result->keys.upper, &list->scratch);
        if (last != FOUND)
            return last;
        result->keys.lower = next->found ? result->keys.lower : result->keys.upper;
    }
    return FOUND;
}

static ms_sorted_part kept_by(const quest *next) {
    const int64_t start = next->below + next->at_low;
    return (ms_sorted_part){next->kept, start, start + next->between, 0};
}

/* Finds as many of a band's ranks as the pass allows, in order. Those that lie among the kept keys
 * are selected together, and last, as that overwrites them. */
static outcome find_ranks(const ms_search *search, const ms_rank_list *list, quest *next) {
    const ms_sorted_part kept = kept_by(next);
    const bool together = !search->question->stable && next->between <= search->plan->capacity;
    midspan_range inside = {0, 0};
    outcome last = FOUND;
    for (; !is_done(next); next->which++) {
        const ms_rank rank = ms_rank_in(list, next->which);
        next->result.fraction = rank.fraction;
        if (together && rank.index >= kept.start && rank.index + ms_is_between(rank) < kept.end &&
            (inside.stop == 0 || inside.stop == next->which)) {
            inside = (midspan_range){inside.stop ? inside.start : next->which, next->which + 1};
            continue;
        }
        if ((last = find_keys(search, list, next, rank)) != FOUND)
            break;
        const ms_key_pair keys = next->result.keys;
        hand_over(list->receiver, next->which,
                  (ms_key_pair){keys.lower, ms_is_between(rank) ? keys.upper : keys.lower},
                  rank.fraction);
    }
    ms_select_ranks(list, kept, inside.start, inside.stop);
    next->passes = inside.stop ? 0 : next->passes;
    return last;
}

static ms_gaps gaps_in(const ms_search *search, int64_t slice) {
    return (ms_gaps){quests_of(search, slice)->left_out, quests_of(search, slice)->nans};
}

static ms_wanted_keys wish_to_settle(const ms_search *search, int64_t number) {
    const quest *next = quests_of(search, 0) + number;
    if (is_done(next) || next->between > search->plan->capacity)
        return (ms_wanted_keys){0};
    const ms_gaps gaps = gaps_in(search, number / search->bands);
    const ms_rank first = ms_rank_of(search->question, search->context, next->which, gaps);
    const ms_rank last = ms_rank_of(search->question, search->context, next->end - 1, gaps);
    return (ms_wanted_keys){kept_by(next), first.index, last.index + ms_is_between(last)};
}

static void settle_task(void *context, int64_t task, int worker) {
    const ms_search *search = context;
    quest *next = quests_of(search, 0) + task;
    if (is_done(next))
        return;
    const slice_of_search receiver = {search, task / search->bands};
    const ms_rank_list list = {search->type,
                               search->question,
                               search->context,
                               gaps_in(search, receiver.slice),
                               spares_of(search, task, worker),
                               hand_over,
                               &receiver};
    next->result.kept = ms_kept_in(search->question, list.gaps);
    next->passes++;
    /* An excerpt holds all the ranks that are left, so nothing else of the tally is needed. */
    const ms_sorted_part kept = ms_excerpt_or(search, task, kept_by(next));
    next->kept = kept.keys;
    next->at_low = kept.start - next->below;
    next->between = kept.end - kept.start;
    const outcome last = find_ranks(search, &list, next);
    const key_span left = next->left;
    const bool fits = left.end - left.start <= search->plan->capacity;
    const int64_t half = (int64_t)(((uint64_t)left.high - (uint64_t)left.low) / 2);
    next->low = left.low;
    next->high = fits ? left.high : left.low + half;
    next->below = next->at_low = next->between = next->at_high = 0;
    const bool guess = !fits && next->passes < GUESSED_PASSES;
    next->wants_sample = guess && last == MISSED;
    if (guess && last == OVERFULL)
        aim_from_kept(search, next, next->index + next->found, &list.scratch);
}

bool ms_search_done(const ms_search *search, int64_t slice) {
    for (int64_t band = 0; band < search->bands; band++)
        if (!is_done(&quests_of(search, slice)[band]))
            return false;
    return true;
}

ms_found ms_search_result(const ms_search *search, int64_t slice) {
    return quests_of(search, slice)->result;
}

bool ms_run_search(ms_search *search, double start, double end) {
    MS_ASSERT(search->slices <= search->plan->slices && search->bands <= search->plan->bands);
    ms_team *team = search->team;
    const int64_t count = search->slices * search->bands;
    const int64_t top = ms_largest_key(search->type->size);
    quest *quests = quests_of(search, 0);
    for (int64_t i = 0; i < count; i++)
        quests[i] = (quest){.low = ~top,
                            .high = top,
                            .kept = ms_sample_of(search, i / search->bands) +
                                    i % search->bands * search->plan->kept_bytes,
                            .left = {~top, top, 0, search->question->length},
                            .which = search->starts[i % search->bands],
                            .end = search->starts[i % search->bands + 1],
                            .wants_sample = true};
    for (int worker = 0; worker < search->plan->threads; worker++)
        *savings_of(search, worker) = (savings){0};
    ms_team_stage(team, start, start);
    search->passes = 0;
    for (bool wants_sample = true, done = false; !done;) {
        /* A pass overwrites the sample, so after a miss it is drawn again. */
        if (wants_sample)
            search->sample(search->source);
        if (team->cancelled || (wants_sample && !(ms_take_excerpts(search, wish_to_aim) &&
                                                  ms_parallel(team, count, aim_task, search))))
            return false;
        /* A pass takes most of what is left of the bar, as it is likely to be the last. */
        const double reached = end - (end - start) / 16;
        ms_team_stage(team, start, reached);
        search->pass(search->source);
        for (int worker = 0; worker < search->plan->threads; worker++)
            ms_search_flush(search, worker);
        search->passes++;
        start = reached;
        ms_team_stage(team, start, start);
        if (team->cancelled || !ms_take_excerpts(search, wish_to_settle) ||
            !ms_parallel(team, count, settle_task, search))
            return false;
        wants_sample = false;
        done = true;
        for (int64_t i = 0; i < count; i++) {
            wants_sample |= quests[i].wants_sample;
            done &= is_done(&quests[i]);
        }
    }
    return true;
}
