/* Many ranks of one long slice, in two passes. The first counts the keys in thousands of bins, and
 * the second keeps those in the bins that hold a rank. */
#include <stdlib.h>
#include <string.h>

#include "select/result.h"
#include "select/stream.h"

enum {
    MOST_RANKS = 1024, /* more would seldom fit */
    /* Normal data then has about 2% of its keys in the bins of the ranks. */
    BINS_PER_RANK = 192,
    KEYS_PER_BIN = 4096, /* beyond that, more bins cost nothing to clear and add up */
    FEWEST_BINS = 1 << 12,
    MOST_BINS = 1 << 16,
    SUMMED_BINS = 1 << 10, /* in a task */
    SAMPLE = 2048,
    TRAY_BYTES = 128,
    FEWEST_PARTS = 8,
    SHORTEST_PART = 16 << 10,
};

/* A bin that holds a rank. Copies of its commonest key are only counted. */
typedef struct wanted_bin {
    _Alignas(MS_CACHE_LINE) _Atomic int64_t kept, ties;
    int64_t start, count;  /* the keys below the bin, and in it */
    int64_t common, votes; /* until those are cast, the key of an exact bin */
    int64_t capacity;
    char *keys;
} wanted_bin;

/* What a worker has found for a wanted bin, and not yet handed in. */
typedef struct tray {
    int64_t common, ties, bytes;
    char keys[TRAY_BYTES];
} tray;

typedef struct binning {
    ms_walk walk;
    const ms_bin_plan *plan;
    ms_bin_map map;
    /* A row for each part. The first gets the sums, then the wanted bins' numbers. */
    uint32_t *counts;
    uint8_t *flags; /* for each bin, whether it is wanted */
    wanted_bin *wanted;
    int64_t wanted_count;
    char *spares;
    int64_t spare_bytes;
    _Atomic int64_t left_out, nans;
} binning;

static int64_t trays_bytes(const ms_select_plan *plan) {
    return ms_round_up(2 * plan->question.ranks * (int64_t)sizeof(tray), MS_CACHE_LINE);
}

/* Keys of up to 16 bits have a bin each, and need no second pass. */
static bool is_exact(const ms_select_plan *plan) {
    return plan->source.type.size <= 2;
}

int64_t ms_plan_bins(ms_select_plan *plan, int64_t offset, int64_t budget) {
    ms_bin_plan *bins = &plan->stream.bins;
    const int64_t length = plan->question.length;
    const int64_t ranks = plan->question.ranks;
    const int size = plan->source.type.size;
    *bins = (ms_bin_plan){0};
    /* One pass with brackets is quicker than these two, and two are not. */
    if (ranks <= MS_MOST_RANGES || ranks > MOST_RANKS || plan->group > 1 || length > UINT32_MAX ||
        length < SAMPLE)
        return offset;
    const int64_t wanted = ms_max(ranks * BINS_PER_RANK, length / KEYS_PER_BIN);
    for (bins->count = FEWEST_BINS; bins->count < ms_min(wanted, MOST_BINS);)
        bins->count *= 2;
    if (is_exact(plan))
        bins->count = (int64_t)1 << 8 * size;
    bins->parts = ms_clamp(length / SHORTEST_PART, 1, ms_max(2 * plan->threads, FEWEST_PARTS));
    int64_t end = offset;
    bins->counts = ms_reserve(&end, bins->parts * bins->count * (int64_t)sizeof(uint32_t));
    bins->flags = ms_reserve(&end, bins->count);
    bins->wanted = ms_reserve(&end, 2 * ranks * (int64_t)sizeof(wanted_bin));
    bins->sample = ms_reserve(&end, SAMPLE * size + MS_KEY_SLACK);
    bins->trays = ms_reserve(&end, plan->threads * trays_bytes(plan));
    bins->room = is_exact(plan) ? 0 : ms_min(budget - (end - offset), length * size);
    bins->keys = ms_reserve(&end, bins->room);
    return end;
}

/* ---- The map ---- */

static void draw_sample(const binning *run, char *sample) {
    const ms_walk *walk = &run->walk;
    const int size = walk->source->type.size;
    ms_piece part = ms_piece_of(walk, 0, 0);
    part.block.count = MS_SCATTERED_KEYS;
    for (int64_t first = 0; first < SAMPLE; first += MS_SCATTERED_KEYS) {
        ms_scatter scatter;
        ms_scatter_sample(&scatter, walk->source, first, MS_SCATTERED_KEYS, walk->length / SAMPLE);
        ms_load_scattered(walk->source, &walk->job->inputs, &part.place, &scatter, &part.block);
        ms_order_gaps(walk->source, &part.block, 0);
        memcpy(sample + first * size, part.block.keys, (size_t)size * MS_SCATTERED_KEYS);
    }
}

/* Of the sampled keys strictly within a range, and of their magnitudes other than 0. */
typedef struct spread {
    int64_t low, high, least, most;
} spread;

static spread spread_of(const char *sample, int size, int64_t above, int64_t below) {
    spread found = {below, above, INT64_MAX, 0};
    for (int64_t i = 0; i < SAMPLE; i++) {
        const int64_t key = ms_key_at(sample, i, size);
        if (key > above && key < below)
            found = (spread){ms_min(found.low, key), ms_max(found.high, key),
                             ms_min(found.least, key ? llabs(key) : INT64_MAX),
                             ms_max(found.most, llabs(key))};
    }
    return found;
}

/* Leaves out the sample's extremes, which may mark missing data, and the gap that floats leave
 * around zero. A margin takes in the tails that it missed. */
static ms_bin_map map_for(const char *sample, int size, int64_t bins) {
    const int64_t top = ms_largest_key(size);
    const spread all = spread_of(sample, size, ~top, top);
    if (all.low >= all.high)
        return (ms_bin_map){~top, top, 0, 8 * size - __builtin_ctzll((uint64_t)bins)};
    const spread inner = spread_of(sample, size, all.low, all.high);
    const spread used = inner.low < inner.high ? inner : all;
    const int64_t margin = (used.most - used.least) / 4 + 1;
    ms_bin_map map = {ms_max(used.low, ~top + margin) - margin,
                      ms_min(used.high, top - margin) + margin, ms_max(used.least - margin, 0), 0};
    const uint64_t span =
        (uint64_t)ms_without_gap(map.high, map.gap) - (uint64_t)ms_without_gap(map.low, map.gap);
    while (span >> map.shift >= (uint64_t)bins)
        map.shift++;
    return map;
}

/* ---- Counting ---- */

static void count_task(void *context, int64_t task, int worker) {
    binning *run = context;
    const ms_walk *walk = &run->walk;
    uint32_t *counts = run->counts + task * run->plan->count;
    memset(counts, 0, (size_t)run->plan->count * sizeof *counts);
    ms_gaps all = {0, 0};
    for (ms_piece part = ms_piece_of(walk, task, worker); ms_next_block(walk, &part);) {
        ms_load_block(walk, &part);
        const ms_gaps gaps = ms_order_gaps(walk->source, &part.block, 0);
        all = (ms_gaps){all.left_out + gaps.left_out, all.nans + gaps.nans};
        walk->source->type.kernels->count_bins(part.block.keys, part.block.count, &run->map,
                                               counts);
    }
    run->left_out += all.left_out;
    run->nans += all.nans;
}

static void sum_task(void *context, int64_t task, int worker) {
    const binning *run = context;
    enum { STEP = 256 };
    (void)worker;
    const int64_t end = ms_min((task + 1) * SUMMED_BINS, run->plan->count);
    for (int64_t first = task * SUMMED_BINS; first < end; first += STEP) {
        uint32_t sums[STEP] = {0};
        for (int64_t part = ms_pieces_in(&run->walk) - 1; part >= 0; part--)
            for (int i = 0; i < STEP; i++)
                sums[i] += run->counts[part * run->plan->count + first + i];
        memcpy(run->counts + first, sums, sizeof sums);
    }
}

static ms_gaps gaps_of(const binning *run) {
    return (ms_gaps){run->left_out, run->nans};
}

static ms_rank rank_at(const binning *run, int64_t which) {
    const ms_select_job *job = run->walk.job;
    return ms_rank_of(&job->plan->question, job->context, which, gaps_of(run));
}

/* Ranks among the gaps need no bin. */
static void list_wanted_bins(binning *run) {
    const ms_question *question = &run->walk.job->plan->question;
    const int64_t numbers = ms_numbers_in(question, gaps_of(run));
    memset(run->flags, 0, (size_t)run->plan->count);
    int64_t end = 0;
    for (int64_t which = 0, bin = -1; which < question->ranks; which++) {
        const ms_rank rank = rank_at(run, which);
        for (int64_t i = rank.index; i <= rank.index + ms_is_between(rank) && i < numbers; i++) {
            if (i < end)
                continue;
            while (end <= i)
                end += run->counts[++bin];
            run->wanted[run->wanted_count] = (wanted_bin){.start = end - run->counts[bin],
                                                          .count = run->counts[bin],
                                                          .common = run->map.low + bin};
            run->flags[bin] = 1;
            run->counts[bin] = (uint32_t)run->wanted_count++;
        }
    }
}

/* ---- Keeping ---- */

/* Boyer and Moore's vote finds any key that is most of a bin's sample. */
static void elect_common_keys(const binning *run, const char *sample) {
    const ms_key_type *type = &run->walk.source->type;
    for (int64_t first = 0; first < SAMPLE; first += MS_BINNED_KEYS) {
        ms_binned_key found[MS_BINNED_KEYS];
        const int64_t count = type->kernels->sift_bins(sample + first * type->size, MS_BINNED_KEYS,
                                                       &run->map, run->flags, found);
        for (int64_t i = 0; i < count; i++) {
            wanted_bin *bin = run->wanted + run->counts[found[i].bin];
            bin->common = bin->votes ? bin->common : found[i].key;
            bin->votes += bin->common == found[i].key ? 1 : -1;
        }
    }
}

/* A quarter of the room is left for spares. Only a sampled bin can be mostly ties, and so do with
 * less than its count. False if they do not fit even so. */
static bool share_room(binning *run) {
    const int size = run->walk.source->type.size;
    const int64_t room = run->plan->room / size;
    char *const keys = run->walk.job->workspace + run->plan->keys;
    for (int64_t most = room / 9; most > 0; most = most * 3 / 4) {
        int64_t total = 0;
        for (wanted_bin *bin = run->wanted; bin < run->wanted + run->wanted_count; bin++) {
            bin->keys = keys + ms_min(total, room) * size;
            total += bin->capacity = bin->votes ? ms_min(most, bin->count) : bin->count;
        }
        if (total <= room / 4 * 3) {
            run->spares = keys + ms_round_up(total * size + MS_KEY_SLACK, MS_CACHE_LINE);
            return true;
        }
    }
    return false;
}

/* False if the bin overflows. */
static bool hand_in(wanted_bin *bin, tray *from, int size) {
    const int64_t count = from->bytes >> __builtin_ctz((unsigned)size);
    const int64_t slot = count ? atomic_fetch_add(&bin->kept, count) : 0;
    if (slot + count > bin->capacity)
        return false;
    memcpy(bin->keys + slot * size, from->keys, (size_t)from->bytes);
    from->bytes = 0;
    return true;
}

static void keep_task(void *context, int64_t task, int worker) {
    const binning *run = context;
    const ms_walk *walk = &run->walk;
    const ms_key_type *type = &walk->source->type;
    tray *trays = (tray *)(run->walk.job->workspace + run->plan->trays +
                           worker * trays_bytes(walk->job->plan));
    for (int64_t i = 0; i < run->wanted_count; i++)
        trays[i] = (tray){.common = run->wanted[i].common};
    for (ms_piece part = ms_piece_of(walk, task, worker); ms_next_block(walk, &part);) {
        ms_load_block(walk, &part);
        ms_order_gaps(walk->source, &part.block, 0);
        ms_binned_key found[MS_BINNED_KEYS];
        const int64_t count = type->kernels->sift_bins(part.block.keys, part.block.count, &run->map,
                                                       run->flags, found);
        for (int64_t i = 0; i < count; i++) {
            const uint32_t number = run->counts[found[i].bin];
            tray *to = trays + number;
            if (found[i].key == to->common) {
                to->ties++;
                continue;
            }
            ms_store_bits(to->keys + to->bytes, type->size, (uint64_t)found[i].key);
            to->bytes += type->size;
            if (to->bytes == TRAY_BYTES && !hand_in(run->wanted + number, to, type->size))
                return;
        }
    }
    for (int64_t i = 0; i < run->wanted_count; i++) {
        run->wanted[i].ties += trays[i].ties;
        hand_in(run->wanted + i, trays + i, type->size);
    }
}

/* How many threads have room to select, or 0 if a bin overflowed or the keys have changed. */
static int count_selectors(binning *run) {
    int64_t most = 0;
    for (const wanted_bin *bin = run->wanted; bin < run->wanted + run->wanted_count; bin++) {
        if (bin->kept > bin->capacity || bin->kept + bin->ties != bin->count)
            return 0;
        most = ms_max(most, bin->kept);
    }
    run->spare_bytes =
        ms_round_up(most * run->walk.source->type.size + MS_KEY_SLACK, MS_CACHE_LINE);
    const int64_t room = run->walk.job->workspace + run->plan->keys + run->plan->room - run->spares;
    return (int)ms_min(room / (2 * run->spare_bytes), run->walk.job->team->threads);
}

/* ---- Results ---- */

static int64_t key_of_index(const binning *run, int64_t index, int worker) {
    const ms_key_type *type = &run->walk.source->type;
    if (index >= ms_numbers_in(&run->walk.job->plan->question, gaps_of(run)))
        return ms_largest_key(type->size);
    const wanted_bin *bin = run->wanted;
    for (int64_t left = run->wanted_count; left > 1; left -= left / 2)
        bin += bin[left / 2].start <= index ? left / 2 : 0;
    if (bin->kept == 0)
        return bin->common;
    const int64_t rank = index - bin->start;
    const int64_t tie = rank - type->kernels->count_below(bin->keys, bin->kept, bin->common);
    if (tie >= 0 && tie < bin->ties)
        return bin->common;
    char *spare = run->spares + 2 * run->spare_bytes * worker;
    return type->kernels->select(
        bin->keys, bin->kept, tie < 0 ? rank : rank - bin->ties,
        &(ms_select_scratch){spare, spare + run->spare_bytes, NULL, false});
}

static void select_task(void *context, int64_t task, int worker) {
    const binning *run = context;
    const ms_rank rank = rank_at(run, task);
    const int64_t key = key_of_index(run, rank.index, worker);
    const ms_key_pair keys = {key, ms_is_between(rank) ? key_of_index(run, rank.index + 1, worker)
                                                       : key};
    ms_store_result(run->walk.job, &run->walk.tile.start, task,
                    &(ms_answer){keys, rank.fraction, .position = -1});
}

bool ms_select_by_bins(const ms_select_job *job, ms_place place, double start, double end) {
    const ms_select_plan *plan = job->plan;
    const ms_bin_plan *bins = &plan->stream.bins;
    const int size = plan->source.type.size;
    const int64_t length = plan->question.length;
    ms_team *team = job->team;
    binning run = {{job,
                    &plan->source,
                    {place, .slices = 1},
                    length,
                    .cut = {1, MS_BINNED_KEYS, ms_row_pitch(plan, MS_BINNED_KEYS),
                            ms_ceil_div(length, bins->parts)}},
                   bins,
                   {~ms_largest_key(size), ms_largest_key(size), 0, 0},
                   (uint32_t *)(job->workspace + bins->counts),
                   (uint8_t *)job->workspace + bins->flags,
                   .wanted = (wanted_bin *)(job->workspace + bins->wanted)};
    char *sample = job->workspace + bins->sample;
    if (!is_exact(plan)) {
        draw_sample(&run, sample);
        run.map = map_for(sample, size, bins->count);
    }
    const double counted = is_exact(plan) ? end : (start + end) / 2;
    ms_team_stage(team, start, counted);
    ms_parallel(team, ms_pieces_in(&run.walk), count_task, &run);
    ms_team_stage(team, counted, counted);
    if (!ms_parallel(team, ms_ceil_div(bins->count, SUMMED_BINS), sum_task, &run))
        return false;
    list_wanted_bins(&run);
    const int threads = team->threads;
    if (!is_exact(plan) && run.wanted_count > 0) {
        elect_common_keys(&run, sample);
        if (!share_room(&run))
            return false;
        ms_team_stage(team, counted, end);
        ms_parallel(team, ms_pieces_in(&run.walk), keep_task, &run);
        team->threads = count_selectors(&run);
    }
    ms_team_stage(team, end, end);
    const bool found =
        team->threads > 0 && ms_parallel(team, plan->question.ranks, select_task, &run);
    team->threads = threads;
    if (found)
        ms_store_count(job, &place, ms_kept_in(&plan->question, gaps_of(&run)));
    return found;
}
