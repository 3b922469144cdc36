/* Slides a window as a set of ranks. A cursor stays at the word that holds the median. */
#include "base/element.h"
#include "simd/keys.h"
#include "window/kernels.h"
#include "window/kernels/bits.inc"

enum { WINDOWS_PER_CHECK = 1 << 18 };

typedef struct rank_set {
    uint64_t *members;
    uint64_t *used_words;
    int64_t cursor;
    int64_t below; /* the members in the words below the cursor */
} rank_set;

MS_INLINE void change(rank_set *set, const char *ranks, int64_t place, bool enters) {
    const uint64_t rank = ms_load_bits(ranks + place * sizeof(uint32_t), sizeof(uint32_t), false);
    const uint64_t word = rank / 64;
    const int64_t is_below = ((int64_t)word - set->cursor) >> 63;
    set->members[word] ^= (uint64_t)1 << rank % 64;
    set->below += enters ? -is_below : is_below;
    if (enters)
        set->used_words[word / 64] |= (uint64_t)1 << word % 64;
}

/* The nearest word with members, from `word` up or down. There must be one. Only this clears the
 * bit of a word that has emptied. */
MS_INLINE int64_t used_word(const rank_set *set, int64_t word, bool upwards) {
    while (MS_UNLIKELY(!set->members[word])) {
        uint64_t *group = set->used_words + word / 64;
        const uint64_t bit = (uint64_t)1 << word % 64;
        *group &= ~bit;
        uint64_t used = *group & (upwards ? -bit : bit - 1);
        while (!used)
            used = upwards ? *++group : *--group;
        word = (group - set->used_words) * 64 +
               (upwards ? __builtin_ctzll(used) : 63 - __builtin_clzll(used));
    }
    return word;
}

MS_INLINE void write_middles(rank_set *set, const ms_rank_slide *slide, char *to) {
    while (set->below > slide->rank) {
        set->cursor = used_word(set, set->cursor - 1, false);
        set->below -= __builtin_popcountll(set->members[set->cursor]);
    }
    uint64_t bits = set->members[set->cursor];
    while (set->below + __builtin_popcountll(bits) <= slide->rank) {
        set->below += __builtin_popcountll(bits);
        set->cursor = used_word(set, set->cursor + 1, true);
        bits = set->members[set->cursor];
    }
    int64_t word = set->cursor;
    int bit = nth_bit(bits, slide->rank - set->below, 64);
    for (int plane = 1;; plane++, to += slide->plane_bytes) {
        *(lane_key *)to =
            ((const lane_key *)slide->keys)[ms_place_in(slide->sorted[word * 64 + bit])];
        if (plane == slide->planes)
            return;
        bits &= ~(uint64_t)1 << bit;
        if (!bits)
            bits = set->members[word = used_word(set, word + 1, true)];
        bit = __builtin_ctzll(bits);
    }
}

MS_INLINE void change_face(rank_set *set, const ms_rank_slide *slide, int64_t layer, bool enters,
                           bool single) {
    if (single) {
        change(set, slide->ranks, layer, enters);
        return;
    }
    const int64_t line = (slide->windows + slide->side - 1) * slide->pitch;
    for (int64_t first = layer * slide->pitch; first < slide->count; first += line)
        for (int64_t place = first; place < first + slide->pitch; place++)
            change(set, slide->ranks, place, enters);
}

MS_INLINE void slide_faces(ms_rank_slide slide, char *results, ms_cancel cancel, bool single) {
    rank_set set = {slide.members, slide.used_words, 0, 0};
    for (int64_t layer = 0; layer < slide.side - 1; layer++)
        change_face(&set, &slide, layer, true, single);
    for (int64_t first = 0; first < slide.windows; first++) {
        change_face(&set, &slide, first + slide.side - 1, true, single);
        write_middles(&set, &slide, results + first * (single ? 1 : slide.pitch) * KEY_BYTES);
        change_face(&set, &slide, first, false, single);
        if (ms_cancelled_at(cancel, first, WINDOWS_PER_CHECK))
            return;
    }
}

static void slide_ranks(const ms_rank_slide *shared, void *results, ms_cancel cancel) {
    const ms_rank_slide slide = *shared; /* a copy, which the stores cannot alias */
    for (int64_t rank = 0; rank < slide.count; rank++)
        ms_store_bits(slide.ranks + ms_place_in(slide.sorted[rank]) * sizeof(uint32_t),
                      sizeof(uint32_t), (uint64_t)rank);
    if (slide.count == slide.windows + slide.side - 1)
        slide_faces(slide, results, cancel, true);
    else
        slide_faces(slide, results, cancel, false);
}
