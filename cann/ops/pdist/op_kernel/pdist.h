// The Pdist kernel. A core loads the rows of a tile once for each chunk of columns, and takes each
// row i against all its partners j at once. Where cores split the columns, each leaves the
// distances over its part in the workspace; the distance over all columns is the p-norm of those.
// Vector calls are ordered with each other and with the scalar pipe by --cce-auto-sync, the
// default.
#ifndef PDIST_H
#define PDIST_H

#include "pdist_vector.h"

namespace pdist_kernel {

// What a column adds to a pair's total.
enum class Term { Unequal, Magnitude, MagnitudeOrZero, Square, ScaledPower };

// Chunks are summed in batches, so that no sum has a long chain of roundings.
constexpr int32_t kChunksPerBatch = 32;
// From here up, 2^30 squares that underflowed are together below a millionth of the sum.
constexpr float kSmallestSafeSum = 2e-23F;

template <typename T, int key> class Kernel {
  public:
    __aicore__ inline Kernel(const PdistTilingData &tiling, AscendC::TPipe &pipe)
        : tiling_(tiling), pipe_(pipe), tile_pitch_(RoundUp(tiling.edge, PDIST_GRAIN)) {}

    __aicore__ inline void Run(GM_ADDR x, GM_ADDR y, GM_ADDR workspace) {
        x_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(x));
        y_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(y));
        if (tiling_.parts > 1) {
            partials_.SetGlobalBuffer(
                reinterpret_cast<__gm__ float *>(AscendC::GetUserWorkspace(workspace)));
        }
        InitBuffers();
        const auto core = static_cast<int32_t>(AscendC::GetBlockIdx());
        const int32_t part = core % tiling_.parts;
        const int32_t share = core / tiling_.parts;
        column_begin_ = PartBegin(tiling_, part);
        column_end_ = PartBegin(tiling_, part + 1);
        PdistCut at = tiling_.cuts[share];
        while (NextTile(tiling_, at, tiling_.cuts[share + 1], tile_)) {
            MeasureTile();
            if (tiling_.parts > 1) {
                StoreTile(partials_[part * AllPairs()]);
            } else {
                StoreTile(y_);
            }
        }
        if (tiling_.parts > 1) {
            AscendC::SyncAll();
            MergeParts(core);
        }
    }

  private:
    static constexpr bool kIsHalf = sizeof(T) == 2;
    static constexpr int32_t kPerBlock = 32 / sizeof(T);

    template <typename U = float> __aicore__ inline AscendC::LocalTensor<U> Reserve(int32_t count) {
        AscendC::TBuf<AscendC::TPosition::VECCALC> &buffer = scratch_[reserved_++];
        pipe_.InitBuffer(buffer, count * sizeof(U));
        return buffer.template Get<U>();
    }

    // pdist_split.c budgets for these.
    __aicore__ inline void InitBuffers() {
        pipe_.InitBuffer(input_, 2, tiling_.input_floats * sizeof(T));
        pipe_.InitBuffer(output_, 2, PDIST_TILE_FLOATS * sizeof(float));
        if constexpr (kIsHalf) {
            widened_ = Reserve(tiling_.input_floats);
        }
        if constexpr (key == PDIST_KEY_ZERO) {
            partners_ = Reserve(tiling_.work_floats);
        }
        terms_ = Reserve(tiling_.work_floats);
        totals_ = Reserve(PDIST_TILE_FLOATS);
        batch_ = Reserve(PDIST_TILE_FLOATS);
        units_ = Reserve(PDIST_TILE_FLOATS);
        row_units_ = Reserve(kBlock * PDIST_MAX_EDGE);
        lanes_ = Reserve(kBlock * PDIST_MAX_EDGE);
        mask_ = Reserve<uint8_t>(tiling_.work_floats / 8);
        const AscendC::LocalTensor<int32_t> offsets = Reserve<int32_t>(PDIST_MAX_EDGE);
        AscendC::CreateVecIndex(offsets, int32_t{0}, PDIST_MAX_EDGE);
        AscendC::Muls(offsets, offsets, int32_t{32}, PDIST_MAX_EDGE);
        block_offsets_ = offsets.template ReinterpretCast<uint32_t>();
    }

    __aicore__ inline int64_t AllPairs() const {
        return static_cast<int64_t>(tiling_.rows) * (tiling_.rows - 1) / 2;
    }

    // Where a tile's results for row i start, with its first partner.
    __aicore__ inline int32_t RowStart(int32_t i) const {
        return (i - tile_.i_begin) * tile_pitch_;
    }

    __aicore__ inline int32_t TileFloats() const { return RoundUp(RowStart(tile_.i_end), kRepeat); }

    // Leaves the tile's distances in totals_.
    __aicore__ inline void MeasureTile() {
        if constexpr (key == PDIST_KEY_ZERO) {
            Sweep<Term::Unequal, Op::Add>(totals_);
        } else if constexpr (key == PDIST_KEY_ONE) {
            Sweep<Term::Magnitude, Op::Add>(totals_);
        } else if constexpr (key == PDIST_KEY_INFINITY) {
            Sweep<Term::MagnitudeOrZero, Op::Max>(totals_);
        } else {
            if constexpr (key == PDIST_KEY_TWO) {
                Sweep<Term::Square, Op::Add>(totals_);
                // Squares of float16 differences cannot leave float's range.
                if (kIsHalf || SumsAreSafe()) {
                    SquareRoots(totals_, TileFloats());
                    return;
                }
            }
            Sweep<Term::Magnitude, Op::Max>(units_);
            MakeUnits(units_, mask_, TileFloats());
            Sweep<Term::ScaledPower, Op::Add>(totals_);
            ScaledRoots<key>(totals_, units_, batch_, TileFloats(), tiling_.inverse_p);
        }
    }

    __aicore__ inline bool SumsAreSafe() {
        const int32_t count = TileFloats();
        AscendC::Maxs(batch_, totals_, kSmallestSafeSum, count);
        AscendC::Mins(batch_, batch_, kLargestFloat, count);
        AscendC::Compare(mask_, batch_, totals_, AscendC::CMPMODE::EQ, count);
        uint64_t safe = 0;
        AscendC::GatherMask(batch_, totals_, mask_.template ReinterpretCast<uint32_t>(), true,
                            static_cast<uint32_t>(count), {1, 1, 8, 8}, safe);
        return safe == static_cast<uint64_t>(count);
    }

    // Reduces a term over this core's columns, for every pair of the tile.
    template <Term term, Op op> __aicore__ inline void Sweep(const Floats &totals) {
        // Padding holds 1, which is safe as a sum and as a unit.
        AscendC::Duplicate(totals, 1.0F, TileFloats());
        for (int32_t i = tile_.i_begin; i < tile_.i_end; i++) {
            AscendC::Duplicate(totals[RowStart(i)], 0.0F, Partners(tile_, i));
        }
        AscendC::Duplicate(batch_, 0.0F, TileFloats());
        int32_t chunks = 0;
        for (int32_t column = column_begin_; column < column_end_; column += tiling_.chunk) {
            AddChunk<term, op>(column, Smaller(tiling_.chunk, column_end_ - column));
            if (op == Op::Add && ++chunks % kChunksPerBatch == 0) {
                AddAndCarry(totals, batch_, terms_, mask_, TileFloats());
            }
        }
        Accumulate<op>(totals, batch_, TileFloats());
    }

    template <Term term, Op op> __aicore__ inline void AddChunk(int32_t column, int32_t width) {
        // An odd number of blocks spreads the rows over the buffer's banks.
        const int32_t pitch = (CeilDiv(width, kPerBlock) | 1) * kPerBlock;
        // Rows i that are also partners are loaded once, as partners.
        const int32_t own = Smaller(tile_.i_end, tile_.j_begin) - tile_.i_begin;
        const int32_t strip = tile_.j_end - tile_.j_begin;
        AscendC::LocalTensor<T> loaded = input_.template AllocTensor<T>();
        if (own > 0) {
            LoadRows(loaded, tile_.i_begin, own, column, width, pitch);
        }
        LoadRows(loaded[own * pitch], tile_.j_begin, strip, column, width, pitch);
        input_.EnQue(loaded);
        loaded = input_.template DeQue<T>();
        Floats rows = widened_;
        if constexpr (kIsHalf) {
            AscendC::Cast(rows, loaded, AscendC::RoundMode::CAST_NONE, (own + strip) * pitch);
        } else {
            rows = loaded;
        }
        const int32_t slices = CeilDiv(width, kBlock);
        for (int32_t i = tile_.i_begin; i < tile_.i_end; i++) {
            const int32_t first = own + FirstPartner(tile_, i) - tile_.j_begin;
            const Blocks row{rows[(i - tile_.i_begin) * pitch], 0, 1};
            const Blocks partners{rows[first * pitch], pitch / kBlock, 1};
            MakeTerms<term>(row, partners, i, slices);
            ReduceTerms<op>(batch_[RowStart(i)], Partners(tile_, i), slices);
        }
        input_.FreeTensor(loaded);
    }

    // Rows are padded with zeros, which add nothing to any distance.
    __aicore__ inline void LoadRows(const AscendC::LocalTensor<T> &to, int32_t first, int32_t count,
                                    int32_t column, int32_t width, int32_t pitch) {
        const int32_t padded = RoundUp(width, kPerBlock);
        const AscendC::DataCopyExtParams shape{
            static_cast<uint16_t>(count), static_cast<uint32_t>(width * sizeof(T)),
            static_cast<uint32_t>((tiling_.columns - width) * sizeof(T)),
            static_cast<uint32_t>((pitch - padded) / kPerBlock), 0};
        const AscendC::DataCopyPadExtParams<T> zeros{true, 0, static_cast<uint8_t>(padded - width),
                                                     static_cast<T>(0.0F)};
        AscendC::DataCopyPad(to, x_[static_cast<int64_t>(first) * tiling_.columns + column], shape,
                             zeros);
    }

    template <Term term>
    __aicore__ inline void MakeTerms(const Blocks &row, const Blocks &partners, int32_t i,
                                     int32_t slices) {
        const int32_t pairs = Partners(tile_, i);
        const int32_t count = pairs * slices * kBlock;
        if constexpr (term == Term::Unequal) {
            // A difference would be NaN for equal infinities. Compare has no strided form, so
            // Max(a, a) lays out its operands.
            Combine<Op::Max>(terms_, row, row, pairs, slices);
            Combine<Op::Max>(partners_, partners, partners, pairs, slices);
            AscendC::Compare(mask_, terms_, partners_, AscendC::CMPMODE::EQ,
                             RoundUp(count, kRepeat));
            AscendC::Duplicate(terms_, 0.0F, count);
            KeepOr(terms_, mask_, 1.0F, count);
        } else if constexpr (term == Term::Square) {
            Combine<Op::Sub>(terms_, row, partners, pairs, slices);
            AscendC::Mul(terms_, terms_, terms_, count);
        } else {
            Combine<Op::Sub>(terms_, row, partners, pairs, slices);
            AscendC::Abs(terms_, terms_, count);
        }
        if constexpr (term == Term::MagnitudeOrZero) {
            AscendC::Compare(mask_, terms_, terms_, AscendC::CMPMODE::EQ, RoundUp(count, kRepeat));
            KeepOr(terms_, mask_, 0.0F, count);
        } else if constexpr (term == Term::ScaledPower) {
            AscendC::Brcb(row_units_, units_[RowStart(i)],
                          static_cast<uint8_t>(CeilDiv(pairs, kBlock)), {1, 8});
            ScaledPowers<key>(terms_, row_units_, pairs, slices, tiling_.p);
        }
    }

    template <Op op>
    __aicore__ inline void ReduceTerms(const Floats &totals, int32_t pairs, int32_t slices) {
        Fold<op>(terms_, slices, pairs * kBlock);
        if constexpr (op == Op::Add) {
            AscendC::BlockReduceSum(lanes_, terms_, CeilDiv(pairs, kBlock), kRepeat, 1, 1, 8);
        } else {
            // Transposing the blocks takes a quarter of the cycles of a WholeReduceMax for each.
            const int32_t pitch = RoundUp(pairs, kBlock);
            for (int32_t lane = 0; lane < kBlock; lane++) {
                AscendC::Gather(lanes_[lane * pitch], terms_, block_offsets_,
                                static_cast<uint32_t>(lane * sizeof(float)), pairs);
            }
            Fold<op>(lanes_, kBlock, pitch);
        }
        Accumulate<op>(totals, lanes_, pairs);
    }

    // Hands results to the pipe that stores them. The caller frees the tensor.
    template <typename Out>
    __aicore__ inline AscendC::LocalTensor<Out> Stage(const Floats &results, int32_t count) {
        const AscendC::LocalTensor<Out> staged = output_.template AllocTensor<Out>();
        if constexpr (sizeof(Out) == sizeof(float)) {
            AscendC::Adds(staged, results, 0.0F, count);
        } else {
            AscendC::Cast(staged, results, AscendC::RoundMode::CAST_RINT, count);
        }
        output_.EnQue(staged);
        return output_.template DeQue<Out>();
    }

    template <typename Out>
    __aicore__ inline void Store(const AscendC::GlobalTensor<Out> &to,
                                 const AscendC::LocalTensor<Out> &from, int32_t count) {
        const AscendC::DataCopyExtParams run{1, static_cast<uint32_t>(count * sizeof(Out)), 0, 0,
                                             0};
        AscendC::DataCopyPad(to, from, run);
    }

    template <typename Out> __aicore__ inline void StoreTile(const AscendC::GlobalTensor<Out> &to) {
        AscendC::LocalTensor<Out> staged = Stage<Out>(totals_, TileFloats());
        for (int32_t i = tile_.i_begin; i < tile_.i_end; i++) {
            Store(to[PairIndex(tiling_.rows, i, FirstPartner(tile_, i))], staged[RowStart(i)],
                  Partners(tile_, i));
        }
        output_.FreeTensor(staged);
    }

    __aicore__ inline void MergeParts(int32_t core) {
        // Columns are split only where pairs are few, so 32 bits hold their indices.
        const auto pairs = static_cast<int32_t>(AllPairs());
        const auto cores = static_cast<int32_t>(AscendC::GetBlockNum());
        const int32_t share = RoundUp(CeilDiv(pairs, cores), kBlock);
        const int32_t step = PDIST_MERGE_FLOATS / tiling_.parts / kBlock * kBlock;
        const int32_t end = Smaller((core + 1) * share, pairs);
        for (int32_t first = core * share; first < end; first += step) {
            const int32_t count = Smaller(step, end - first);
            const int32_t width = RoundUp(count, kBlock);
            const AscendC::DataCopyExtParams shape{
                static_cast<uint16_t>(tiling_.parts), static_cast<uint32_t>(count * sizeof(float)),
                static_cast<uint32_t>((pairs - count) * sizeof(float)), 0, 0};
            const AscendC::DataCopyPadExtParams<float> zeros{
                true, 0, static_cast<uint8_t>(width - count), 0.0F};
            Floats loaded = input_.template AllocTensor<float>();
            AscendC::DataCopyPad(loaded, partials_[first], shape, zeros);
            input_.EnQue(loaded);
            loaded = input_.template DeQue<float>();
            AscendC::Adds(terms_, loaded, 0.0F, tiling_.parts * width);
            input_.FreeTensor(loaded);
            MergeTerms(width);
            AscendC::LocalTensor<T> staged = Stage<T>(terms_, count);
            Store(y_[first], staged, count);
            output_.FreeTensor(staged);
        }
    }

    // terms_ holds a row of `width` distances for each part. Their norms go to its first row.
    __aicore__ inline void MergeTerms(int32_t width) {
        if constexpr (key == PDIST_KEY_ZERO || key == PDIST_KEY_ONE) {
            Fold<Op::Add>(terms_, tiling_.parts, width);
        } else if constexpr (key == PDIST_KEY_INFINITY) {
            Fold<Op::Max>(terms_, tiling_.parts, width);
        } else {
            AscendC::Adds(units_, terms_, 0.0F, tiling_.parts * width);
            Fold<Op::Max>(units_, tiling_.parts, width);
            MakeUnits(units_, mask_, width);
            AscendC::Adds(row_units_, units_, 0.0F, width);
            ScaledPowers<key>(terms_, row_units_, width / kBlock, tiling_.parts, tiling_.p);
            Fold<Op::Add>(terms_, tiling_.parts, width);
            ScaledRoots<key>(terms_, units_, batch_, width, tiling_.inverse_p);
        }
    }

    const PdistTilingData &tiling_;
    AscendC::TPipe &pipe_;
    const int32_t tile_pitch_;
    Tile tile_{};
    int32_t column_begin_ = 0;
    int32_t column_end_ = 0;

    AscendC::GlobalTensor<T> x_;
    AscendC::GlobalTensor<T> y_;
    AscendC::GlobalTensor<float> partials_; // [part][pair]
    AscendC::TQue<AscendC::TPosition::VECIN, 2> input_;
    AscendC::TQue<AscendC::TPosition::VECOUT, 2> output_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> scratch_[10];
    int32_t reserved_ = 0;

    Floats widened_;   // a chunk of float16 rows, as float
    Floats terms_;     // of one row i against its partners
    Floats partners_;  // laid out like terms_, for p = 0
    Floats totals_;    // one for each pair of the tile, as are the next two
    Floats batch_;     // the total over a batch of chunks
    Floats units_;     // the largest difference
    Floats row_units_; // one row of units_, each spread over a block
    Floats lanes_;     // one row's total over a chunk
    AscendC::LocalTensor<uint32_t> block_offsets_;
    Mask mask_;
};

} // namespace pdist_kernel

#endif
