#!/usr/bin/env -S python3 -B
"""Runs the benchmarks and prints their tables. Build first, with scripts/test."""
import argparse

import applications
import builds
import harness
import igc


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = {
        "builds": lambda: builds.report(drivers, options.rounds),
        "igc": lambda: igc.report(options.rounds),
        "applications": lambda: applications.report(options.application or list(applications.APPLICATIONS)),
    }
    parser.add_argument("parts", nargs="*", help="any of: " + ", ".join(parts))
    parser.add_argument("--driver", action="append", choices=harness.DRIVERS)
    parser.add_argument("--application", action="append", choices=applications.APPLICATIONS)
    parser.add_argument("--rounds", type=int, default=11)
    options = parser.parse_args()
    drivers = options.driver or ["pocl", "rusticl", "intel-gpu"]
    if unknown := set(options.parts) - set(parts):
        parser.error("there is no part " + ", ".join(unknown))
    for part in options.parts or parts:
        parts[part]()


if __name__ == "__main__":
    main()
