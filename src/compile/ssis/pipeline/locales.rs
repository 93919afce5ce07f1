//! Whether a component's locale can change what it computes. The compiler does not see the types of its input, and SSIS records them.

use super::part::{Part, Properties};
use super::types::type_of;
use crate::compile::packages::minds_locale;
use crate::compile::ssis::read::Read;
use crate::compile::syntax::xml::Xml;
use crate::expression::{Expression, Scope};
use crate::types::{DataType, Field};

/// Whether it converts values, and every locale converts them alike.
pub fn converts_alike(part: &Part) -> bool {
    conversions(part).is_some_and(|conversions| !conversions.is_empty() && !conversions.iter().any(minds_locale))
}

/// From and to which types, if all are known.
fn conversions(part: &Part) -> Option<Vec<(DataType, DataType)>> {
    let (inputs, outputs) = (part.xml.items("inputs").first()?.items("inputColumns"), part.xml.items("outputs"));
    let field = |column: &Xml| Some(Field::new(column.attribute("cachedName"), type_of(column).ok()?));
    let columns: Vec<Field> = inputs.iter().map(field).collect::<Option<_>>()?;
    let mut conversions = Vec::new();
    for owner in outputs.iter().flat_map(|output| output.items("outputColumns")).chain(outputs).chain(inputs) {
        let (source, text) = (owner.link("SourceInputColumnLineageID"), owner.property("FriendlyExpression"));
        if !source.is_empty() {
            let from = inputs.iter().find(|column| column.attribute("lineageId") == source)?;
            conversions.push((type_of(from).ok()?, type_of(owner).ok()?));
        } else if !owner.property("Expression").is_empty() {
            let scope = Scope { columns: &columns, variable: &|name| part.context.variable_type(name) };
            conversions.extend(Expression::compile(text, &scope).ok()?.casts());
        }
    }
    Some(conversions)
}
