"""Times `bimlc export ssis` and each kind of `bimlc convert`, and checks that every package comes through."""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from templates import ENVIRONMENT, plain

# What is timed, its arguments, and the folder that it writes. Each reads what an earlier one wrote.
STEPS = [
    ("export ssis", ["export", "ssis", "metadata", "--locked"], "ssis"),
    ("convert .dtproj to YAML", ["convert", "{dtproj}", "--to", "yaml"], "from-dtproj"),
    ("convert .ispac to XML", ["convert", "{ispac}", "--to", "xml"], "from-ispac"),
    ("convert XML to YAML", ["convert", "metadata", "--to", "yaml"], "yaml"),
    ("convert YAML to XML", ["convert", "yaml", "--to", "xml"], "xml"),
]


def seconds(command: list[str], folder: Path, output: str) -> float:
    shutil.rmtree(folder / output, ignore_errors=True)
    started = time.perf_counter()
    finished = subprocess.run([*command, "-o", output], cwd=folder, capture_output=True, text=True, check=False)
    if finished.returncode:
        sys.exit(finished.stderr)
    return time.perf_counter() - started


def packages_in(binary: str, folder: Path) -> int:
    if exported := list(folder.glob("*.dtsx")):
        return len(exported)
    said = subprocess.run([binary, "check", "--locked", str(folder)], check=True, capture_output=True, text=True).stdout
    return int(said.split()[-2].replace(",", ""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--packages", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    binary, count = os.path.abspath(os.environ.get("BIMLC", "target/release/bimlc")), arguments.packages
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "metadata").mkdir()
        for name, text in (plain(count, count) | {"environment.biml": ENVIRONMENT}).items():
            # The sources are the declared tables, so that the export needs no database.
            declared = re.sub(r"<DirectInput>SELECT .*?\[(\w+)\]</DirectInput>", r'<TableInput TableName="DW.stg.\1" />', text)
            (folder / "metadata" / name).write_text(declared, encoding="utf-8")
        print(f"{f'{count:,} packages':<24} {'seconds':>8} {'ms a package':>13}")
        for title, words, output in STEPS:
            exported = {path.suffix[1:]: path for path in folder.glob("ssis/*")}
            command = [binary, *(word.format_map(exported) for word in words)]
            median = statistics.median(seconds(command, folder, output) for _ in range(arguments.repeats))
            if (found := packages_in(binary, folder / output)) != count:
                sys.exit(f"{title} gave {found} packages")
            print(f"{title:<24} {median:>8.3f} {median * 1000 / count:>13.2f}")


if __name__ == "__main__":
    main()
