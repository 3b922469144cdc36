/* Finding a set bit by its number. */
#ifndef MS_WINDOW_BITS_INC
#define MS_WINDOW_BITS_INC

#include "base/common.h"

/* The position of the set bit that has `before` others below it, in a word of `width` bits. A loop
 * would mispredict, and the instruction that does this takes some processors hundreds of cycles. */
MS_INLINE int nth_bit(uint64_t word, int64_t before, int width) {
    enum { NIBBLE = 4 };
    int position = 0;
    MS_UNROLL
    for (int level = __builtin_ctz((unsigned)width) - 1; level >= 2; level--) {
        const uint64_t lower = word >> position & (((uint64_t)1 << (1 << level)) - 1);
        const int64_t count = __builtin_popcountll(lower);
        const int64_t beyond = (count - 1 - before) >> 63;
        before -= count & beyond;
        position += (1 << level) & (int)beyond;
    }
    /* For each nibble, a hex digit for each of its set bits, the lowest last. */
    static const uint16_t positions[1 << NIBBLE] = {
        0, 0, 1, 0x10, 2, 0x20, 0x21, 0x210, 3, 0x30, 0x31, 0x310, 0x32, 0x320, 0x321, 0x3210};
    return position + (positions[word >> position & 15] >> NIBBLE * before & 15);
}

#endif
