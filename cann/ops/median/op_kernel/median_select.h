// Quickselect over int32 keys that a team holds: on chip where they fit, else in the workspace.
#ifndef MEDIAN_SELECT_H
#define MEDIAN_SELECT_H

#include "median_keys.h"
#include "median_team.h"

namespace midspan_median {

// One core's keys that may still be the answer. Each round packs those that are kept, until they
// fit in one repeat. From then on they stay where they are, and a word's bits mark them.
class Candidates {
  public:
    __aicore__ inline void Init(TPipe &pipe, const MedianTilingData &tiling, const Words &a,
                                const Words &b, const Bits &marks,
                                const GlobalTensor<int32_t> &areas) {
        chunk_ = tiling.chunk;
        spill_ = tiling.spill;
        a_ = a;
        b_ = b;
        marks_ = marks;
        areas_ = areas;
        samples_ = Reserve<int32_t>(pipe, MEDIAN_SAMPLES * kBlockWords);
    }

    __aicore__ inline void Reset(int64_t count) {
        HoldPacked(count);
        on_chip_ = count <= chunk_;
        start_ = 0;
    }

    // Takes the chunk at `offset` of the keys announced to Reset. Only a and b are overwritten.
    __aicore__ inline void Put(int64_t offset, const Words &keys, int32_t count, bool keys_in_a) {
        live_ = keys;
        spare_is_b_ = keys_in_a;
        if (!on_chip_)
            CopyOut(areas_[offset], keys, count);
    }

    // A key from near the fraction rank / total of the candidates; the very key at `rank` if this
    // core has them all and they are few.
    __aicore__ inline Vote Propose(int64_t rank, int64_t total) {
        if (count_ == 0)
            return {0, 0};
        int32_t sorted[MEDIAN_SAMPLES];
        const int64_t taken = Sample(sorted);
        int64_t place = (2 * rank + 1) * taken / (2 * total);
        // Aiming a little towards the middle tends to leave the answer in the smaller part.
        if (taken < count_ && place != taken / 2)
            place += place < taken / 2 ? 1 : -1;
        return {sorted[place], count_};
    }

    // Splits at `pivot`, and returns the number of keys at or below it. Keep follows.
    __aicore__ inline int64_t Split(int32_t pivot, bool expect_upper) {
        pivot_ = pivot;
        packed_upper_ = expect_upper;
        if (count_ == 0) {
            lower_ = 0;
        } else if (Marked()) {
            Maxs(Spare(), live_, pivot, span_);
            lower_bits_ = live_bits_ & Matches(marks_, Spare(), pivot, span_);
            lower_ = ScalarGetCountOfValue<1>(lower_bits_);
        } else if (on_chip_) {
            const int32_t kept = Pack(Spare(), live_, count_, expect_upper);
            lower_ = expect_upper ? count_ - kept : kept;
        } else {
            SplitWorkspace();
        }
        return lower_;
    }

    __aicore__ inline void Keep(bool upper) {
        const int64_t kept = upper ? count_ - lower_ : lower_;
        if (Marked()) {
            live_bits_ &= upper ? ~lower_bits_ : lower_bits_;
            count_ = kept;
            return;
        }
        if (on_chip_) {
            if (upper != packed_upper_ && kept != 0)
                Pack(Spare(), live_, count_, upper);
            live_ = Spare();
            spare_is_b_ = !spare_is_b_;
        } else {
            start_ = OtherArea() + (upper ? lower_ : 0);
            on_chip_ = kept <= chunk_;
            live_ = a_;
            spare_is_b_ = true;
            if (on_chip_ && kept != 0)
                CopyIn(a_, areas_[start_], kept);
        }
        HoldPacked(kept);
    }

  private:
    static constexpr int32_t kBlockWords = MEDIAN_BLOCK_BYTES / sizeof(int32_t);

    __aicore__ inline bool Marked() const { return count_ <= MEDIAN_REPEAT_WORDS; }

    __aicore__ inline void HoldPacked(int64_t count) {
        count_ = count;
        span_ = Smaller(count, MEDIAN_REPEAT_WORDS);
        live_bits_ = span_ == 0 ? 0 : UINT64_MAX >> (MEDIAN_REPEAT_WORDS - span_);
    }

    // Drops the first `skipped` of `bits`, and returns the key at the next.
    __aicore__ inline int32_t NextMarked(uint64_t &bits, int64_t skipped) const {
        for (; skipped > 0; --skipped)
            bits &= bits - 1;
        return live_.GetValue(ScalarGetSFFValue<1>(bits));
    }

    __aicore__ inline Words Spare() const { return spare_is_b_ ? b_ : a_; }

    __aicore__ inline int64_t OtherArea() const { return start_ < spill_ ? spill_ : 0; }

    // Sorts evenly spaced candidates, and returns their number.
    __aicore__ inline int64_t Sample(int32_t *sorted) {
        const int64_t taken = Smaller(count_, MEDIAN_SAMPLES);
        // Odd, so as not to fall in step with data of an even period; a copy's gap has 32 bits.
        const int64_t stride = (Smaller(count_ / taken, 1 << 30) - 1) | 1;
        const int64_t first = (count_ - 1 - (taken - 1) * stride) / 2;
        if (!on_chip_)
            CopyIn(samples_, areas_[start_ + first], Spaced<int32_t>(taken, stride),
                   {false, 0, 0, 0});
        uint64_t bits = live_bits_;
        for (int32_t i = 0; i < taken; ++i) {
            const int32_t key = Marked()   ? NextMarked(bits, i == 0 ? first : stride)
                                : on_chip_ ? live_.GetValue(first + i * stride)
                                           : samples_.GetValue(i * kBlockWords);
            int32_t place = i;
            for (; place > 0 && sorted[place - 1] > key; --place)
                sorted[place] = sorted[place - 1];
            sorted[place] = key;
        }
        return taken;
    }

    __aicore__ inline int32_t Pack(const Words &to, const Words &from, int32_t count, bool upper) {
        const int32_t bound = upper ? pivot_ + 1 : pivot_;
        if (upper)
            Mins(to, from, bound, count);
        else
            Maxs(to, from, bound, count);
        CompareScalar(marks_, to, bound, CMPMODE::EQ, WholeRepeats(count));
        return Compact(to, from, marks_, count);
    }

    // Fills the other area with the lower keys from its front and the upper ones from its back.
    __aicore__ inline void SplitWorkspace() {
        const GlobalTensor<int32_t> area = areas_[OtherArea()];
        int64_t back = count_;
        lower_ = 0;
        for (int64_t done = 0; done < count_; done += chunk_) {
            const int32_t count = Smaller(chunk_, count_ - done);
            CopyIn(a_, areas_[start_ + done], count);
            const int32_t lower = Pack(b_, a_, count, false);
            CopyOut(area[lower_], b_, lower);
            lower_ += lower;
            if (lower < count) {
                back -= Pack(b_, a_, count, true);
                CopyOut(area[back], b_, count - lower);
            }
        }
    }

    Words a_;
    Words b_;
    Words live_;
    Words samples_;
    Bits marks_;
    GlobalTensor<int32_t> areas_;
    int64_t spill_ = 0;
    int64_t start_ = 0; // in areas_
    int64_t count_ = 0;
    int64_t lower_ = 0;
    uint64_t live_bits_ = 0;
    uint64_t lower_bits_ = 0;
    int32_t span_ = 0; // of the marked keys in live_
    int32_t chunk_ = 0;
    int32_t pivot_ = 0;
    bool on_chip_ = true;
    bool spare_is_b_ = false;
    bool packed_upper_ = false;
};

// The key at `rank` among the team's `total`. A round that drops under an eighth of the keys is a
// stall. After two, each stall is followed by a round that halves the range of keys, which can
// happen only 32 times: the work is linear on any input.
__aicore__ inline int32_t SelectKey(Candidates &candidates, Team &team, int64_t rank,
                                    int64_t total) {
    int64_t least = INT32_MIN;
    int64_t most = INT32_MAX;
    int32_t stalls = 0;
    bool halve = false;
    while (least < most) {
        int64_t pivot = least + (most - least) / 2;
        if (!halve) {
            const Vote vote = team.Elect(candidates.Propose(rank, total), rank);
            if (vote.weight == total && total <= MEDIAN_SAMPLES)
                return static_cast<int32_t>(vote.key);
            pivot = Smaller(vote.key, most - 1);
        }
        const int64_t lower =
            team.Sum(candidates.Split(static_cast<int32_t>(pivot), 2 * rank > total));
        const bool upper = rank >= lower;
        const int64_t kept = upper ? total - lower : lower;
        candidates.Keep(upper);
        if (upper) {
            least = pivot + 1;
            rank -= lower;
        } else {
            most = pivot;
        }
        halve = !halve && 8 * kept > 7 * total && ++stalls > 2;
        total = kept;
    }
    return static_cast<int32_t>(least);
}

} // namespace midspan_median

#endif
