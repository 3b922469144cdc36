// Every type becomes int32 keys in the order of its values; int64 becomes two such words.
// The vector unit compares int32 only for equality, so x <= t is asked as max(x, t) == t.
// No step relies on integer overflow.
#ifndef MEDIAN_KEYS_H
#define MEDIAN_KEYS_H

#include "median_io.h"

namespace midspan_median {

// Below every float's key, so a row's least key tells whether it has a NaN.
constexpr int32_t kNanKey = INT32_MIN;

// Select moves floats only; it moves their bits unchanged.
__aicore__ inline void KeepOrSet(const Words &to, const Bits &keep, const Words &from,
                                 int32_t other, int32_t count) {
    union {
        int32_t word;
        float number;
    } scalar = {other};
    Select(to.ReinterpretCast<float>(), keep, from.ReinterpretCast<float>(), scalar.number,
           SELMODE::VSEL_TENSOR_SCALAR_MODE, count);
}

// Packs the marked words, and returns their number.
__aicore__ inline int32_t Compact(const Words &to, const Words &from, const Bits &marks,
                                  int32_t count) {
    uint64_t kept = 0;
    GatherMask(to, from, marks.ReinterpretCast<uint32_t>(), true, static_cast<uint32_t>(count),
               {1, 1, 8, 8}, kept);
    return static_cast<int32_t>(kept);
}

// A bit for each of at most 64 words, set where it equals `value`, from marks that tell the same
// or, if `inverted`, the opposite. The marks' last byte may cover lanes that hold nothing, so its
// words are read instead.
__aicore__ inline uint64_t ReadMarks(const Bits &marks, bool inverted, const Words &words,
                                     int32_t value, int32_t count) {
    uint64_t bits = 0;
    int32_t at = 0;
    for (; at + 8 <= count; at += 8)
        bits |= (uint64_t{marks.GetValue(at / 8)} ^ (inverted ? UINT8_MAX : 0)) << at;
    for (; at < count; ++at)
        bits |= uint64_t{words.GetValue(at) == value} << at;
    return bits;
}

__aicore__ inline uint64_t Matches(const Bits &marks, const Words &words, int32_t value,
                                   int32_t count) {
    CompareScalar(marks, words, value, CMPMODE::EQ, MEDIAN_REPEAT_WORDS);
    return ReadMarks(marks, false, words, value, count);
}

// The buffers that keys are made in. `low` exists for int64 alone.
template <typename T> struct KeyBuffers {
    using Form = FormatOf<T>;
    using Stored = typename Form::Stored;

    // NOLINTBEGIN(misc-non-private-member-variables-in-classes): the kernels work in them too
    Words keys;
    Words low;
    Words a; // b follows a, so together they hold `count` int64
    Words b;
    Bits marks;
    Bits other_marks;
    // NOLINTEND(misc-non-private-member-variables-in-classes)

    __aicore__ inline void Init(TPipe &pipe, int32_t count, int32_t extra) {
        keys = Reserve<int32_t>(pipe, count);
        low = Form::kWide ? Reserve<int32_t>(pipe, count) : keys;
        a = Reserve<int32_t>(pipe, 2 * count + extra);
        b = a[count + extra];
        marks = Reserve<uint8_t>(pipe, count / 8);
        other_marks = Reserve<uint8_t>(pipe, count / 8);
    }

    // The same buffers, with the keys and marks from `first` on, which is a multiple of 256.
    __aicore__ inline KeyBuffers From(int32_t first) const {
        return {keys[first], low[first], a, b, marks[first / 8], other_marks};
    }

    __aicore__ inline void MakeKeys(const LocalTensor<Stored> &raw, int32_t count) const {
        const Words words = Widen(keys, low, raw, count);
        if constexpr (sizeof(Stored) == 4 && !Form::kFloat)
            Adds(keys, words, 0, count);
        Order(words, count);
    }

    // Sign-extends elements to words, and returns where they are: `raw` itself if it holds words.
    // Narrow types pass through b.
    __aicore__ inline Words Widen(const Words &to, const Words &to_low,
                                  const LocalTensor<Stored> &raw, int32_t count) const {
        if constexpr (sizeof(Stored) == 4) {
            return raw;
        } else if constexpr (Form::kWide) {
            const Words pairs = raw.template ReinterpretCast<int32_t>();
            const auto words = static_cast<uint32_t>(2 * count);
            uint64_t kept = 0;
            GatherMask(to_low, pairs, uint8_t{1}, true, words, {1, 1, 8, 8}, kept);
            GatherMask(to, pairs, uint8_t{2}, true, words, {1, 1, 8, 8}, kept);
        } else if constexpr (sizeof(Stored) == 2) {
            Cast(b.ReinterpretCast<float>(), raw, RoundMode::CAST_NONE, count);
            Cast(to, b.ReinterpretCast<float>(), RoundMode::CAST_RINT, count);
        } else {
            Cast(to.ReinterpretCast<half>(), raw, RoundMode::CAST_NONE, count);
            Cast(b.ReinterpretCast<float>(), to.ReinterpretCast<half>(), RoundMode::CAST_NONE,
                 count);
            Cast(to, b.ReinterpretCast<float>(), RoundMode::CAST_RINT, count);
        }
        return to;
    }

    // Turns widened elements into keys. For floats, `marks` is left set at all but the NaNs.
    __aicore__ inline void Order(const Words &words, int32_t count) const {
        if constexpr (Form::kFloat) {
            Magnitudes(words, count);
            Mins(b, a, Form::kInfinity, count);
            Compare(marks, b, a, CMPMODE::EQ, WholeRepeats(count));
            // 2 max(word, 0) - magnitude is the magnitude with its sign; both zeros give 0.
            Maxs(keys, words, 0, count);
            Sub(a, a, keys, count);
            Sub(keys, keys, a, count);
            KeepOrSet(keys, marks, keys, kNanKey, count);
        } else if constexpr (Form::kWide) {
            // Low words are unsigned: flip their top bit.
            Magnitudes(low, count);
            Sub(low, low, a, count);
            Duplicate(b, INT32_MIN, count);
            Sub(low, b, low, count);
            Add(low, low, a, count);
        }
    }

    // With the median's high word in b, leaves keys in a that have its low word at the same rank:
    // elements with a smaller high word sink to the bottom, and those with a larger one rise.
    __aicore__ inline void RankLowWords(int32_t count) const {
        Max(a, keys, b, count);
        Compare(other_marks, a, b, CMPMODE::EQ, WholeRepeats(count));
        Compare(marks, keys, b, CMPMODE::EQ, WholeRepeats(count));
        KeepOrSet(a, marks, low, INT32_MIN, count);
        KeepOrSet(a, other_marks, a, INT32_MAX, count);
    }

    // Clears the first `count` marks wherever other_marks is clear.
    __aicore__ inline void IntersectMarks(int32_t count) const {
        const auto both = marks.ReinterpretCast<uint16_t>();
        And(both, both, other_marks.ReinterpretCast<uint16_t>(), (count + 15) / 16);
    }

  private:
    __aicore__ inline void Magnitudes(const Words &words, int32_t count) const {
        const auto halves = a.ReinterpretCast<uint16_t>();
        Duplicate(a, Form::kMagnitude, count);
        And(halves, words.ReinterpretCast<uint16_t>(), halves, 2 * count);
    }
};

} // namespace midspan_median

#endif
