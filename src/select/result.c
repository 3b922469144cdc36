#include "select/result.h"

#include "base/dtype.h"
#include "select/between.h"

/* What becomes of two neighbours. The mean has its own loops, as they are twice as quick. */
typedef enum blend { MEAN, FRACTION } blend;

MS_INLINE double fraction_at(const ms_neighbours *from, int64_t i) {
    return from->fractions[i * from->fraction_step];
}

/* A lower element that is NaN, or equals the upper one, keeps its bits. */
MS_INLINE void store_reals(char *to, int64_t step, ms_neighbours from, midspan_dtype dtype,
                           int size, bool widened, blend kind) {
    for (int64_t i = 0; i < from.count; i++) {
        const double a = ms_load_real(from.lower + i * size, dtype, false);
        const double b = ms_load_real(from.upper + i * size, dtype, false);
        if (a < b)
            ms_store_real(to + i * step, widened ? MIDSPAN_FLOAT64 : dtype,
                          kind == MEAN ? ms_real_mean(a, b)
                                       : ms_real_between(a, b, fraction_at(&from, i)));
        else if (widened)
            ms_store_real(to + i * step, MIDSPAN_FLOAT64, a);
        else
            memcpy(to + i * step, from.lower + i * size, (size_t)size);
    }
}

MS_INLINE void store_integers(char *to, int64_t step, ms_neighbours from, bool is_unsigned,
                              int size, blend kind) {
    for (int64_t i = 0; i < from.count; i++) {
        const uint64_t a = ms_load_bits(from.lower + i * size, size, false);
        const uint64_t b = ms_load_bits(from.upper + i * size, size, false);
        ms_store_real(to + i * step, MIDSPAN_FLOAT64,
                      kind == MEAN
                          ? ms_integer_mean(a, b, size, is_unsigned)
                          : ms_integer_between(a, b, size, is_unsigned, fraction_at(&from, i)));
    }
}

static void store_times(char *to, int64_t step, const ms_neighbours *from, blend kind) {
    for (int64_t i = 0; i < from->count; i++) {
        const int64_t a = (int64_t)ms_load_bits(from->lower + i * 8, 8, false);
        const int64_t b = (int64_t)ms_load_bits(from->upper + i * 8, 8, false);
        const double fraction = kind == MEAN ? 0.5 : fraction_at(from, i);
        ms_store_bits(to + i * step, 8,
                      (uint64_t)(a == INT64_MIN ? a : ms_time_between(a, b, fraction)));
    }
}

MS_INLINE void store_blends(char *to, int64_t step, const ms_key_type *type, ms_neighbours from,
                            bool widened, blend kind) {
    const bool is_unsigned = type->format.flip != 0;
    if (type->dtype == MIDSPAN_FLOAT32)
        store_reals(to, step, from, MIDSPAN_FLOAT32, 4, widened, kind);
    else if (type->dtype == MIDSPAN_FLOAT64)
        store_reals(to, step, from, MIDSPAN_FLOAT64, 8, false, kind);
    else if (type->dtype == MIDSPAN_FLOAT16)
        store_reals(to, step, from, MIDSPAN_FLOAT16, 2, widened, kind);
    else if (type->dtype == MIDSPAN_BFLOAT16)
        store_reals(to, step, from, MIDSPAN_BFLOAT16, 2, widened, kind);
    else if (type->format.timed)
        store_times(to, step, &from, kind);
    else if (type->size == 1)
        store_integers(to, step, from, is_unsigned, 1, kind);
    else if (type->size == 2)
        store_integers(to, step, from, is_unsigned, 2, kind);
    else if (type->size == 4)
        store_integers(to, step, from, is_unsigned, 4, kind);
    else
        store_integers(to, step, from, is_unsigned, 8, kind);
}

static void store_means(char *to, int64_t step, const ms_key_type *type,
                        const ms_neighbours *from) {
    store_blends(to, step, type, *from, false, MEAN);
}

static void store_fractions(char *to, int64_t step, const ms_key_type *type, ms_neighbours from,
                            bool widened) {
    const bool contiguous = step == (widened ? (int)sizeof(double) : type->size);
    const int64_t done =
        contiguous ? type->kernels->interpolate(to, &from, &type->format, widened) : 0;
    from.lower += done * type->size;
    from.upper += done * type->size;
    from.fractions += done * from.fraction_step;
    from.count -= done;
    store_blends(to + done * step, step, type, from, widened, FRACTION);
}

/* Twice the MAD of integers, which is whole. */
MS_INLINE unsigned __int128 twice_deviation(const ms_neighbours *from, int64_t i, int size) {
    return (unsigned __int128)ms_load_bits(from->spreads + i * size, size, false) +
           ms_load_bits(from->lower + i * size, size, false) +
           ms_load_bits(from->upper + i * size, size, false);
}

static void store_time_deviations(char *to, int64_t step, const ms_neighbours *from, double scale) {
    for (int64_t i = 0; i < from->count; i++) {
        const unsigned __int128 twice = twice_deviation(from, i, 8);
        const double scaled = ceil((double)twice / 2 / scale - 0.5);
        int64_t ticks = scale == 1        ? (int64_t)(twice / 2)
                        : scaled < 0x1p63 ? (int64_t)scaled
                                          : INT64_MAX;
        if (ms_load_bits(from->lower + i * 8, 8, false) == UINT64_MAX)
            ticks = INT64_MIN;
        ms_store_bits(to + i * step, 8, (uint64_t)ticks);
    }
}

static void store_deviations(char *to, int64_t step, const ms_key_type *type,
                             const ms_neighbours *from, double scale) {
    if (type->format.timed) {
        store_time_deviations(to, step, from, scale);
    } else if (type->format.infinity) {
        store_means(to, step, type, from);
        for (int64_t i = 0; scale != 1 && i < from->count; i++)
            ms_store_real(to + i * step, type->dtype,
                          ms_load_real(to + i * step, type->dtype, false) / scale);
    } else {
        for (int64_t i = 0; i < from->count; i++) {
            const unsigned __int128 twice = twice_deviation(from, i, type->size);
            const double rounded = twice <= INT64_MAX ? (double)(int64_t)twice : (double)twice;
            ms_store_real(to + i * step, MIDSPAN_FLOAT64, rounded / 2 / scale);
        }
    }
}

void ms_store_results(const ms_key_type *type, const ms_question *question, char *to, int64_t step,
                      const ms_neighbours *from) {
    if (question->deviations)
        store_deviations(to, step, type, from, question->scale);
    else if (!question->mean && !question->widened)
        type->kernels->store_elements(to, step, from->lower, from->count);
    else if (question->rule)
        store_fractions(to, step, type, *from, question->widened);
    else
        store_means(to, step, type, from);
}

static MS_NOINLINE void store_blend(const ms_key_type *type, const ms_question *question, char *to,
                                    uint64_t lower, const ms_answer *answer) {
    uint64_t upper = ms_element_of_key(type, answer->keys.upper);
    if (question->deviations) {
        ms_key_type distances = *type;
        distances.format = ms_format_of_distances(&type->format, type->size);
        lower = ms_element_of_key(&distances, answer->keys.lower);
        upper = ms_element_of_key(&distances, answer->keys.upper);
    }
    char parts[3][sizeof lower];
    ms_store_bits(parts[0], type->size, lower);
    ms_store_bits(parts[1], type->size, upper);
    ms_store_bits(parts[2], type->size,
                  (uint64_t)answer->middles.upper - (uint64_t)answer->middles.lower);
    ms_store_results(type, question, to, 0,
                     &(ms_neighbours){parts[0], parts[1], 1, &answer->fraction, 0, parts[2]});
}

MS_INLINE void store_one(const ms_key_type *type, const ms_question *question, char *to,
                         uint64_t lower, const ms_answer *answer) {
    if (question->mean || question->widened)
        store_blend(type, question, to, lower, answer);
    else
        ms_store_bits(to, type->size, lower);
}

void ms_store_value(const ms_key_type *type, const ms_question *question, char *to, uint64_t lower,
                    int64_t upper_key) {
    store_one(type, question, to, lower, &(ms_answer){.keys.upper = upper_key});
}

void ms_store_result(const ms_select_job *job, const ms_place *place, int64_t which,
                     const ms_answer *answer) {
    const ms_question *question = &job->plan->question;
    const ms_source *source = &job->plan->source;
    const ms_key_type *type = &source->type;
    const int64_t position = answer->position;
    MS_ASSERT(position < question->length && (position >= 0 || !question->indexed));
    const uint64_t lower = position < 0 || !question->keeps_bits
                               ? ms_element_of_key(type, answer->keys.lower)
                               : ms_load_bits(job->inputs.x + place->x +
                                                  ms_offset_of(&source->layout.reduced, position),
                                              type->size, type->format.swapped);
    if (question->indexed)
        ms_store_bits(job->indices + place->indices, sizeof position, (uint64_t)position);
    store_one(type, question, ms_value_at(job, place, which), lower, answer);
}

static void store_nothing(const ms_select_job *job, const ms_place *place) {
    const ms_question *question = &job->plan->question;
    const ms_key_type *type = &job->plan->source.type;
    for (int64_t which = 0; which < question->ranks; which++) {
        char *to = ms_value_at(job, place, which);
        if (question->widened || type->format.infinity)
            ms_store_real(to, question->widened ? MIDSPAN_FLOAT64 : type->dtype, NAN);
        else
            ms_store_bits(to, type->size, type->format.timed ? (uint64_t)INT64_MIN : 0);
    }
    if (question->indexed)
        ms_store_bits(job->indices + place->indices, sizeof(int64_t), 0);
}

void ms_store_count(const ms_select_job *job, const ms_place *place, int64_t kept) {
    const ms_question *question = &job->plan->question;
    if (question->counts == MIDSPAN_BOOL)
        job->counts[place->counts] = (char)(kept > 0);
    else if (question->counts)
        ms_store_bits(job->counts + place->counts, sizeof kept, (uint64_t)kept);
    /* Without a mask, a slice of NaNs has its result already. */
    if (kept == 0 && (ms_masks_in(&job->plan->source) || question->length == 0))
        store_nothing(job, place);
}
