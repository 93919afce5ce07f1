"""The rows of first.csv in the other forms that people send."""

import csv
import itertools
import shutil
from collections.abc import Callable, Iterator
from datetime import date, datetime
from pathlib import Path

import duckdb
import xlsxwriter

from data import COLUMNS

BAD_EVERY = 100
WORKBOOK = "first.xlsx"
WORKBOOK_ROWS = 200_000
POSITION = {column.name: index for index, column in enumerate(COLUMNS)}


def read(clean: Path) -> Iterator[list[str]]:
    with clean.open(encoding="utf-8", newline="") as file:
        yield from csv.reader(file)


def utf16(clean: Path, out: Path) -> None:
    with clean.open(encoding="utf-8", newline="") as source, out.open("w", encoding="utf-16", newline="") as target:
        shutil.copyfileobj(source, target)


def quoted(clean: Path, out: Path) -> None:
    """NULL stays an unquoted empty field, since a quoted one is the empty string."""
    with out.open("w", encoding="utf-8", newline="") as file:
        for row in read(clean):
            file.write(",".join(value and '"' + value.replace('"', '""') + '"' for value in row) + "\n")


def rejects(clean: Path, out: Path) -> None:
    """The bad value moves among the typed columns."""
    typed = itertools.cycle(POSITION[name] for name in ("quantity", "amount", "ordered_on", "modified_at", "guid"))
    with out.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        for key, row in enumerate(read(clean)):
            if key and key % BAD_EVERY == 0:
                row[next(typed)] = "unknown"
            writer.writerow(row)


def parquet(clean: Path, out: Path) -> None:
    types = {column.name: column.postgres for column in COLUMNS}
    duckdb.sql(f"FROM read_csv('{clean}', header = true, columns = {types})").write_parquet(str(out), compression="snappy")


def workbook(clean: Path, out: Path) -> None:
    """Writes typed cells and shared strings, as Excel does, and the same values to sheet.csv for checking."""
    kinds: dict[str, Callable[[str], object]] = {"integer": int, "bigint": int, "numeric(18,2)": float}
    kinds |= {"date": date.fromisoformat, "timestamp": datetime.fromisoformat, "boolean": lambda text: text == "1"}
    rows = read(clean)
    with xlsxwriter.Workbook(out) as book, out.with_name("sheet.csv").open("w", encoding="utf-8", newline="") as file:
        sheet, writer = book.add_worksheet("orders"), csv.writer(file, lineterminator="\n")
        formats = {"date": "yyyy-mm-dd", "timestamp": "yyyy-mm-dd hh:mm:ss.000"}
        styles = {kind: book.add_format({"num_format": text}) for kind, text in formats.items()}
        header = next(rows)
        sheet.write_row(0, 0, header)
        writer.writerow(header)
        for number, row in enumerate(itertools.islice(rows, WORKBOOK_ROWS), 1):
            row[POSITION["serial_no"]] = row[POSITION["serial_no"]][:15]
            row[POSITION["modified_at"]] = row[POSITION["modified_at"]][:-3]
            writer.writerow(row)
            for index, (column, text) in enumerate(zip(COLUMNS, row, strict=True)):
                if text:
                    sheet.write(number, index, kinds.get(column.postgres, str)(text), styles.get(column.postgres))


WRITERS = {"utf-16.csv": utf16, "quoted.csv": quoted, "rejects.csv": rejects, "first.parquet": parquet, WORKBOOK: workbook}


def generate(folder: Path, name: str) -> None:
    if not (folder / name).exists():
        partial = folder / f"partial-{name}"
        WRITERS[name](folder / "first.csv", partial)
        partial.rename(folder / name)
