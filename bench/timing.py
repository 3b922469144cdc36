"""How calls are timed: results checked first, contenders in turn, the best of several rounds."""

import json
import time
import timeit
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from bench.cases import Array, Case
from bench.contenders import Contender, Reference, ours, rivals
from bench.strongest import strongest

# PyTorch's OpenMP workers spin for a while after a call, and would take a core from the next one.
PAUSE = 0.3
# More rounds cannot make up for being this many times as slow as the fastest.
_HOPELESS = 2.2
# A call of this many seconds loses little by being the first, so it is not made twice in a round.
_LONG = 0.25


@dataclass(frozen=True)
class Method:
    rounds: int
    seconds: float  # for each contender in each round
    thorough: bool  # also the peers on which no floor stands, and one thread


FULL = Method(rounds=12, seconds=0.05, thorough=True)
BRIEF = Method(rounds=1, seconds=0.03, thorough=False)


def best_time(call: Callable[[], Any], seconds: float) -> float:
    """Seconds per call in the best batch; a batch is long enough to hide the clock's cost."""
    timer = timeit.Timer(call)
    deadline = time.perf_counter() + seconds
    best = timer.timeit(1)
    while time.perf_counter() < deadline:
        batch = max(1, int(2e-4 / best))
        best = min(best, timer.timeit(batch) / batch)
    return best


def time_ours(case: Case, x: Array, seconds: float, **extra: Any) -> float:
    call = ours(case, x, **extra)
    Reference(case, x).check_ours(call())
    return best_time(call, seconds)


def time_in_turn(cases: Sequence[Case], rounds: int, seconds: float) -> list[float]:
    """midspan's time for each case. Taking turns shares out the machine's slow spells."""
    calls = []
    for case in cases:
        x = case.make()
        calls.append(ours(case, x))
        Reference(case, x).check_ours(calls[-1]())
    turns = [[best_time(call, seconds) for call in calls] for _ in range(rounds)]
    return [min(times) for times in zip(*turns, strict=True)]


@dataclass(frozen=True)
class Times:
    ours: float
    peers: dict[str, float]
    others: dict[str, float]  # the peers on which no floor stands
    ours_one_thread: float | None
    peer_one_thread: float | None

    @property
    def best_peer(self) -> str | None:
        return min(self.peers, key=self.peers.__getitem__, default=None)

    @property
    def ratio(self) -> float | None:
        return min(self.peers.values()) / self.ours if self.peers else None


class Checker(Protocol):
    """Each ends the run if a result is wrong."""

    def check_ours(self, result: Any) -> None: ...
    def check_rival(self, rival: Contender, result: Any) -> None: ...


class Referee:
    """Times cases. With `alone`, the rivals' times are those that an earlier run left in a file."""

    def __init__(self, cache: Path, alone: bool, method: Method) -> None:
        self.cache, self.alone, self.method = cache, alone, method
        self.quiet_at = 0.0

    def wait_for_quiet(self) -> None:
        time.sleep(max(0.0, self.quiet_at - time.perf_counter()))

    def race(self, field: list[Contender], reference: Checker, method: Method) -> dict[str, float]:
        """The first contender is midspan."""
        best: dict[str, float] = {}
        for turn in range(max(method.rounds, 1)):
            for entry in field:
                if turn and entry is not field[0]:
                    alike = (e for e in field[1:] if e.holds_floor or not entry.holds_floor)
                    if best[entry.name] > _HOPELESS * min(best[e.name] for e in alike):
                        continue
                self.wait_for_quiet()
                if turn == 0:
                    best[entry.name] = self._check(entry, entry is field[0], reference)
                long = _LONG if method.thorough else 2 * method.seconds
                if turn or entry is field[0] or best[entry.name] < long:
                    best[entry.name] = min(best[entry.name], best_time(entry.call, method.seconds))
                if entry.threaded:
                    self.quiet_at = time.perf_counter() + PAUSE
        return best

    @staticmethod
    def _check(entry: Contender, is_ours: bool, reference: Checker) -> float:
        start = time.perf_counter()
        result = entry.call()
        elapsed = time.perf_counter() - start
        (reference.check_ours if is_ours else partial(reference.check_rival, entry))(result)
        return elapsed

    def _race_on_one_thread(
        self, case: Case, x: Array, peers: list[Contender], reference: Checker, method: Method
    ) -> dict[str, float]:
        field = [Contender("midspan", ours(case, x, threads=1)), *peers]
        if not peers:
            return self.race(field, reference, method)
        import torch

        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        times = self.race(field, reference, method)
        torch.set_num_threads(threads)
        return times

    def remembered(self) -> dict[str, Any]:
        return dict(json.loads(self.cache.read_text())) if self.cache.exists() else {}

    def remember(self, key: str, times: Any) -> None:
        self.cache.parent.mkdir(parents=True, exist_ok=True)
        self.cache.write_text(json.dumps(self.remembered() | {key: times}))

    def measure(self, case: Case, x: Array, method: Method) -> Times:
        reference = Reference(case, x)
        field = [] if self.alone else rivals(case, x, peers_only=not method.thorough)
        if method.thorough and not self.alone:
            field += strongest(case, x)
        times = self.race([Contender("midspan", ours(case, x)), *field], reference, method)
        peers = {entry.name: times[entry.name] for entry in field if entry.holds_floor}
        others = {entry.name: times[entry.name] for entry in field if not entry.holds_floor}
        ours_single = peer_single = None
        if method.thorough:
            threaded = [entry for entry in field if entry.holds_floor and entry.threaded]
            fewer = replace(method, rounds=method.rounds // 4)
            single = self._race_on_one_thread(case, x, threaded, reference, fewer)
            ours_single = single.pop("midspan")
            peer_single = min((peers | single).values(), default=None)
        remembered = self.remembered()
        if self.alone:
            brief = remembered.get(f"{case.name} brief", ({}, {}, None))
            peers, others, peer_single = remembered.get(case.name, brief)
        else:
            key = case.name if method.thorough else f"{case.name} brief"
            self.remember(key, (peers, others, peer_single))
        return Times(times["midspan"], peers, others, ours_single, peer_single)
