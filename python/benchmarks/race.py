"""Timing a job beside its baseline."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch

import texelink


class SkippedError(Exception):
    """The row cannot be measured on this machine, for the reason given."""


@dataclass
class Timing:
    median: float  # Seconds.
    spread: float  # Between the quartiles, as a share of the median.

    @classmethod
    def of(cls, seconds: list[float]) -> "Timing":
        low, median, high = statistics.quantiles(seconds, n=4, method="inclusive")
        return cls(median, (high - low) / median)

    def __str__(self) -> str:
        return f"{self.median * 1e3:.4g} ms, spread {self.spread:.0%}"


@dataclass
class Result:
    lines: list[str]
    met: bool | None  # None where there is no goal.
    disagreement: str = ""


@dataclass
class Track:
    context: texelink.Context
    executor: str
    rounds: int
    shrink: int  # Divides each side of the images, for a trial run.

    @property
    def on_gpu(self) -> bool:
        return self.executor == "cuda"

    def frame(self, rows: int) -> tuple[int, int]:
        """The width and height of a 16:9 picture."""
        return rows * 16 // 9 // self.shrink, rows // self.shrink

    def timed(self, work: Callable[[], object], calls: int = 1) -> Callable[[], float]:
        """Give the seconds for one call, until the device has finished all of them."""

        def measure() -> float:
            start = time.perf_counter()
            for _ in range(calls):
                work()
            self.context.wait()
            if self.on_gpu:
                torch.cuda.synchronize()
            return (time.perf_counter() - start) / calls

        return measure

    def settled(self, work: Callable[[], object]) -> Callable[[], float]:
        """Like timed(), but with the machine to itself, and warm."""
        # One call is too short to time on a GPU.
        measure = self.timed(work, 10 if self.on_gpu else 3)

        def after_the_other_side() -> float:
            # PyTorch's threads spin for up to 0.2 s after their work, and would take cores from the other side.
            time.sleep(0.25)
            work()
            self.context.wait()
            return measure()

        return measure if self.on_gpu else after_the_other_side

    def race(self, *sides: Callable[[], float]) -> list[Timing]:
        """Measure the sides in turn, so that their ratio holds on a busy machine. Two first rounds are not counted."""
        rounds = [[side() for side in sides] for _ in range(self.rounds + 2)]
        return [Timing.of(list(seconds)) for seconds in zip(*rounds[2:], strict=True)]

    def compare(self, job: Callable[[], object], baseline: Callable[[], object], goal: float | None) -> Result:
        ours, theirs = self.race(self.settled(job), self.settled(baseline))
        speed = theirs.median / ours.median
        lines = [f"texelink  {ours}", f"baseline  {theirs}", f"speed     {speed:.2f}"]
        if goal is None:
            return Result(lines, None)
        lines[-1] += f", goal {goal:g}"
        return Result(lines, speed >= goal)


def disagreement(name: str, ours: torch.Tensor, theirs: torch.Tensor, tolerance: float, share: float = 0) -> str:
    """Empty unless more than `share` of the values differ by more than `tolerance`."""
    if ours.shape != theirs.shape:
        return f"{name} has the shape {tuple(ours.shape)}, and the baseline's {tuple(theirs.shape)}. "
    close = (ours.cpu().double() - theirs.cpu().double()).abs() <= tolerance
    wrong = int(close.numel() - close.sum())
    if wrong <= share * close.numel():
        return ""
    return f"{name} differs by more than {tolerance:g} in {wrong} of {close.numel()} values. "
