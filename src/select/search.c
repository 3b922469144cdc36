#include "select/search.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

enum {
    GUESSED_PASSES = 4,
    WIDENING = 3, /* of a bracket that missed; the rank is nearly always close */
    /* Counting one value takes under a cycle a vector and compressing bytes about 18, so a bracket
     * of up to this many bytes is counted and written afresh. */
    COUNTED_BYTES = 25,
};

/* The keys from `low` to `high`; `start` keys lie below them, and `end` keys not above. */
typedef struct key_span {
    int64_t low, high, start, end;
} key_span;

/* The state of one rank of one slice. */
typedef struct quest {
    /* The tally of a pass, which threads share. */
    _Alignas(MS_CACHE_LINE) _Atomic int64_t below, at_low, between, at_high;
    /* For all of a slice's ranks, in its first. */
    _Atomic int64_t left_out, nans, sampled_gaps;

    _Alignas(MS_CACHE_LINE) int64_t low; /* the bracket */
    int64_t high;
    char *kept;
    key_span left; /* holds the next key to be found */
    int found;     /* 0 to 2 keys */
    bool done;
    bool wants_sample;
    ms_found result;
} quest;

/* What a worker has screened but not yet added to a tally. Room for two blocks of keys follows. */
typedef struct savings {
    _Alignas(MS_CACHE_LINE) quest *owner;
    ms_census counted;
} savings;

void ms_reserve_search(ms_search_plan *plan, int key_size, midspan_plan *owner) {
    const int64_t quests = plan->slices * plan->ranks;
    const int64_t most = ms_max(plan->capacity, plan->sample);
    plan->kept_bytes = ms_round_up(plan->capacity * key_size + MS_KEY_SLACK, MS_CACHE_LINE);
    plan->spare_bytes = ms_round_up(most * key_size + MS_KEY_SLACK, MS_CACHE_LINE);
    plan->slice_bytes = ms_max(plan->ranks * plan->kept_bytes, plan->spare_bytes);
    plan->savings_bytes = (int64_t)sizeof(savings) + 2 * plan->block * key_size + MS_KEY_SLACK;
    MS_ASSERT(plan->savings_bytes % MS_CACHE_LINE == 0);
    plan->states = ms_plan_reserve(owner, quests * (int64_t)sizeof(quest));
    plan->kept = ms_plan_reserve(owner, plan->slices * plan->slice_bytes);
    plan->spares = ms_plan_reserve(owner, 2 * ms_min(quests, plan->threads) * plan->spare_bytes);
    plan->savings = ms_plan_reserve(owner, plan->threads * plan->savings_bytes);
}

static quest *quests_of(const ms_search *search, int64_t slice) {
    return (quest *)(search->workspace + search->plan->states) + slice * search->ranks;
}

static savings *savings_of(const ms_search *search, int worker) {
    const ms_search_plan *plan = search->plan;
    return (savings *)(search->workspace + plan->savings + worker * plan->savings_bytes);
}

static ms_select_scratch spares_of(const ms_search *search, int64_t task, int worker) {
    const ms_search_plan *plan = search->plan;
    const int64_t pair = plan->slices * plan->ranks <= plan->threads ? task : worker;
    char *first = search->workspace + plan->spares + 2 * pair * plan->spare_bytes;
    return (ms_select_scratch){first, first + plan->spare_bytes, NULL, plan->unlucky};
}

/* ---- Aiming ---- */

/* The ranks in a sample between which a quantile of the whole lies, give or take `sigmas` standard
 * deviations. They may fall outside the sample. */
static midspan_range ranks_around(float quantile, int64_t sample, float sigmas) {
    const float centre = quantile * (float)sample;
    const float reach = sigmas * sqrtf(fmaxf(centre * (1 - quantile), 0)) + sigmas / 2;
    return (midspan_range){(int64_t)floorf(centre - reach), (int64_t)(centre + reach)};
}

int64_t ms_bracket_width(int64_t sample, float sigmas) {
    const midspan_range ranks = ranks_around(0.5F, sample, sigmas);
    return ranks.stop - ranks.start;
}

/* Brackets these ranks of some keys, as far as that is not ruled out. */
static void aim(const ms_search *search, quest *next, const char *keys, int64_t count,
                midspan_range ranks, const ms_select_scratch *spares) {
    const ms_select_kernels *kernels = search->type->kernels;
    int64_t low = next->left.low;
    int64_t high = next->left.high;
    if (ranks.start >= 0)
        low = ms_max(low, kernels->select(keys, count, ms_min(ranks.start, count - 1), spares));
    if (ranks.stop < count)
        high = ms_min(high, kernels->select(keys, count, ms_max(ranks.stop, 0), spares));
    if (low <= high) {
        next->low = low;
        next->high = high;
    }
}

static void aim_task(void *context, int64_t task, int worker) {
    const ms_search *search = context;
    const ms_search_plan *plan = search->plan;
    quest *next = quests_of(search, 0) + task;
    if (!next->wants_sample)
        return;
    next->wants_sample = false;
    const char *sample = ms_sample_of(search, task / search->ranks);
    const int64_t gaps = quests_of(search, task / search->ranks)->sampled_gaps;
    const int64_t numbers = plan->sample - gaps;
    /* The sample's share of gaps stands for the slice's. */
    const int64_t length = search->question->length;
    const int64_t kept = ms_max(length - length / plan->sample * gaps, 1);
    const ms_rank rank = ms_rank_among(search->question, search->context,
                                       search->first_rank + task % search->ranks, kept);
    const float quantile = (float)rank.index / (float)kept + plan->skew;
    const float sigmas = plan->sigmas * (search->passes ? WIDENING : 1);
    const ms_select_scratch spares = spares_of(search, task, worker);
    aim(search, next, sample, plan->sample, ranks_around(quantile, numbers, sigmas), &spares);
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
    aim(search, next, next->kept, size, ranks_around(quantile, size, fmaxf(sigmas, plan->sigmas)),
        spares);
}

/* ---- A pass ---- */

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

static void keep_by_compressing(const ms_search *search, quest *owner, char *keys, int64_t count) {
    const int64_t total =
        search->type->kernels->bracket(keys, count, owner->low + 1, owner->high - 1, keys).inside;
    char *to = claim(search, owner, total);
    if (to)
        memcpy(to, keys, (size_t)(total * search->type->size));
}

static void hand_in(const ms_search *search, quest *owner, ms_census counted, char *keys) {
    /* Keys at the ends are only counted, so that duplicates cannot fill the buffer. */
    const ms_select_kernels *kernels = search->type->kernels;
    const int64_t at_low = kernels->count_equal(keys, counted.inside, owner->low);
    add(&owner->below, counted.below);
    add(&owner->at_low, at_low);
    if (owner->low == owner->high)
        return;
    const int64_t at_high = kernels->count_equal(keys, counted.inside, owner->high);
    add(&owner->at_high, at_high);
    if (owner->low + 1 == owner->high || at_low + at_high == counted.inside)
        return;
    if (search->type->size == 1 && owner->high - owner->low < COUNTED_BYTES)
        keep_by_counting(search, owner, keys, counted.inside);
    else
        keep_by_compressing(search, owner, keys, counted.inside);
}

void ms_search_flush(const ms_search *search, int worker) {
    savings *saved = savings_of(search, worker);
    if (saved->owner)
        hand_in(search, saved->owner, saved->counted, (char *)(saved + 1));
    *saved = (savings){0};
}

bool ms_search_push(const ms_search *search, int worker, int64_t slice, const char *elements,
                    int64_t count, const ms_key_format *format) {
    MS_ASSERT(worker < search->plan->threads && slice < search->slices);
    const int size = search->type->size;
    const int64_t block = search->plan->block;
    savings *saved = savings_of(search, worker);
    quest *const quests = quests_of(search, slice);
    for (int64_t first = 0; first < count; first += block)
        for (quest *next = quests; next < quests + search->ranks; next++) {
            if (next->done)
                continue;
            if (saved->owner != next || saved->counted.inside > block)
                ms_search_flush(search, worker);
            saved->owner = next;
            ms_census more;
            if (!search->type->kernels->screen(
                    elements + first * size, ms_min(block, count - first), format, next->low,
                    next->high, (char *)(saved + 1) + saved->counted.inside * size, &more))
                return false;
            saved->counted.below += more.below;
            saved->counted.inside += more.inside;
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
    next->result.earlier_ties =
        rank - start - kernels->count_below(next->kept, next->between, *key);
    return FOUND;
}

static void settle_task(void *context, int64_t task, int worker) {
    const ms_search *search = context;
    quest *next = quests_of(search, 0) + task;
    if (next->done)
        return;
    const int64_t top = ms_largest_key(search->type->size);
    const int64_t length = search->question->length;
    const ms_select_scratch spares = spares_of(search, task, worker);
    const quest *first = quests_of(search, task / search->ranks);
    const ms_gaps gaps = {first->left_out, first->nans};
    const int64_t numbers = ms_numbers_in(search->question, gaps);
    const ms_rank rank = ms_rank_of(search->question, search->context,
                                    search->first_rank + task % search->ranks, gaps);
    next->done = rank.index >= numbers;
    if (next->done)
        next->result = (ms_found){{top, top}, .earlier_ties = rank.index - numbers};
    next->result.fraction = rank.fraction;
    next->result.kept = ms_kept_in(search->question, gaps);
    outcome last = FOUND;
    ms_key_pair *keys = &next->result.keys;
    while (!next->done && (last = find_key(search, next, rank.index + next->found, &keys->upper,
                                           &spares)) == FOUND) {
        keys->lower = next->found++ ? keys->lower : keys->upper;
        next->done = next->found > ms_is_between(rank);
        /* The second key may lie above what was left for the first. */
        if (rank.index + 1 >= next->left.end)
            next->left = (key_span){next->left.low, top, next->left.start, length};
    }
    const key_span left = next->left;
    const bool fits = left.end - left.start <= search->plan->capacity;
    const int64_t half = (int64_t)(((uint64_t)left.high - (uint64_t)left.low) / 2);
    next->low = left.low;
    next->high = fits ? left.high : left.low + half;
    next->below = next->at_low = next->between = next->at_high = 0;
    const bool guess = !fits && search->passes < GUESSED_PASSES;
    next->wants_sample = guess && last == MISSED;
    if (guess && last == OVERFULL)
        aim_from_kept(search, next, rank.index + next->found, &spares);
}

bool ms_search_done(const ms_search *search, int64_t slice) {
    for (int64_t rank = 0; rank < search->ranks; rank++)
        if (!quests_of(search, slice)[rank].done)
            return false;
    return true;
}

ms_found ms_search_result(const ms_search *search, int64_t slice, int64_t rank) {
    return quests_of(search, slice)[rank].result;
}

bool ms_run_search(ms_search *search, double start, double end) {
    MS_ASSERT(search->slices <= search->plan->slices && search->ranks <= search->plan->ranks);
    ms_team *team = search->team;
    const int64_t count = search->slices * search->ranks;
    const int64_t top = ms_largest_key(search->type->size);
    quest *quests = quests_of(search, 0);
    for (int64_t i = 0; i < count; i++)
        quests[i] = (quest){.low = ~top,
                            .high = top,
                            .kept = ms_sample_of(search, i / search->ranks) +
                                    i % search->ranks * search->plan->kept_bytes,
                            .left = {~top, top, 0, search->question->length},
                            .wants_sample = true};
    for (int worker = 0; worker < search->plan->threads; worker++)
        *savings_of(search, worker) = (savings){0};
    ms_team_stage(team, start, start);
    search->passes = 0;
    for (bool wants_sample = true, done = false; !done;) {
        /* A pass overwrites the sample, so after a miss it is drawn again. */
        if (wants_sample)
            search->sample(search->source);
        if (team->cancelled || (wants_sample && !ms_parallel(team, count, aim_task, search)))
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
        if (team->cancelled || !ms_parallel(team, count, settle_task, search))
            return false;
        wants_sample = false;
        done = true;
        for (int64_t i = 0; i < count; i++) {
            wants_sample |= quests[i].wants_sample;
            done &= quests[i].done;
        }
    }
    return true;
}
