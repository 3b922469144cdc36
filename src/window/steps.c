/* Merges are bitonic, as four stages of those fall into separate groups of 16 values, which fit in
 * registers. The stages that only decide which values are kept become one pick for each. */
#include "window/steps.h"

enum {
    NONE = -1,
    UNUSED = 0, /* the slot that takes what nothing reads */
    /* Up to here, one step that sorts both runs beats picks and a shorter sort. */
    FEW_TO_PICK = 12,
};

static int power_of_two_from(int count) {
    return 1 << ms_doublings_to(count);
}

/* A sort of one more than a power of two takes twice the picks, so the last few go apart. */
static int ranks_at_once(int kept) {
    const int lower = power_of_two_from(kept) / 2;
    return kept > 1 && kept - lower <= ms_max(lower / 8, 1) ? lower : kept;
}

static bool is_worth_picking(double total, double kept) {
    return kept < total && (total > FEW_TO_PICK || kept * 3 <= total);
}

static double bitonic_words(double count) {
    double words = count > 1 ? count + 1 : 0;
    for (int block = MS_WIDEST_STEP; block < count; block *= MS_WIDEST_STEP)
        words += 1.25 * fmin(count, 2 * (count - block));
    return words;
}

double ms_merge_words(double first, double second, double kept) {
    if (!is_worth_picking(first + second, kept))
        return bitonic_words(first + second);
    const int at_once = ranks_at_once((int)kept);
    const double sorted = fmin(power_of_two_from(at_once), first + second);
    const double shorter = fmin(first, second);
    return 2 * shorter + 2 * fmin(sorted, shorter) + bitonic_words(sorted) +
           (at_once < kept ? ms_merge_words(first, second, kept - at_once) : 0);
}

/* Offsets of the arrays. The words come first. */
typedef struct parts {
    int64_t pool, code, slot_of, free_slots, bytes;
} parts;

static int64_t pool_size(const ms_network_plan *bounds) {
    return bounds->most_words + 2 * bounds->most_slots;
}

static parts parts_of(const ms_network_plan *bounds) {
    const int64_t words = bounds->most_words, slots = bounds->most_slots;
    parts at = {0};
    ms_reserve(&at.bytes, words * (int64_t)sizeof(int32_t));
    at.pool = ms_reserve(&at.bytes, pool_size(bounds) * (int64_t)sizeof(int32_t));
    at.code = ms_reserve(&at.bytes, 2 * words * (int64_t)sizeof(uint16_t));
    at.slot_of = ms_reserve(&at.bytes, (slots + words) * (int64_t)sizeof(uint16_t));
    at.free_slots = ms_reserve(&at.bytes, slots * (int64_t)sizeof(uint16_t));
    return at;
}

int64_t ms_steps_bytes(const ms_network_plan *bounds) {
    return parts_of(bounds).bytes;
}

ms_steps ms_begin_steps(const ms_network_plan *bounds, int input_count, char *memory) {
    const parts at = parts_of(bounds);
    return (ms_steps){bounds,
                      .input_count = input_count,
                      .value_count = input_count + 1,
                      .words = (int32_t *)memory,
                      .pool = (int32_t *)(memory + at.pool),
                      .code = (uint16_t *)(memory + at.code),
                      .slot_of = (uint16_t *)(memory + at.slot_of),
                      .free_slots = (uint16_t *)(memory + at.free_slots)};
}

/* The caller may also use `spare` places after the run, until it makes another. */
static ms_run new_run(ms_steps *steps, int count, int spare) {
    steps->overflowed |= steps->pooled + count + spare > pool_size(steps->bounds);
    if (steps->overflowed)
        return (ms_run){steps->pool, count};
    steps->pooled += count;
    return (ms_run){steps->pool + steps->pooled - count, count};
}

ms_run ms_input_run(ms_steps *steps, int input) {
    const ms_run run = new_run(steps, 1, 0);
    run.values[0] = input;
    return run;
}

static void add_word(ms_steps *steps, int32_t word) {
    steps->overflowed |= steps->word_count == steps->bounds->most_words;
    if (!steps->overflowed)
        steps->words[steps->word_count++] = word;
}

/* The values fall and then rise, or are a power of two of such values in any rotation. */
static void sort_bitonic(ms_steps *steps, int32_t *values, int count) {
    int block = 1;
    while (block * MS_WIDEST_STEP < count)
        block *= MS_WIDEST_STEP;
    for (int first = 0; first < block && first + block < count; first++) {
        int width = 0;
        for (int i = first; i < count; i += block, width++) {
            add_word(steps, values[i]);
            values[i] = steps->value_count++;
        }
        add_word(steps, width);
    }
    for (int first = 0; block > 1 && first < count; first += block)
        sort_bitonic(steps, values + first, (int)ms_min(block, count - first));
}

/* One of the `width` values from `rank` on. It is the least, over the ways to take the fronts of
 * the runs in strides of `width`, of the largest value taken. NONE stands for the largest key. */
static int32_t pick(ms_steps *steps, ms_run first, ms_run second, int rank, int width, int which) {
    const int start = steps->word_count;
    int32_t alone = NONE;
    int pairs = 0;
    add_word(steps, NONE);
    for (int i = rank + which, j = -1 - which; i >= -width && j < second.count;
         i -= width, j += width) {
        if (i >= first.count)
            continue;
        const int32_t a = i < 0 ? second.values[j] : first.values[i];
        const int32_t b = j < 0 ? a : second.values[j];
        if (a == b && alone == NONE) {
            alone = a;
        } else {
            add_word(steps, a);
            add_word(steps, b);
            pairs++;
        }
    }
    if (pairs == 0 || steps->overflowed) {
        steps->word_count = start;
        return alone;
    }
    steps->words[start] = alone == NONE ? steps->input_count : alone;
    add_word(steps, MS_WIDEST_STEP + pairs);
    return steps->value_count++;
}

/* Writes `count` ranks or more from `rank` on, but none past the last. */
static void merge_ranks(ms_steps *steps, ms_run first, ms_run second, int rank, int count,
                        int32_t *to) {
    const int width = power_of_two_from(count);
    int32_t *picked = steps->pool + steps->pooled;
    for (int which = 0; which < width; which++)
        picked[which] = pick(steps, first, second, rank, width, which);
    /* The picks are bitonic, so those that are NONE lie together. The rest start after them. */
    int start = 0, found = 0;
    for (int which = 1; which < width; which++)
        if (picked[which - 1] == NONE && picked[which] != NONE)
            start = which;
    for (; found < width && picked[(start + found) % width] != NONE; found++)
        to[found] = picked[(start + found) % width];
    sort_bitonic(steps, to, found);
}

ms_run ms_merge_runs(ms_steps *steps, ms_run first, ms_run second, midspan_range kept) {
    const int total = first.count + second.count;
    const int count = (int)(kept.stop - kept.start);
    const ms_run all = new_run(steps, total, 2 * total);
    if (steps->overflowed)
        return (ms_run){all.values, count};
    if (is_worth_picking(total, count))
        for (int rank = (int)kept.start, ranks; rank < kept.stop; rank += ranks) {
            ranks = ranks_at_once((int)kept.stop - rank);
            merge_ranks(steps, first, second, rank, ranks, all.values + rank);
        }
    else
        merge_ranks(steps, first, second, 0, total, all.values);
    return (ms_run){all.values + kept.start, count};
}

typedef struct slot_stack {
    int free_count;
    int used;
} slot_stack;

static uint16_t claim_slot(ms_steps *steps, slot_stack *stack, int32_t value) {
    if (steps->slot_of[value] == UNUSED) {
        steps->overflowed |= !stack->free_count && stack->used == steps->bounds->most_slots;
        steps->slot_of[value] = stack->free_count
                                    ? steps->free_slots[--stack->free_count]
                                    : (uint16_t)(stack->used++ * (MS_SLOT_BYTES / MS_SLOT_UNIT));
    }
    return steps->slot_of[value];
}

/* Goes backwards: a value takes a slot at its last use, and frees it where it is made. */
void ms_end_steps(ms_steps *steps, ms_program *program) {
    if (steps->overflowed)
        return;
    slot_stack stack = {0, UNUSED + 1};
    memset(steps->slot_of, 0, (size_t)steps->value_count * sizeof *steps->slot_of);
    claim_slot(steps, &stack, steps->input_count);
    MS_ASSERT(steps->slot_of[steps->input_count] == MS_LARGEST_KEY_SLOT);
    for (ms_port *out = program->outputs; out < program->outputs + program->output_count; out++)
        out->slot = claim_slot(steps, &stack, out->slot);
    uint16_t *code = steps->code + 2 * (int64_t)steps->word_count;
    program->end = code;
    const uint16_t *made = steps->slot_of + steps->value_count;
    for (const int32_t *word = steps->words + steps->word_count;
         word > steps->words && !steps->overflowed;) {
        const int kind = *--word;
        const int reads = kind > MS_WIDEST_STEP ? 1 + 2 * (kind - MS_WIDEST_STEP) : kind;
        const int writes = kind > MS_WIDEST_STEP ? 1 : kind;
        word -= reads;
        made -= writes;
        const int free_before = stack.free_count;
        for (int i = writes - 1; i >= 0; i--)
            if (made[i] != UNUSED)
                steps->free_slots[stack.free_count++] = made[i];
        if (stack.free_count == free_before)
            continue;
        const int alike =
            code < program->end && code[0] == kind && code[1] < UINT16_MAX ? code[1] : 0;
        code -= reads + writes + (alike ? 0 : 2);
        code[0] = (uint16_t)kind;
        code[1] = (uint16_t)(alike + 1);
        for (int i = 0; i < reads; i++)
            code[2 + i] = claim_slot(steps, &stack, word[i]);
        memcpy(code + 2 + reads, made, (size_t)writes * sizeof *made);
    }
    program->code = code;
    for (ms_port *in = program->inputs; in < program->inputs + program->input_count; in++)
        in->slot = steps->slot_of[in->slot];
}
