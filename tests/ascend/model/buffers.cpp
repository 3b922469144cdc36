// The Unified Buffer: its allocation, queues, bounds and scalar access.
#include "npu_core.h"

namespace model::machine {

namespace {

constexpr int kMaxBuffers = 64;

Local Allocate(Core &core, int64_t bytes) {
    CheckRange("buffer size", bytes, 1, UINT32_MAX);
    const int64_t start = core.used_bytes, end = start + RoundUp(bytes, kBlock);
    // On A2, Select keeps its scratch in the last 8 KiB.
    const int64_t usable_kib = BufferBytes(core.chip) / 1024 - (core.chip == Chip::A2 ? 8 : 0);
    if (end > usable_kib * 1024)
        Refuse("buffers take " + std::to_string(end) + " bytes, more than " +
               std::to_string(usable_kib) + " KiB");
    if (++core.buffer_count > kMaxBuffers)
        Refuse("more than 64 buffers");
    core.used_bytes = end;
    UnifiedBuffer &buffer = *core.buffer;
    Poison({buffer.data + start, buffer.junk + start}, end - start);
    std::fill(buffer.history + start / kBlock, buffer.history + end / kBlock, BlockHistory{});
    return {start, end};
}

Queue &QueueOf(Core &core, int id) {
    if (id < 0 || static_cast<size_t>(id) >= core.queues.size())
        Refuse("the queue has had no InitBuffer");
    return core.queues[id];
}

size_t SlotInUse(const Queue &queue, Local tensor) {
    for (size_t i = 0; i < queue.slots.size(); ++i)
        if (queue.slots[i].place.address == tensor.address &&
            queue.slots[i].state == Queue::State::InUse)
            return i;
    Refuse("the tensor is not one that this queue has handed out");
}

Local HandOut(Core &core, Queue::Slot &slot, AscendC::HardEvent event) {
    if (slot.flag >= 0)
        WaitAndReleaseFlag(core, event, slot.flag);
    slot.state = Queue::State::InUse;
    return slot.place;
}

} // namespace

void OpenPipe(void *pipe) {
    Core &core = Enter("TPipe");
    if (core.pipe)
        Refuse("a kernel has one TPipe");
    core.pipe = pipe;
}

void *CurrentPipe() {
    void *pipe = Enter("GetTPipePtr").pipe;
    if (!pipe)
        Refuse("the kernel has no TPipe");
    return pipe;
}

Local NewBuffer(int64_t bytes) {
    return Allocate(Enter("InitBuffer"), bytes);
}

int NewQueue(AscendC::TPosition position, int depth, int64_t count, int64_t bytes) {
    using AscendC::HardEvent;
    Core &core = Enter("InitBuffer");
    CheckRange("buffer count", count, 1, kMaxBuffers);
    const bool in = position == AscendC::TPosition::VECIN;
    Queue queue{in ? HardEvent::MTE2_V : HardEvent::V_MTE3,
                in ? HardEvent::V_MTE2 : HardEvent::MTE3_V,
                static_cast<size_t>(depth),
                {},
                {}};
    for (int64_t i = 0; i < count; ++i)
        queue.slots.push_back({Allocate(core, bytes)});
    core.queues.push_back(std::move(queue));
    return static_cast<int>(core.queues.size()) - 1;
}

Local AllocTensor(int queue) {
    Core &core = Enter("AllocTensor");
    Queue &from = QueueOf(core, queue);
    for (size_t tried = 0; tried < from.slots.size(); ++tried) {
        Queue::Slot &slot = from.slots[from.next++ % from.slots.size()];
        if (slot.state == Queue::State::Free)
            return HandOut(core, slot, from.backward);
    }
    Refuse("the queue has no free buffer");
}

void EnQue(int queue, Local tensor) {
    Core &core = Enter("EnQue");
    Queue &to = QueueOf(core, queue);
    const size_t slot = SlotInUse(to, tensor);
    if (to.queued.size() >= to.depth)
        Refuse("the queue is already filled to its depth");
    to.queued.push_back(slot);
    to.slots[slot].state = Queue::State::Queued;
    to.slots[slot].flag = HoldAndSetFlag(core, to.forward, false);
}

Local DeQue(int queue) {
    Core &core = Enter("DeQue");
    Queue &from = QueueOf(core, queue);
    if (from.queued.empty())
        Refuse("the queue is empty");
    Queue::Slot &slot = from.slots[from.queued.front()];
    from.queued.erase(from.queued.begin());
    return HandOut(core, slot, from.forward);
}

void FreeTensor(int queue, Local tensor) {
    Core &core = Enter("FreeTensor");
    Queue &to = QueueOf(core, queue);
    Queue::Slot &slot = to.slots[SlotInUse(to, tensor)];
    slot.state = Queue::State::Free;
    slot.flag = HoldAndSetFlag(core, to.backward, true);
}

Local Prefix(Local buffer, int64_t bytes) {
    Enter("Get");
    CheckPlace(buffer, bytes);
    return {buffer.address, buffer.address + RoundUp(bytes, kBlock)};
}

void CheckPlace(Local place, int64_t bytes, int64_t alignment) {
    if (place.end == 0)
        Refuse("overrun of a tensor that has no buffer");
    if (place.address & (alignment - 1))
        Refuse("misaligned operand: address " + std::to_string(place.address) +
               " is not a multiple of " + std::to_string(alignment));
    if (place.address + bytes > place.end)
        Refuse("overrun of a tensor: " + std::to_string(bytes) + " bytes at " +
               std::to_string(place.address) + ", in a buffer that ends at " +
               std::to_string(place.end));
}

void CheckDisjoint(Local dst, int64_t dst_bytes, Local src, int64_t src_bytes) {
    if (dst.address < src.address + src_bytes && src.address < dst.address + dst_bytes)
        Refuse("overlap of the destination and a source");
}

void CheckSameOrDisjoint(Local dst, int64_t dst_bytes, Local src, int64_t src_bytes) {
    if (dst.address != src.address || dst_bytes != src_bytes)
        CheckDisjoint(dst, dst_bytes, src, src_bytes);
}

Bytes Read(Core &core, Local place, int64_t bytes, int64_t alignment) {
    CheckPlace(place, bytes, alignment);
    return TouchForRead(core, PIPE_V, place.address, bytes);
}

Bytes Write(Core &core, Local place, int64_t bytes, int64_t alignment) {
    CheckPlace(place, bytes, alignment);
    return TouchForWrite(core, PIPE_V, place.address, bytes);
}

void ReadRepeat(Core &core, Bytes to, int64_t address, int64_t stride, int64_t bytes) {
    Bytes block{};
    for (int64_t done = 0; done < bytes; done += kBlock) {
        if (done == 0 || stride != 0) {
            CheckNotOwnOutput(core, address + done * stride);
            block = TouchForRead(core, PIPE_V, address + done * stride, kBlock);
        }
        std::memcpy(to.data + done, block.data, kBlock);
        std::memcpy(to.junk + done, block.junk, kBlock);
    }
}

void GetValue(void *to, Local from, int size) {
    Core &core = Issue("GetValue", PIPE_S);
    CheckPlace(from, size, size);
    const Bytes value = TouchForRead(core, PIPE_S, from.address, size);
    if (HasJunk(value, size))
        Refuse("junk reaches a scalar read, at address " + std::to_string(from.address));
    std::memcpy(to, value.data, size);
}

void SetValue(Local to, uint64_t bits, int size) {
    Core &core = Issue("SetValue", PIPE_S);
    CheckPlace(to, size, size);
    Fill(TouchForWrite(core, PIPE_S, to.address, size), size, bits, 1);
}

void Fill(Bytes place, int size, uint64_t value, int64_t n) {
    const int64_t bytes = n * size;
    if (bytes == 0)
        return;
    std::memcpy(place.data, &value, size);
    for (int64_t done = size; done < bytes; done *= 2)
        std::memcpy(place.data + done, place.data, std::min(done, bytes - done));
    std::memset(place.junk, 0, bytes);
}

} // namespace model::machine
