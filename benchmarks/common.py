"""What the benchmarks share."""

import argparse
import os
import platform
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
WORKERS = 2


def timed(work: Callable[[], T]) -> tuple[float, T]:
    """Return the wall-clock seconds that `work` takes, and its result."""
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def parser(description: str | None, parts: Sequence[str]) -> argparse.ArgumentParser:
    """Return a parser with `--data-dir` and `--only`."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument(
        "--data-dir", type=Path, required=True, help="the evaluation data (docs/evaluation.md)"
    )
    arguments.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    return arguments


def machine() -> str:
    """Describe the hardware, for the head of a table."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    processor = names[0] if names else platform.processor()
    processor += " with AVX-512" * any("avx512f" in line for line in lines)
    return f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}"


def print_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Print a Markdown table."""
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
