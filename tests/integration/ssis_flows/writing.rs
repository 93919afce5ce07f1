//! Writes small SSIS packages. A column's lineage is `Component[name]`, and an output is `Component.Name`.
//!
//! Settings are parted by `|`: `Name=value` is a property, `@name=value` an attribute and `>name` the external column.

use quick_xml::escape::escape;

struct Port {
    tag: &'static str,
    id: String,
    attributes: String,
    content: String,
}

pub struct Component {
    name: String,
    class: String,
    settings: String,
    ports: Vec<Port>,
    paths: String,
}

pub fn component(name: &str, class: &str, settings: &str) -> Component {
    let class = if class.starts_with('{') { class.into() } else { format!("Microsoft.{class}") };
    Component { name: name.into(), class, settings: settings.into(), ports: Vec::new(), paths: String::new() }
}

/// The attributes of a column such as `code wstr 5`.
fn typed(column: &str) -> String {
    let attribute = |(name, value)| format!(r#" {name}="{value}""#);
    ["name", "dataType", "length"].into_iter().zip(column.split(' ')).map(attribute).collect()
}

fn name_of(column: &str) -> &str {
    column.split(' ').next().unwrap()
}

impl Component {
    /// The attributes and the properties that some settings stand for.
    fn parts(&self, settings: &str) -> (String, String) {
        let (mut attributes, mut properties) = (String::new(), String::new());
        for setting in settings.split('|').filter(|setting| !setting.is_empty()) {
            let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
            match name.split_at(1) {
                (">", name) => attributes += &format!(r#" externalMetadataColumnId="{}.External[{name}]""#, self.name),
                ("@", name) => attributes += &format!(r#" {name}="{value}""#),
                _ => properties += &format!(r#"<property name="{name}">{}</property>"#, escape(value)),
            }
        }
        (attributes, format!("<properties>{properties}</properties>"))
    }

    /// Adds an input, whose columns are each a lineage and settings. The first input's ids are `Component.0[lineage]`.
    pub fn reads(mut self, output: &str, settings: &str, columns: &[(&str, &str)]) -> Self {
        let id = format!("{}.{}", self.name, self.ports.len());
        let column = |&(lineage, settings): &(&str, &str)| {
            let (attributes, properties) = self.parts(settings);
            format!(r#"<inputColumn refId="{id}[{lineage}]" lineageId="{lineage}"{attributes}>{properties}</inputColumn>"#)
        };
        let content = format!("<inputColumns>{}</inputColumns>", columns.iter().map(column).collect::<String>());
        self.paths += &format!(r#"<path startId="{output}" endId="{id}" />"#);
        self.ports.push(Port { tag: "input", id, attributes: self.parts(settings).0, content });
        self
    }

    pub fn gives(mut self, name: &str, settings: &str, columns: &[(&str, &str)]) -> Self {
        let column = |&(column, settings): &(&str, &str)| {
            let ((attributes, properties), id) = (self.parts(settings), format!("{}[{}]", self.name, name_of(column)));
            format!(r#"<outputColumn refId="{id}" lineageId="{id}"{}{attributes}>{properties}</outputColumn>"#, typed(column))
        };
        let (attributes, properties) = self.parts(&format!("@name={name}|{settings}"));
        let content = format!("{properties}<outputColumns>{}</outputColumns>", columns.iter().map(column).collect::<String>());
        self.ports.push(Port { tag: "output", id: format!("{}.{name}", self.name), attributes, content });
        self
    }

    pub fn gives_errors(self) -> Self {
        self.gives("Bad", "@isErrorOut=true", &[("ErrorCode i4", "@specialFlags=1"), ("ErrorColumn i4", "@specialFlags=2")])
    }

    /// Those of the last input or output, parted by commas.
    pub fn externals(mut self, columns: &str) -> Self {
        let column = |column| {
            format!(r#"<externalMetadataColumn refId="{}.External[{}]"{} />"#, self.name, name_of(column), typed(column))
        };
        let columns: String = columns.split(", ").map(column).collect();
        self.ports.last_mut().unwrap().content += &format!("<externalMetadataColumns>{columns}</externalMetadataColumns>");
        self
    }

    fn xml(&self) -> String {
        let ports = |wanted: &str| {
            let port =
                |Port { tag, id, attributes, content }: &Port| format!(r#"<{tag} refId="{id}"{attributes}>{content}</{tag}>"#);
            format!(
                "<{wanted}s>{}</{wanted}s>",
                self.ports.iter().filter(|port| port.tag == wanted).map(port).collect::<String>()
            )
        };
        let (Self { name, class, .. }, (attributes, properties)) = (self, self.parts(&self.settings));
        let connection = if class.contains("FlatFile") { "In" } else { "DW" };
        format!(
            r#"<component refId="{name}" name="{name}" componentClassID="{class}"{attributes}>{properties}
              <connections><connection connectionManagerRefId="Package.ConnectionManagers[{connection}]" /></connections>
              {}{}</component>"#,
            ports("input"),
            ports("output")
        )
    }
}

/// A package of one data flow, with the database `DW`, the file `In` of the text columns `id` and `code`, and the variable `N`.
pub fn package(components: &[Component]) -> String {
    let paths: String = components.iter().map(|component| component.paths.as_str()).collect();
    // The order in the file means nothing.
    let components: String = components.iter().rev().map(Component::xml).collect();
    format!(
        r#"<DTS:Executable xmlns:DTS="www.microsoft.com/SqlServer/Dts" DTS:refId="Package" DTS:CreationName="Microsoft.Package" DTS:ObjectName="P">
  <DTS:Property DTS:Name="PackageFormatVersion">8</DTS:Property>
  <DTS:ConnectionManagers>
    <DTS:ConnectionManager DTS:refId="Package.ConnectionManagers[DW]" DTS:CreationName="OLEDB" DTS:ObjectName="DW">
      <DTS:ObjectData><DTS:ConnectionManager DTS:ConnectionString="Data Source=127.0.0.1,1;Initial Catalog=DW;Provider=SQLNCLI11.1" /></DTS:ObjectData>
    </DTS:ConnectionManager>
    <DTS:ConnectionManager DTS:refId="Package.ConnectionManagers[In]" DTS:CreationName="FLATFILE" DTS:ObjectName="In">
      <DTS:ObjectData><DTS:ConnectionManager DTS:Format="Delimited" DTS:CodePage="1252" DTS:ConnectionString="in.csv"><DTS:FlatFileColumns>
        <DTS:FlatFileColumn DTS:ColumnDelimiter="_x002C_" DTS:MaximumWidth="9" DTS:DataType="129" DTS:ObjectName="id" />
        <DTS:FlatFileColumn DTS:ColumnDelimiter="_x000A_" DTS:MaximumWidth="5" DTS:DataType="129" DTS:ObjectName="code" />
      </DTS:FlatFileColumns></DTS:ConnectionManager></DTS:ObjectData>
    </DTS:ConnectionManager>
  </DTS:ConnectionManagers>
  <DTS:Variables>
    <DTS:Variable DTS:DTSID="{{00000000-0000-0000-0000-000000000001}}" DTS:Namespace="User" DTS:ObjectName="N">
      <DTS:VariableValue DTS:DataType="3">2</DTS:VariableValue>
    </DTS:Variable>
  </DTS:Variables>
  <DTS:Executables><DTS:Executable DTS:refId="Package\Load" DTS:CreationName="Microsoft.Pipeline" DTS:ObjectName="Load">
    <DTS:ObjectData><pipeline version="1"><components>{components}</components><paths>{paths}</paths></pipeline></DTS:ObjectData>
  </DTS:Executable></DTS:Executables>
</DTS:Executable>"#
    )
}
