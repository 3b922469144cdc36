// Calls that move lanes unchanged. Junk marks travel with them.
#include "npu_core.h"

namespace model::machine {

namespace {

constexpr int kTransposeRows = 16;

template <typename W> void MoveLane(Bytes dst, int64_t to, Bytes src, int64_t from) {
    Store(dst.data, to, Load<W>(src.data, from));
    Store(dst.junk, to, Load<W>(src.junk, from));
}

template <typename W> void FillBlock(Bytes block, Bytes src, int64_t from) {
    const W value = Load<W>(src.data, from), junk = Load<W>(src.junk, from);
    for (int64_t lane = 0; lane < kBlock / int64_t{sizeof(W)}; ++lane) {
        Store(block.data, lane, value);
        Store(block.junk, lane, junk);
    }
}

// A column of 32-bit values fills two blocks.
template <typename W> void TransposeRepeat(const Bytes *dst, const Bytes *src) {
    constexpr int lanes = kBlock / sizeof(W);
    for (int column = 0; column < lanes; ++column)
        for (int row = 0; row < kTransposeRows; ++row) {
            const int to = column * kTransposeRows + row;
            MoveLane<W>(dst[to / lanes], to % lanes, src[row], column);
        }
}

// The inverse of GetPhyAddr, moved on by some blocks.
Local PlaceAt(const Core &core, uint64_t physical, int64_t blocks) {
    const auto end = static_cast<int64_t>(physical >> 32);
    return {static_cast<int64_t>(physical & UINT32_MAX) + blocks * kBlock,
            std::min(end, core.used_bytes)};
}

} // namespace

void Duplicate(int size, Local dst, uint64_t value, int64_t n) {
    Core &core = Issue("Duplicate", PIPE_V);
    CheckCount(n);
    Fill(Write(core, dst, n * size), size, value, n);
    Charge(core, n, size, FullRate(size));
}

void Brcb(int size, Local dst, Local src, int64_t repeats,
          const AscendC::BrcbRepeatParams &params) {
    Core &core = Issue("Brcb", PIPE_V);
    CheckRange("repeats", repeats, 1, kMaxRepeats);
    CheckRange("destination block stride", params.dstBlkStride, 1, UINT16_MAX);
    const Bytes in = Read(core, src, repeats * 8 * size);
    const int64_t extent =
        StridedExtent(kRepeat, repeats, params.dstBlkStride, params.dstRepStride);
    CheckPlace(dst, extent);
    CheckDisjoint(dst, extent, src, repeats * 8 * size);
    for (int64_t i = 0; i < repeats * 8; ++i) {
        const int64_t block = i / 8 * params.dstRepStride + i % 8 * params.dstBlkStride;
        const Bytes out = TouchForWrite(core, PIPE_V, dst.address + block * kBlock, kBlock);
        (size == 2 ? FillBlock<uint16_t> : FillBlock<uint32_t>)(out, in, i);
    }
    Charge(core, repeats * kRepeat / size, size, FullRate(size));
}

void Gather(int size, Local dst, Local src, Local offsets, int64_t base, int64_t n) {
    Core &core = Issue("Gather", PIPE_V);
    CheckCount(n);
    CheckPlace(src, 0);
    const Bytes table = Read(core, offsets, n * 4), out = Write(core, dst, n * size);
    CheckSameOrDisjoint(dst, n * size, offsets, n * 4);
    if (HasJunk(table, n * 4))
        Refuse("junk is used as an offset");
    for (int64_t i = 0; i < n; ++i) {
        const int64_t offset = base + Load<uint32_t>(table.data, i);
        if (size == 2 && core.chip == Chip::Ascend950)
            CheckRange("offset of a 16-bit Gather", offset, 0, (1 << 17) - 1);
        const Local element{src.address + offset, src.end};
        const Bytes in = Read(core, element, size, size);
        CheckDisjoint(dst, n * size, element, size);
        (size == 2 ? MoveLane<uint16_t> : MoveLane<uint32_t>)(out, i, in, 0);
    }
    Charge(core, n, size, 5);
}

void Transpose(int size, const uint64_t *dst, const uint64_t *src,
               const AscendC::TransDataTo5HDParams &params) {
    Core &core = Issue("TransDataTo5HD", PIPE_V);
    const int64_t repeats = params.repeatTimes;
    CheckRange("repeats", repeats, 1, kMaxRepeats);
    if (params.dstHighHalf || params.srcHighHalf)
        Refuse("the high halves are for 8-bit types, which the subset lacks");
    if (repeats == 1)
        CheckRange("stride of a single repeat", std::max(params.dstRepStride, params.srcRepStride),
                   0, 0);
    std::array<bool, kBufferBytes / kBlock> was_read{};
    for (int64_t repeat = 0; repeat < repeats; ++repeat) {
        Scratch<kTransposeRows * kBlock> tile;
        Bytes in[kTransposeRows], out[kTransposeRows];
        Local from[kTransposeRows];
        for (int row = 0; row < kTransposeRows; ++row) {
            from[row] = PlaceAt(core, src[row], repeat * params.srcRepStride);
            CheckPlace(from[row], kBlock);
            in[row] = tile.All() + row * kBlock;
            ReadRepeat(core, in[row], from[row].address, 1, kBlock);
            was_read[from[row].address / kBlock] = true;
        }
        for (int row = 0; row < kTransposeRows; ++row) {
            const Local to = PlaceAt(core, dst[row], repeat * params.dstRepStride);
            out[row] = Write(core, to, kBlock);
            if (was_read[to.address / kBlock] && to.address != from[row].address)
                Refuse("overlap of the destination and a source");
        }
        (size == 2 ? TransposeRepeat<uint16_t> : TransposeRepeat<uint32_t>)(out, in);
    }
    Charge(core, repeats * kTransposeRows * kBlock / size, size, FullRate(size));
}

} // namespace model::machine
