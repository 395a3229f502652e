"""Runs Cinder, its peers and the floors on the same work, and checks the ratios against the committed baseline.

    ./run pip install -e ".[bench]"
    ./run python bench/speed.py [PART...]          # measures, writes bench/out/speed.json, and checks
    ./run python bench/speed.py --check FILE.json  # only checks
    ./run python bench/speed.py --publish          # also rewrites the baseline, the chart and the table

Panda3D needs EGL and an OpenGL driver, and the floors a C compiler. Run nothing else meanwhile.
"""

import argparse
import json
import os
import platform
import sys
from dataclasses import asdict
from importlib import import_module, metadata
from pathlib import Path

import publishing
from rows import Row, isolated, report, shown

BENCH = Path(__file__).parent
BASELINE, RESULT = BENCH / "baseline.json", BENCH / "out" / "speed.json"
PARTS = ("drawing", "frames", "ecs", "physics")
PACKAGES = (
    "cinder-engine",
    "numpy",
    "numba",
    "wgpu",
    "rapier3d",
    "pybullet",
    "pygfx",
    "panda3d",
    "panda3d-simplepbr",
    "esper",
)
TOLERANCE = 1.5
"""How much worse than the baseline's a ratio may be, for noise."""


def _rows_of(part: str) -> list[Row]:
    return import_module(part).measure()


def _adapter() -> str:
    import wgpu

    info = wgpu.gpu.request_adapter_sync(power_preference="high-performance").info
    return f"{info['device']}, {info['description']} ({info['backend_type']})"


def machine() -> dict[str, object]:
    cpus = Path("/proc/cpuinfo").read_text().splitlines() if sys.platform == "linux" else []
    cpu = next((line.partition(": ")[2] for line in cpus if line.startswith("model name")), platform.processor())
    versions = {"python": platform.python_version()} | {name: metadata.version(name) for name in PACKAGES}
    system = f"{platform.system()} {platform.machine()}"
    return {"system": system, "cpu": cpu, "cores": os.cpu_count(), "adapter": isolated(_adapter), "versions": versions}


def middle(rounds: list[list[Row]]) -> list[Row]:
    """For each comparison, the round with the median ratio, so that its two figures were still taken together."""
    return [sorted(rows, key=lambda row: row.ratio)[len(rows) // 2] for rows in zip(*rounds, strict=True)]


def read(path: Path) -> list[Row]:
    return [Row(**row) for row in json.loads(path.read_text("utf-8-sig"))["rows"]]


def regressions(rows: list[Row], baseline: list[Row]) -> list[str]:
    before = {row.key: row.ratio for row in baseline}
    return [
        f"{row.key}: {shown(row.ratio)}, " + (f"was {shown(before[row.key])}" if row.key in before else "no baseline")
        for row in rows
        if row.ratio > TOLERANCE * before.get(row.key, 0)
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--check", type=Path, metavar="FILE.json", help="take these results instead of measuring")
    parser.add_argument("--rounds", type=int, choices=(1, 3, 5), default=1, help="measure this many times")
    parser.add_argument("--publish", action="store_true", help="make the results the baseline")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}")
    if options.publish and options.parts:
        parser.error("--publish needs every part")
    if options.check is None:
        rows = []
        for part in options.parts or PARTS:
            report(measured := middle([isolated(_rows_of, part) for _ in range(options.rounds)]))
            rows += measured
        RESULT.parent.mkdir(exist_ok=True)
        RESULT.write_text(json.dumps(machine() | {"rows": [asdict(row) for row in rows]}, indent=1) + "\n")
    results = options.check or RESULT
    if options.publish:
        BASELINE.write_bytes(results.read_bytes())
        publishing.publish(read(BASELINE))
    worse = regressions(read(results), read(BASELINE))
    print("\n".join(["Worse than the baseline:", *worse]) if worse else "No ratio is worse than the baseline's.")
    return int(bool(worse))


if __name__ == "__main__":
    sys.exit(main())
