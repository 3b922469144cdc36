// The order of the four pipes: a clock for each, the flags that join them, and the last accesses
// to each block of the Unified Buffer.
#include "npu_core.h"

namespace model::machine {

using AscendC::HardEvent;

namespace {

constexpr const char *kPipeNames[] = {"S", "V", "MTE2", "MTE3"};

pipe_t Setter(HardEvent event) {
    return static_cast<pipe_t>(static_cast<int>(event) / kPipes);
}
pipe_t Waiter(HardEvent event) {
    return static_cast<pipe_t>(static_cast<int>(event) % kPipes);
}

std::string FlagName(HardEvent event, int id) {
    return std::string(kPipeNames[Setter(event)]) + "_" + kPipeNames[Waiter(event)] + " " +
           std::to_string(id);
}

bool Join(Clock &into, const Clock &other) {
    const Clock before = into;
    for (int pipe = PIPE_V; pipe < kPipes; ++pipe)
        into[pipe] = std::max(into[pipe], other[pipe]);
    return into != before;
}

// What has finished once the pipe is idle. No call starts before the scalar pipe issues it.
Clock WhenIdle(const Core &core, pipe_t pipe) {
    Clock clock = core.finished[pipe];
    Join(clock, core.finished[PIPE_S]);
    clock[pipe] = core.issued[pipe];
    return clock;
}

void OrderAfter(Core &core, pipe_t pipe, pipe_t earlier, uint32_t time) {
    if (earlier == PIPE_S || (earlier == PIPE_V && pipe == PIPE_V))
        return;
    if (pipe != PIPE_S)
        RefuseUnordered("the Unified Buffer", earlier, pipe);
    if (time > core.scalar_saw[earlier])
        ScalarWaitsFor(core, earlier);
}

Flag &FlagOf(Core &core, HardEvent event, int id) {
    CheckRange("event id", id, 0, kEventIds - 1);
    Flag &flag = core.flags[static_cast<int>(event)][id];
    if (!flag.handed_out)
        Refuse("flag " + FlagName(event, id) + " was not taken from FetchEventID or AllocEventID");
    return flag;
}

int FirstFreeId(Core &core, HardEvent event, bool hold) {
    for (int id = 0; id < kEventIds; ++id) {
        Flag &flag = core.flags[static_cast<int>(event)][id];
        if (!flag.held) {
            flag.held = hold;
            flag.handed_out = true;
            return id;
        }
    }
    Refuse("no event id is free");
}

void Set(Core &core, HardEvent event, int id, bool by_free) {
    Flag &flag = FlagOf(core, event, id);
    if (flag.set)
        Refuse("flag set twice: " + FlagName(event, id) + " (queues draw on the same ids)");
    flag.set = true;
    flag.by_free = by_free;
    flag.finished = WhenIdle(core, Setter(event));
}

void Wait(Core &core, HardEvent event, int id) {
    Flag &flag = FlagOf(core, event, id);
    if (!flag.set)
        Refuse("waits for ever on a flag that is not set: " + FlagName(event, id));
    flag.set = false;
    Join(core.finished[Waiter(event)], flag.finished);
    if (Waiter(event) == PIPE_S)
        core.counts.scalar_waits += Join(core.scalar_saw, flag.finished);
}

// A copy in overlaps a vector call, issued before it or after, that nothing orders it with.
void CountOverlaps(Core &core, pipe_t issuing) {
    const auto ended = [&](pipe_t pipe) {
        return std::max(core.finished[issuing][pipe], core.scalar_saw[pipe]);
    };
    const uint32_t copies = core.issued[PIPE_MTE2];
    int64_t overlapped = 0;
    if (issuing == PIPE_V)
        overlapped = copies - std::max(ended(PIPE_MTE2), core.last_overlapped);
    else if (issuing == PIPE_MTE2)
        overlapped = ended(PIPE_V) < core.issued[PIPE_V];
    core.counts.overlapped_copies_in += overlapped;
    if (overlapped > 0)
        core.last_overlapped = copies;
}

} // namespace

Core &Issue(const char *call, pipe_t pipe) {
    Core &core = Enter(call);
    if (pipe != PIPE_S) {
        ++core.issued[pipe];
        Join(core.finished[pipe], core.finished[PIPE_S]);
    }
    if (pipe == PIPE_V)
        core.finished[pipe][pipe] = core.issued[pipe];
    core.counts.copies_in += pipe == PIPE_MTE2;
    CountOverlaps(core, pipe);
    return core;
}

void RefuseUnordered(const char *memory, pipe_t earlier, pipe_t later) {
    if (earlier == later)
        Refuse(std::string("two ") + kPipeNames[later] + " copies have overlapping targets in " +
               memory + " with no PipeBarrier between");
    Refuse(std::string(kPipeNames[later]) + " follows " + kPipeNames[earlier] + " in " + memory +
           " with no flag or queue between");
}

Bytes TouchForRead(Core &core, pipe_t pipe, int64_t address, int64_t bytes) {
    const Clock finished = core.finished[pipe];
    const uint32_t now = core.issued[pipe];
    for (int64_t block = address / kBlock; block * kBlock < address + bytes; ++block) {
        BlockHistory &history = core.buffer->history[block];
        if (history.written > finished[history.writer])
            OrderAfter(core, pipe, history.writer, history.written);
        history.read[pipe] = now;
    }
    return {core.buffer->data + address, core.buffer->junk + address};
}

Bytes TouchForWrite(Core &core, pipe_t pipe, int64_t address, int64_t bytes) {
    const Clock finished = core.finished[pipe];
    const uint32_t now = core.issued[pipe];
    for (int64_t block = address / kBlock; block * kBlock < address + bytes; ++block) {
        BlockHistory &history = core.buffer->history[block];
        if (history.written > finished[history.writer])
            OrderAfter(core, pipe, history.writer, history.written);
        for (const pipe_t reader : {PIPE_V, PIPE_MTE3})
            if (history.read[reader] > finished[reader])
                OrderAfter(core, pipe, reader, history.read[reader]);
        // A scalar write leaves the history alone: it must not hide an unordered pair around it.
        if (pipe != PIPE_S)
            history = {{}, now, pipe};
    }
    return {core.buffer->data + address, core.buffer->junk + address};
}

void CheckNotOwnOutput(const Core &core, int64_t address) {
    const BlockHistory &history = core.buffer->history[address / kBlock];
    if (history.writer == PIPE_V && history.written == core.issued[PIPE_V])
        Refuse("overlap: a repeat reads an earlier repeat's output");
}

void ScalarWaitsFor(Core &core, pipe_t pipe) {
    core.counts.scalar_waits += Join(core.scalar_saw, WhenIdle(core, pipe));
}

void DrainPipes(Core &core) {
    core.finished.fill(core.issued);
    core.counts.scalar_waits += Join(core.scalar_saw, core.issued);
}

int HoldAndSetFlag(Core &core, HardEvent event, bool by_free) {
    const int id = FirstFreeId(core, event, true);
    Set(core, event, id, by_free);
    return id;
}

void WaitAndReleaseFlag(Core &core, HardEvent event, int id) {
    Wait(core, event, id);
    FlagOf(core, event, id).held = false;
}

void CheckNoFlagLeft(const Core &core) {
    for (int event = 0; event < kPipes * kPipes; ++event)
        for (int id = 0; id < kEventIds; ++id)
            if (core.flags[event][id].set && !core.flags[event][id].by_free)
                Refuse("flag left over: " + FlagName(static_cast<HardEvent>(event), id));
}

int8_t TakeEvent(HardEvent event, bool hold) {
    return static_cast<int8_t>(
        FirstFreeId(Enter(hold ? "AllocEventID" : "FetchEventID"), event, hold));
}

void ReleaseEvent(HardEvent event, int id) {
    FlagOf(Enter("ReleaseEventID"), event, id).held = false;
}

void SetFlag(HardEvent event, int id) {
    Set(Enter("SetFlag"), event, id, false);
}

void WaitFlag(HardEvent event, int id) {
    Wait(Enter("WaitFlag"), event, id);
}

void Barrier(pipe_t pipe) {
    Core &core = Enter("PipeBarrier");
    if (pipe == PIPE_ALL)
        DrainPipes(core);
    else
        core.finished[pipe][pipe] = core.issued[pipe];
}

} // namespace model::machine
