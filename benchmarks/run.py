#!/usr/bin/env -S python3 -B
"""Runs the benchmarks and prints their tables. Build first, with scripts/test."""
import argparse
import os
import pathlib
from typing import Callable

import ahead
import applications
import builds
import captures
import commits
import edits
import fleet
import growth
import harness
import hosts
import igc
import nvidia
import overhead
import pieces
import planted
import shards


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    options: argparse.Namespace
    drivers: list[str]
    parts: dict[str, Callable[[], None]] = {
        "builds": lambda: builds.report(drivers, options.rounds, options.source),
        "applications": lambda: applications.report(options.application or list(applications.APPLICATIONS),
                                                    drivers[0], options.chart),
        "ahead": lambda: ahead.report(options.application or ahead.NAMES, options.driver or ["pocl"], options.rounds,
                                      len(os.sched_getaffinity(0))),
        "plans": lambda: ahead.report_other_plans(drivers[0], options.rounds),
        "edits": lambda: edits.report_darktable(drivers[0], options.rounds, options.kernels),
        "kernels": lambda: commits.report_darktable(drivers[0], options.kernels),
        "commits": lambda: commits.report_libraries(drivers[0]),
        "licence": lambda: edits.report_library(drivers[0]),
        "mesa": lambda: edits.report_mesa((options.driver or ["rusticl"])[0], options.rounds),
        "suite": lambda: fleet.suite(drivers[0], options.rounds),
        "hosts": lambda: hosts.report(drivers[0], options.rounds),
        "tuner": lambda: hosts.report_tuner((options.driver or ["rusticl"])[0]),
        "savings": lambda: fleet.savings(drivers),
        "overhead": lambda: overhead.report(drivers, options.rounds),
        "growth": lambda: growth.report(options.rounds),
        "shapes": lambda: growth.report_shapes(options.rounds),
        "pieces": lambda: pieces.report(options.rounds),
        "igc": lambda: igc.report(options.rounds),
        "remotes": lambda: fleet.remotes(options.rounds),
        "captures": lambda: captures.report([one for one in drivers if one != "intel-gpu"], options.captures.resolve()),
        "planted": lambda: planted.report(drivers[0]),
        "verdicts": lambda: captures.report_verdicts(drivers[0]),
        "sweep": lambda: captures.report_sweep(drivers[0], min(options.rounds, 3)),
        "xaxpy": lambda: captures.report_xaxpy(drivers[0]),
        "shards": shards.report,
        "shard-starts": shards.report_starts,
        "warm": fleet.warming,
        "nvidia": nvidia.report,
        "nvidia-misses": lambda: nvidia.report_misses(options.kernels, options.rounds),
    }
    parser.add_argument("parts", nargs="*", help="any of: " + ", ".join(parts))
    parser.add_argument("--driver", action="append", choices=harness.DRIVERS)
    parser.add_argument("--application", action="append", choices=[*applications.APPLICATIONS, ahead.SIX_KERNELS])
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--source", type=pathlib.Path, default=harness.HERE / "kernel.cl", help="for builds")
    parser.add_argument("--kernels", type=pathlib.Path, default="/usr/share/darktable/kernels", help="darktable's")
    parser.add_argument("--captures", type=pathlib.Path, default=harness.BUILD / "captures", help="made if missing")
    parser.add_argument("--chart", help="draw the applications' times into this SVG file")
    options = parser.parse_args()
    drivers = options.driver or ["pocl", "rusticl", "intel-gpu", *(["intel-cpu"] if harness.INTEL_CPU.exists() else [])]
    if unknown := set(options.parts) - set(parts):
        parser.error("there is no part " + ", ".join(unknown))
    for part in options.parts or [part for part in parts if not part.startswith("nvidia") or "nvidia" in drivers]:
        parts[part]()


if __name__ == "__main__":
    main()
