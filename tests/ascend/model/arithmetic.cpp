// Calls that compute lane by lane. A lane's result is junk if an operand's lane has any junk,
// except that And, Or and ShiftRight follow single bits.
#include "npu_core.h"

#include <limits>

namespace model::machine {

namespace {

using Lanes = void (*)(Bytes dst, Bytes a, Bytes b, int64_t n, NanRule rule);

struct OpFacts {
    const char *name, *scalar_name;
    int rate32, rate16;
};

// In the order of Op.
constexpr OpFacts kOps[] = {
    {"Add", "Adds", 64, 128},    {"Sub", "", 64, 128},     {"Mul", "Muls", 64, 128},
    {"Min", "Mins", 64, 128},    {"Max", "Maxs", 64, 128}, {"Div", "", 32, 32},
    {"MulAddDst", "", 32, 64},   {"And", "", 0, 128},      {"Or", "", 0, 128},
    {"", "ShiftRight", 64, 128}, {"Abs", "", 64, 128},     {"Ln", "", 32, 32},
    {"Exp", "", 32, 32},         {"Sqrt", "", 32, 32}};

const OpFacts &FactsOf(Op op) {
    return kOps[static_cast<int>(op)];
}

void ChargeOp(Core &core, Op op, int size, int64_t elements) {
    Charge(core, elements, size, size == 4 ? FactsOf(op).rate32 : FactsOf(op).rate16);
}

template <Op op> float Compute(float a, float b, float old, NanRule rule) {
    const bool second = rule == NanRule::Propagate ? std::isnan(b) : std::isnan(a);
    switch (op) {
    case Op::Add:
        return a + b;
    case Op::Sub:
        return a - b;
    case Op::Mul:
        return a * b;
    case Op::Min:
        return second || b < a ? b : a;
    case Op::Max:
        return second || b > a ? b : a;
    case Op::Div:
        return a / b;
    case Op::MulAddDst:
        return a * b + old;
    case Op::Abs:
        return std::fabs(a);
    case Op::Ln:
        return std::log(a);
    case Op::Exp:
        return std::exp(a);
    default:
        return std::sqrt(a);
    }
}

// Wraps round.
template <Op op> int32_t Compute(int32_t a, int32_t b, int32_t /*old*/, NanRule /*rule*/) {
    const auto x = static_cast<uint32_t>(a), y = static_cast<uint32_t>(b);
    if (op == Op::Min || op == Op::Max)
        return op == Op::Min ? std::min(a, b) : std::max(a, b);
    return static_cast<int32_t>(op == Op::Add ? x + y : op == Op::Sub ? x - y : x * y);
}

template <Op op, typename T>
void ComputeLanes(Bytes dst, Bytes a, Bytes b, int64_t n, NanRule rule) {
    using W = Word<T>;
    using C = std::conditional_t<kFloating<T>, float, int32_t>;
    for (int64_t i = 0; i < n; ++i) {
        const auto at = [i](Bytes from) { return static_cast<C>(Load<T>(from.data, i)); };
        Store(dst.data, i, static_cast<T>(Compute<op>(at(a), at(b), at(dst), rule)));
    }
    for (int64_t i = 0; i < n; ++i) {
        const W old = op == Op::MulAddDst ? Load<W>(dst.junk, i) : 0;
        Store<W>(dst.junk, i, (Load<W>(a.junk, i) | Load<W>(b.junk, i) | old) ? ~W{0} : 0);
    }
}

// A sound 0 settles a bit of And, and a sound 1 a bit of Or.
template <Op op> void BitwiseLanes(Bytes dst, Bytes a, Bytes b, int64_t n, NanRule /*rule*/) {
    constexpr uint8_t flip = op == Op::And ? 0 : 0xff;
    for (int64_t i = 0; i < 2 * n; ++i) {
        const uint8_t x = a.data[i] ^ flip, y = b.data[i] ^ flip;
        dst.junk[i] = (a.junk[i] | b.junk[i]) & (x | a.junk[i]) & (y | b.junk[i]);
        dst.data[i] = (x & y) ^ flip;
    }
}

template <typename T> void ShiftLanes(Bytes dst, Bytes a, Bytes b, int64_t n, NanRule /*rule*/) {
    const int64_t shift = Load<T>(b.data);
    CheckRange("shift", shift, 0, 8 * sizeof(T));
    for (int64_t i = 0; i < n; ++i) {
        Store(dst.data, i, static_cast<T>(int64_t{Load<T>(a.data, i)} >> shift));
        Store(dst.junk, i, static_cast<T>(int64_t{Load<T>(a.junk, i)} >> shift));
    }
}

template <Op op> Lanes LanesOfType(Type type) {
    if constexpr (op <= Op::Max) {
        if (type == Type::Int16 || type == Type::Int32)
            return type == Type::Int16 ? ComputeLanes<op, int16_t> : ComputeLanes<op, int32_t>;
    }
    return type == Type::Half ? ComputeLanes<op, half> : ComputeLanes<op, float>;
}

template <> Lanes LanesOfType<Op::And>(Type /*type*/) {
    return BitwiseLanes<Op::And>;
}
template <> Lanes LanesOfType<Op::Or>(Type /*type*/) {
    return BitwiseLanes<Op::Or>;
}
template <> Lanes LanesOfType<Op::ShiftRight>(Type type) {
    if (SizeOf(type) == 2)
        return type == Type::Int16 ? ShiftLanes<int16_t> : ShiftLanes<uint16_t>;
    return type == Type::Int32 ? ShiftLanes<int32_t> : ShiftLanes<uint32_t>;
}

template <size_t... ops> Lanes LanesAmong(Op op, Type type, std::index_sequence<ops...> /*ops*/) {
    constexpr std::array choices{&LanesOfType<static_cast<Op>(ops)>...};
    return choices[static_cast<int>(op)](type);
}

Lanes LanesOf(Op op, Type type) {
    return LanesAmong(op, type, std::make_index_sequence<std::size(kOps)>());
}

template <typename W> void FlushSubnormals(uint8_t *data, int64_t n) {
    constexpr W sign = W{1} << (8 * sizeof(W) - 1);
    constexpr W exponent = sizeof(W) == 2 ? 0x7c00 : 0x7f800000;
    for (int64_t i = 0; i < n; ++i)
        if ((Load<W>(data, i) & exponent) == 0)
            Store<W>(data, i, Load<W>(data, i) & sign);
}

// Ascend 950 flushes both the operands and the results of four calls.
void ComputeOnChip(const Core &core, Op op, Type type, bool keep_subnormals, Bytes dst, Bytes a,
                   Bytes b, int64_t n) {
    const bool may_flush = op == Op::Div || op == Op::Ln || op == Op::Exp || op == Op::Sqrt;
    if (core.chip != Chip::Ascend950 || !may_flush || keep_subnormals) {
        LanesOf(op, type)(dst, a, b, n, core.nan_rule);
        return;
    }
    const auto flush = type == Type::Half ? FlushSubnormals<uint16_t> : FlushSubnormals<uint32_t>;
    std::vector<uint8_t> x(a.data, a.data + n * SizeOf(type)), y(b.data, b.data + x.size());
    flush(x.data(), n);
    flush(y.data(), n);
    LanesOf(op, type)(dst, {x.data(), a.junk}, {y.data(), b.junk}, n, core.nan_rule);
    flush(dst.data, n);
}

// A strided operand. Strides are in blocks.
struct Walk {
    Local start;
    int64_t block_stride, repeat_stride;
};

int64_t AddressOf(const Walk &walk, int64_t repeat, int64_t block = 0) {
    return walk.start.address + (repeat * walk.repeat_stride + block * walk.block_stride) * kBlock;
}

int64_t ExtentOf(const Walk &walk, int64_t bytes, int64_t repeats) {
    return StridedExtent(bytes, repeats, walk.block_stride, walk.repeat_stride);
}

bool Coincide(const Walk &a, const Walk &b, int64_t bytes, int64_t repeats) {
    return a.start.address == b.start.address &&
           (bytes <= kBlock || a.block_stride == b.block_stride) &&
           (repeats == 1 || a.repeat_stride == b.repeat_stride);
}

// Operands may interleave, so where their extents meet the blocks themselves decide.
void CheckWalksApart(const Walk &dst, const Walk &src, int64_t bytes, int64_t repeats) {
    if (Coincide(dst, src, bytes, repeats) ||
        dst.start.address >= src.start.address + ExtentOf(src, bytes, repeats) ||
        src.start.address >= dst.start.address + ExtentOf(dst, bytes, repeats))
        return;
    std::array<bool, kBufferBytes / kBlock> written{};
    const int64_t blocks = CeilDiv(bytes, kBlock);
    for (int64_t i = 0; i < repeats * blocks; ++i)
        written[AddressOf(dst, i / blocks, i % blocks) / kBlock] = true;
    for (int64_t i = 0; i < repeats * blocks; ++i)
        if (written[AddressOf(src, i / blocks, i % blocks) / kBlock])
            Refuse("overlap of the destination and a source");
}

template <typename D, typename S> D Convert(S value) {
    if constexpr (std::is_same_v<S, bfloat16_t>) {
        return BitCast<float>(uint32_t{value.bits} << 16);
    } else if constexpr (std::is_same_v<D, bfloat16_t>) {
        const auto bits = BitCast<uint32_t>(value);
        return {static_cast<uint16_t>(
            std::isnan(value) ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
    } else if constexpr (kFloating<S> && std::is_integral_v<D>) {
        const double rounded = std::nearbyint(static_cast<float>(value));
        using Limits = std::numeric_limits<D>;
        return std::isnan(rounded)
                   ? 0
                   : static_cast<D>(std::clamp<double>(rounded, Limits::min(), Limits::max()));
    } else {
        return static_cast<D>(value);
    }
}

template <typename D, typename S> void CastLanes(Bytes dst, Bytes src, int64_t n) {
    for (int64_t i = 0; i < n; ++i) {
        Store(dst.data, i, Convert<D>(Load<S>(src.data, i)));
        Store<Word<D>>(dst.junk, i, Load<Word<S>>(src.junk, i) ? ~Word<D>{0} : 0);
    }
}

template <typename A, typename B>
void CastIfPair(Type to, Type from, Bytes dst, Bytes src, int64_t n) {
    if (to == kType<A> && from == kType<B>)
        CastLanes<A, B>(dst, src, n);
    if (to == kType<B> && from == kType<A>)
        CastLanes<B, A>(dst, src, n);
}

template <typename T> void FillIndices(Bytes dst, uint64_t first_bits, int64_t n) {
    const auto first = static_cast<Computed<T>>(BitCast<T>(static_cast<Word<T>>(first_bits)));
    for (int64_t i = 0; i < n; ++i)
        Store(dst.data, i, static_cast<T>(first + i));
    std::memset(dst.junk, 0, n * sizeof(T));
}

} // namespace

void Binary(Op op, Type type, Local dst, Local a, Local b, int64_t n, bool keep_subnormals) {
    Core &core = Issue(FactsOf(op).name, PIPE_V);
    CheckCount(n);
    const int64_t bytes = n * SizeOf(type);
    const Bytes x = Read(core, a, bytes), y = Read(core, b, bytes), out = Write(core, dst, bytes);
    CheckSameOrDisjoint(dst, bytes, a, bytes);
    CheckSameOrDisjoint(dst, bytes, b, bytes);
    ComputeOnChip(core, op, type, keep_subnormals, out, x, y, n);
    ChargeOp(core, op, SizeOf(type), n);
}

void WithScalar(Op op, Type type, Local dst, Local a, uint64_t scalar, int64_t n) {
    Core &core = Issue(FactsOf(op).scalar_name, PIPE_V);
    CheckCount(n);
    const int size = SizeOf(type);
    const Bytes x = Read(core, a, n * size), out = Write(core, dst, n * size);
    CheckSameOrDisjoint(dst, n * size, a, n * size);
    constexpr int64_t kStep = 256;
    Scratch<kStep * 4> constant;
    Fill(constant.All(), size, scalar, std::min(n, kStep));
    const Lanes compute = LanesOf(op, type);
    for (int64_t i = 0; i < n; i += kStep)
        compute(out + i * size, x + i * size, constant.All(), std::min(kStep, n - i),
                core.nan_rule);
    ChargeOp(core, op, size, n);
}

void Strided(Op op, Type type, Local dst, Local a, Local b, int64_t lanes, int64_t repeats,
             const AscendC::BinaryRepeatParams &strides, bool keep_subnormals) {
    Core &core = Issue(FactsOf(op).name, PIPE_V);
    const int size = SizeOf(type);
    CheckRange("lanes", lanes, 1, kRepeat / size);
    CheckRange("repeats", repeats, 1, kMaxRepeats);
    const int64_t bytes = lanes * size;
    const Walk out{dst, strides.dstBlkStride, strides.dstRepStride};
    const Walk x{a, strides.src0BlkStride, strides.src0RepStride};
    const Walk y{b, strides.src1BlkStride, strides.src1RepStride};
    if (bytes > kBlock)
        CheckRange("destination block stride", out.block_stride, 1, UINT8_MAX);
    for (const Walk &walk : {out, x, y})
        CheckPlace(walk.start, ExtentOf(walk, bytes, repeats));
    CheckWalksApart(out, x, bytes, repeats);
    CheckWalksApart(out, y, bytes, repeats);
    const bool accumulates =
        op <= Op::Max && out.repeat_stride == 0 && Coincide(out, y, bytes, repeats);

    Scratch<kRepeat> first{}, second{}, result{};
    for (int64_t repeat = 0; repeat < repeats; ++repeat) {
        ReadRepeat(core, first.All(), AddressOf(x, repeat), x.block_stride, bytes);
        if (accumulates && repeat > 0)
            second = result;
        else
            ReadRepeat(core, second.All(), AddressOf(y, repeat), y.block_stride, bytes);
        if (op == Op::MulAddDst)
            ReadRepeat(core, result.All(), AddressOf(out, repeat), out.block_stride, bytes);
        ComputeOnChip(core, op, type, keep_subnormals, result.All(), first.All(), second.All(),
                      lanes);
        const int64_t run = out.block_stride == 1 ? bytes : kBlock;
        for (int64_t done = 0; done < bytes; done += run) {
            const int64_t part = std::min(run, bytes - done);
            Move(TouchForWrite(core, PIPE_V, AddressOf(out, repeat, done / kBlock), part),
                 result.All() + done, part);
        }
    }
    ChargeOp(core, op, size, repeats * kRepeat / size);
}

void Cast(Type to, Type from, Local dst, Local src, AscendC::RoundMode mode, int64_t n) {
    Core &core = Issue("Cast", PIPE_V);
    CheckCount(n);
    const bool widens = SizeOf(to) > SizeOf(from);
    if (widens != (mode == AscendC::RoundMode::CAST_NONE) &&
        !(from == Type::Int32 && to == Type::Float))
        Refuse("wrong rounding mode: CAST_NONE widens and CAST_RINT narrows");
    const Bytes in = Read(core, src, n * SizeOf(from)), out = Write(core, dst, n * SizeOf(to));
    CheckSameOrDisjoint(dst, n * SizeOf(to), src, n * SizeOf(from));
    CastIfPair<int8_t, half>(to, from, out, in, n);
    CastIfPair<uint8_t, half>(to, from, out, in, n);
    CastIfPair<half, float>(to, from, out, in, n);
    CastIfPair<bfloat16_t, float>(to, from, out, in, n);
    CastIfPair<int16_t, float>(to, from, out, in, n);
    CastIfPair<int32_t, float>(to, from, out, in, n);
    CastIfPair<int32_t, int64_t>(to, from, out, in, n);
    // No rate is published for casts: a repeat of the wider type counts as one cycle.
    const int size = std::max(SizeOf(to), SizeOf(from));
    Charge(core, n, size, FullRate(size));
}

void CreateVecIndex(Type type, Local dst, uint64_t first, int64_t n) {
    Core &core = Issue("CreateVecIndex", PIPE_V);
    CheckCount(n);
    const int size = SizeOf(type);
    const Bytes out = Write(core, dst, n * size);
    if (size == 2)
        (type == Type::Half ? FillIndices<half> : FillIndices<int16_t>)(out, first, n);
    else
        (type == Type::Float ? FillIndices<float> : FillIndices<int32_t>)(out, first, n);
    Charge(core, n, size, FullRate(size));
}

} // namespace model::machine
