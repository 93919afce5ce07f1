"""The Biml packages that the benchmark runs."""

from data import COLUMNS

TYPES = {
    "integer": 'DataType="Int32"',
    "bigint": 'DataType="Int64"',
    "numeric(18,2)": 'DataType="Decimal" Precision="18" Scale="2"',
    "date": 'DataType="Date"',
    "timestamp": 'DataType="DateTime2" Scale="6"',
    "uuid": 'DataType="Guid"',
    "boolean": 'DataType="Boolean"',
} | {f"varchar({length})": f'DataType="String" Length="{length}"' for length in (10, 50, 400)}

FILE_COLUMNS = "\n".join(
    f'<Column Name="{column.name}" {TYPES[column.postgres]} Delimiter="{"LF" if column is COLUMNS[-1] else "Comma"}"'
    f' TextQualified="{str(column.postgres.startswith("varchar")).lower()}" />'
    for column in COLUMNS
)
WAREHOUSE = '<OleDbConnection Name="DW" ConnectionString="Data Source=replaced.invalid" />'
WRITE = '<OleDbDestination Name="Write" ConnectionName="DW"><ExternalTableOutput Table="[stg].[orders]" /></OleDbDestination>'


def package(connection: str, body: str) -> str:
    return f"""<Biml xmlns="http://schemas.varigence.com/biml.xsd">
  <Connections>
    <FlatFileConnection Name="Orders" FilePath="input/orders.csv" FileFormat="Order" />
    {connection}
  </Connections>
  <FileFormats>
    <FlatFileFormat Name="Order" IsUnicode="false" CodePage="65001" ColumnNamesInFirstDataRow="true"
        RowDelimiter="LF" HeaderRowDelimiter="LF" TextQualifier="&quot;">
      <Columns>{FILE_COLUMNS}</Columns>
    </FlatFileFormat>
  </FileFormats>
  <Packages><Package Name="bench">{body}</Package></Packages>
</Biml>
"""


def data_flow(*components: str) -> str:
    read = '<FlatFileSource Name="Read" ConnectionName="Orders" RetainNulls="true" />'
    return f'<Tasks><Dataflow Name="Load"><Transformations>{read}{"".join(components)}</Transformations></Dataflow></Tasks>'


def lookup(table: str, by: str, fetch: str) -> str:
    return f"""
    <Lookup Name="Find {table}" OleDbConnectionName="DW">
      <ExternalTableInput Table="[stg].[{table}]" />
      <Inputs><Column SourceColumn="{by}" TargetColumn="{by}" /></Inputs>
      <Outputs><Column SourceColumn="{fetch}" TargetColumn="{fetch}" /></Outputs>
    </Lookup>"""


DERIVE = """
    <DerivedColumns Name="Derive">
      <Columns>
        <Column Name="total" DataType="Decimal" Precision="18" Scale="2">amount * quantity</Column>
        <Column Name="status_code" DataType="String" Length="10">UPPER(status)</Column>
        <Column Name="modified_year" DataType="Int32">YEAR(modified_at)</Column>
      </Columns>
    </DerivedColumns>"""

FLOW = package(
    WAREHOUSE,
    data_flow(DERIVE, lookup("customers", "customer_id", "customer_key"), lookup("statuses", "status", "status_key"), WRITE),
)

LOOP = package(
    WAREHOUSE,
    f"""
    <Variables><Variable Name="File" DataType="String" /></Variables>
    <Connections>
      <Connection ConnectionName="Orders">
        <Expressions><Expression ExternalProperty="ConnectionString">@[User::File]</Expression></Expressions>
      </Connection>
    </Connections>
    <Tasks>
      <ForEachFileLoop Name="Each File" Folder="inbox" FileSpecification="*.csv">
        <VariableMappings><VariableMapping Name="0" VariableName="User.File" /></VariableMappings>
        {data_flow(WRITE)}
      </ForEachFileLoop>
    </Tasks>""",
)

SORT = package(
    '<FlatFileConnection Name="Sorted" FilePath="sorted.csv" FileFormat="Order" />',
    data_flow(
        """
    <Sort Name="In Order">
      <Columns><Column SourceColumn="serial_no" Sort="true" /><Column SourceColumn="id" Sort="true" /></Columns>
    </Sort>
    <FlatFileDestination Name="Write" ConnectionName="Sorted" />"""
    ),
)
