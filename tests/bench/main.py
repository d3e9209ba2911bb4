"""Runs the benchmarks in scenarios/, prints their figures, and saves them with a chart."""

import argparse
import importlib
import os
import sys
import tempfile
from pathlib import Path

from tests.bench.chart import write_svg
from tests.bench.report import Section, print_section, write_json
from tests.bench.rig import Rig
from tests.bench.store import Store
from tests.support.system import REPOSITORY, isolate_environment

# Each has `measure(rig)`. One with `BY_DEFAULT = False` runs only when it is named.
SCENARIOS = {
    path.stem: importlib.import_module(f"tests.bench.scenarios.{path.stem}")
    for path in sorted(Path(__file__).with_name("scenarios").glob("*.py"))
}


def parse_arguments() -> argparse.Namespace:
    summaries = {name: str(each.__doc__).splitlines()[0] for name, each in SCENARIOS.items()}
    parser = argparse.ArgumentParser(
        prog="tools/bench",
        description=__doc__,
        epilog="scenarios:\n" + "\n".join(f"  {n:<17}{text}" for n, text in summaries.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="SCENARIO", help="default: the usual ones")
    parser.add_argument("--rounds", type=int, default=3, help="repeats of each measurement")
    parser.add_argument("--length", type=float, default=1, help="a factor for each one's time")
    parser.add_argument("--out", type=Path, default=REPOSITORY / ".cache/bench", metavar="FOLDER")
    given = parser.parse_args()
    if unknown := [name for name in given.names if name not in SCENARIOS]:
        parser.error(f"there is no scenario {unknown[0]}; there are {', '.join(SCENARIOS)}")
    if given.rounds < 1 or not given.length > 0:
        parser.error("--rounds and --length must be above 0")
    usual = [name for name, each in SCENARIOS.items() if getattr(each, "BY_DEFAULT", True)]
    given.names = given.names or usual
    return given


def main() -> None:
    given = parse_arguments()
    isolate_environment()
    given.out.mkdir(parents=True, exist_ok=True)
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")
    print(f"Each figure is the median of {given.rounds} rounds, with its range.\n", flush=True)
    sections: list[Section] = []
    errors: list[int] = []
    for name in given.names:
        with tempfile.TemporaryDirectory(prefix="growler-bench-") as folder, Store() as store:
            rig = Rig(Path(folder), store, given.rounds, given.length)
            for section in SCENARIOS[name].measure(rig):
                print_section(section)
                sections.append(section)
            errors += rig.errors
        write_json(sections, given.out / "figures.json")
        write_svg(sections, given.out / "chart.svg")
    targets = [target for section in sections for target in section.targets]
    print(f"{sum(target.holds for target in targets)} of {len(targets)} targets hold.")
    print(f"{sum(errors):,} of Growler's requests failed, in {len(errors)} runs.")
    print(f"The figures and the chart are in {given.out}")
    if any(errors):  # A request that failed has no latency, so the figures would flatter.
        sys.exit(1)


if __name__ == "__main__":
    main()
