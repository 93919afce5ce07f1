"""Times `bimlc build` of a BimlScript project beside the same project written out, and checks that they build the same."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BIML = '<Biml xmlns="http://schemas.varigence.com/biml.xsd">'
MEASURES = 10

ENVIRONMENT = f"""{BIML}
  <Connections><OleDbConnection Name="DW" ConnectionString="Data Source=replaced.invalid;Initial Catalog=DW" /></Connections>
  <Databases><Database Name="DW" ConnectionName="DW" /></Databases>
  <Schemas><Schema Name="stg" DatabaseName="DW" /></Schemas>
</Biml>
"""


def table(name: str, measures: str) -> str:
    return f"""
    <Table Name="{name}" SchemaName="DW.stg">
      <Columns>
        <Column Name="Id" DataType="Int32" />
        <Column Name="Name" DataType="String" Length="50" />{measures}
      </Columns>
    </Table>"""


def measure(number: str) -> str:
    return f'\n        <Column Name="Measure{number}" DataType="Decimal" Precision="18" Scale="2" IsNullable="true" />'


def package(name: str, qualified: str, columns: str) -> str:
    return f"""
    <Package Name="Load{name}" ConstraintMode="Linear">
      <Tasks>
        <ExecuteSQL Name="Empty" ConnectionName="DW"><DirectInput>TRUNCATE TABLE {qualified}</DirectInput></ExecuteSQL>
        <Dataflow Name="Copy">
          <Transformations>
            <OleDbSource Name="Read" ConnectionName="DW">
              <DirectInput>SELECT {columns} FROM [raw].[{name}]</DirectInput>
            </OleDbSource>
            <OleDbDestination Name="Write" ConnectionName="DW"><TableOutput TableName="DW.stg.{name}" /></OleDbDestination>
          </Transformations>
        </Dataflow>
      </Tasks>
    </Package>"""


def document(collection: str, items: str) -> str:
    return f"{BIML}\n  <{collection}>{items}\n  </{collection}>\n</Biml>\n"


def scripted(tables: int, packages: int) -> dict[str, str]:
    """The packages are a higher tier, which reads the tables from `RootNode`."""
    measures = f"<# for (var m = 0; m < {MEASURES}; m++) {{ #>{measure('<#= m #>')}<# }} #>"
    each_table = table('<#= $"T{t:000000}" #>', measures)
    each_package = package("<#= table.Name #>", "<#= table.SchemaQualifiedName #>", "<#= table.GetColumnList() #>")
    return {
        "tables.biml": document("Tables", f"<# for (var t = 0; t < {tables}; t++) {{ #>{each_table}<# }} #>"),
        "packages.biml": '<#@ template tier="2" #>'
        + document("Packages", f"<# foreach (var table in RootNode.Tables.Take({packages})) {{ #>{each_package}<# }} #>"),
    }


def plain(tables: int, packages: int) -> dict[str, str]:
    names = [f"T{number:06}" for number in range(tables)]
    measures = "".join(measure(str(number)) for number in range(MEASURES))
    columns = ", ".join(["[Id]", "[Name]", *(f"[Measure{number}]" for number in range(MEASURES))])
    return {
        "tables.biml": document("Tables", "".join(table(name, measures) for name in names)),
        "packages.biml": document("Packages", "".join(package(name, f"[stg].[{name}]", columns) for name in names[:packages])),
    }


def build(binary: str, folder: Path) -> float:
    """The seconds that a build into an empty output folder takes."""
    shutil.rmtree(folder / "output", ignore_errors=True)
    started = time.perf_counter()
    subprocess.run([binary, "build", "--locked"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def built(folder: Path) -> dict[Path, bytes]:
    output = folder / "output"
    files = (path.relative_to(output) for path in output.rglob("*") if path.is_file())
    return {path: (output / path).read_bytes() for path in files if path.parts[0] not in ("expanded", ".bimlc-output")}


def compare(binary: str, tables: int, packages: int, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, "scripted"), Path(scratch, "plain")]
        for folder, make in zip(folders, (scripted, plain), strict=True):
            (folder / "metadata").mkdir(parents=True)
            for name, text in (make(tables, packages) | {"environment.biml": ENVIRONMENT}).items():
                (folder / "metadata" / name).write_text(text, encoding="utf-8")
        rounds = [[build(binary, folder) for folder in folders] for _ in range(repeats)]
        if built(folders[0]) != built(folders[1]):
            sys.exit("the two projects build different files")
    script, written = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"{tables:>8,} {min(packages, tables):>9,} {script:>13.3f} {written:>8.3f} {script / written:>6.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, nargs="+", default=[1000, 10000], help="each size to measure")
    parser.add_argument("--packages", type=int, default=1000, help="how many of the tables get a package")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    binary = os.path.abspath(os.environ.get("BIMLC", "target/release/bimlc"))
    print("  tables  packages  BimlScript s  plain s  ratio")
    for tables in arguments.tables:
        compare(binary, tables, arguments.packages, arguments.repeats)


if __name__ == "__main__":
    main()
