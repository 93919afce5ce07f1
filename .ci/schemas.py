"""schemas.py BIMLC: checks that the schemas which `init` wires up take and refuse what the compiler does."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml
from jsonschema import Draft7Validator
from lxml import etree

SCHEMA_LOCATION = "{http://www.w3.org/2001/XMLSchema-instance}schemaLocation"
WAREHOUSE = "warehouse: sqlite:warehouse.db"
MISSPELT_SOURCE = '<Sources><Source Name="x" TargetConnectionName="warehouse" Nmes="Lower">\n</Source></Sources><Databases>'
PACKAGE = """
packages:
  p:
    variables: { Count: { data_type: int32 } }
    tasks:
      Box:
        type: container
        tasks:
          Clear: { type: execute_sql, connection: warehouse, sql: DELETE FROM t }
          Read:
            type: dataflow
            after: Clear
            transformations:
              Rows: { type: ole_db_source, connection: warehouse, table: t, columns: { a: b } }
"""
BIML_PACKAGE = '<Packages><Package Name="q"><Tasks><Container Name="c"><Tasks>{}</Tasks></Container></Tasks></Package></Packages>'

# A file of the example, a text in it, its replacement, and whether the file is still valid.
EDITS = [
    ("shop.yaml", "load: merge", "lod: merge", False),
    ("shop.yaml", "load: merge", "load: marge", False),
    ("shop.yaml", "load: merge", "load: Merge", True),
    ("shop.yaml", "    target: warehouse\n", "", False),
    ("shop.yaml", "history: true", "history: perhaps", False),
    ("shop.yaml", "history: true", "history: null", True),
    ("shop.yaml", "key: [sku]", "key: sku", True),
    ("shop.yaml", "opened: date", "opened: { type: date, from: opened }", True),
    ("shop.yaml", "opened: date", "opened: { type: date, form: opened }", False),
    ("connections.yaml", WAREHOUSE, "warehouse: { type: sqlite, url: 'sqlite:w.db' }", True),
    ("connections.yaml", WAREHOUSE, "warehouse: { type: sqlight, url: 'sqlite:w.db' }", False),
    ("connections.yaml", WAREHOUSE, "warehouse: { type: ole_db, connection_string: Server=localhost }", True),
    ("connections.yaml", WAREHOUSE, "warehouse: { type: ole_db, url: Server=localhost }", False),
    ("targets.biml", "IsNullable=", "IsNulable=", False),
    ("targets.biml", 'IsNullable="true"', 'IsNullable="True"', True),
    ("targets.biml", '"Currency"', '"Curency"', False),
    ("targets.biml", 'Length="200"', 'Length="long"', False),
    ("targets.biml", ' ConnectionName="warehouse"', "", False),
    ("targets.biml", "Keys>", "Kees>", False),
    ("targets.biml", 'ColumnName="month" />', 'ColumnName="month">\n</Column>', True),
    ("targets.biml", "</Tables>", "</Tables><Tables />", True),
    ("targets.biml", "<Databases>", MISSPELT_SOURCE, False),
    ("targets.biml", "</Tables>", "</Tables>" + BIML_PACKAGE.format('<Dataflow Name="d" DelayValidation="true" />'), True),
    ("targets.biml", "</Tables>", "</Tables>" + BIML_PACKAGE.format('<Dataflow Name="d" Disabld="true" />'), False),
    ("package.yaml", "after: Clear", "after: [{ task: Clear, outcome: failure }]", True),
    ("package.yaml", "after: Clear", "after: [{ task: Clear, outcome: fail }]", False),
    ("package.yaml", "{ a: b }", "{ a: { is_used: false } }", True),
    ("package.yaml", "{ a: b }", "{ a: { is_usd: false } }", False),
    ("package.yaml", "{ a: b }", "[{ from: a, to: b }, c]", True),
    ("package.yaml", "type: execute_sql, ", "", False),
    ("package.yaml", "        type: container\n", "", False),
]


def complaints(file: Path) -> list[str]:
    """Validates a file against the schema that it names, as an editor would."""
    if file.suffix == ".yaml":
        text = file.read_text()
        schema = json.loads((file.parent / text.splitlines()[0].removeprefix("# yaml-language-server: $schema=")).read_text())
        Draft7Validator.check_schema(schema)
        return [error.message for error in Draft7Validator(schema).iter_errors(yaml.safe_load(text))]
    document = etree.parse(str(file))
    _namespace, location = str(document.getroot().attrib[SCHEMA_LOCATION]).split()
    try:
        etree.XMLSchema(etree.parse(str(file.parent / location))).assertValid(document)
    except etree.DocumentInvalid as error:
        return [str(error)]
    return []


def main(bimlc: str, folder: str) -> int:
    subprocess.run([bimlc, "init", folder], check=True, capture_output=True)
    project = Path(folder, "metadata")
    (project / "package.yaml").write_text((project / "shop.yaml").read_text().splitlines()[0] + PACKAGE)
    files = [file for file in project.iterdir() if file.is_file()]
    faults = [f"{file.name}: {complaint}" for file in files for complaint in complaints(file)]
    for name, old, new, is_valid in EDITS:
        file = project / name
        original = file.read_text()
        file.write_text(original.replace(old, new))
        found = complaints(file)
        checked = subprocess.run([bimlc, "check", project, "--locked"], capture_output=True, text=True)
        file.write_text(original)
        if old not in original:
            faults.append(f"{name} has no `{old}` to edit")
        elif (not found, checked.returncode == 0) != (is_valid, is_valid):
            faults.append(f"{name} with `{new}` should be {'valid' if is_valid else 'refused'}: {found} {checked.stderr}")
    print(*faults, f"schemas: files {len(files)}, edits {len(EDITS)}, faults {len(faults)}", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(sys.argv[1], temporary))
