//! A node's settings as properties, straight from the element table.

use std::rc::Rc;

use super::ast::{Ast, is_reference, may_refer};
use super::collections::adoptable;
use super::columns::{data_type_settings, type_of};
use super::kinds::{SELECTIONS, enumeration_of, is_of_type};
use super::nodes::NODE;
use crate::compile::elements::{Kind, Place, ROOT, Setting};
use crate::compile::syntax::{Content, Node, Spelling};
use crate::diagnostic::Report;
use crate::script::{Class, Object, Outcome, Runtime, Stop, Value};

impl From<Rc<Ast>> for Value {
    fn from(node: Rc<Ast>) -> Self {
        Self::Object(node)
    }
}

/// What a property stands for.
enum Property {
    Setting(&'static Setting),
    /// The node that the setting names.
    Reference(&'static Setting),
}

impl Ast {
    fn property(&self, name: &str) -> Option<Property> {
        let settings = &self.element.settings;
        let is_node = |setting: &&Setting| {
            let bare = setting.name.strip_suffix("Name").unwrap_or(setting.name);
            bare.eq_ignore_ascii_case(name) && is_reference(setting.name) && setting.kind != Kind::Ignored
        };
        let is_named = |setting: &&Setting| {
            std::iter::once(&setting.name).chain(setting.older_names).any(|known| known.eq_ignore_ascii_case(name))
        };
        settings.iter().find(is_node).map(Property::Reference).or_else(|| settings.iter().find(is_named).map(Property::Setting))
    }

    fn read(self: &Rc<Self>, setting: &'static Setting) -> Value {
        let text = match setting.kind {
            Kind::Many(_) => return Value::Object(self.collection(setting)),
            Kind::One(_) => return self.collection(setting).items().first().cloned().into(),
            Kind::List(_) => {
                return Value::list(self.head().list(setting.name).iter().map(|item| item.as_str().into()).collect());
            }
            Kind::Text if is_reference(setting.name) => self.referred_name(setting.name),
            _ => self.implied(setting.name).or_else(|| self.text(setting.name)),
        };
        let number = text.as_deref().and_then(|text| text.parse::<i64>().ok());
        match (setting.kind, text) {
            (Kind::Flag | Kind::Choice(["true" | "false", ..]), text) => (text.as_deref() == Some("true")).into(),
            (Kind::Integer, _) => {
                number.map_or(Value::Int(0), |number| number.try_into().map_or(Value::Long(number), Value::Int))
            }
            (Kind::Ignored, _) if setting.name == "CodePage" => Value::Int(number.unwrap_or(0) as i32),
            (_, Some(text)) => enumeration_of(setting.name).and_then(|class| class.constant_named(&text)).unwrap_or(text.into()),
            (_, None) if setting.place == Place::Content => "".into(),
            (_, None) => Value::Null,
        }
    }

    /// A part of the type of a column that has it from its `CustomType`, or from the key that it refers to.
    fn implied(self: &Rc<Self>, setting: &str) -> Option<String> {
        let is_implied = self.is("TableReference") || (self.head().has("CustomType") && !self.head().has("DataType"));
        let parts = is_implied.then(|| data_type_settings(type_of(self)))?;
        parts.into_iter().find(|(name, _)| *name == setting).map(|(_, text)| text)
    }

    /// What a `TableReference` has as a column, though its element lacks it.
    fn as_column(self: &Rc<Self>, name: &str) -> Option<Value> {
        let column = Self::new(crate::compile::elements::element("TableColumn"), "", self.head().span, None);
        let Property::Setting(setting) = column.property(name)? else { return None };
        self.implied(setting.name).into_iter().for_each(|text| column.put_text(setting.name, text));
        Some(column.read(setting))
    }

    fn write(self: &Rc<Self>, runtime: &mut dyn Runtime, property: Property, value: &Value) -> Outcome<()> {
        let (Property::Setting(setting) | Property::Reference(setting)) = property;
        let refused = || Stop::exception("ArgumentException", format!("`{}` cannot be given this value", setting.name));
        match (setting.kind, value) {
            (Kind::One(_) | Kind::Many(_), _) => {
                let items = if runtime.is_sequence(value) { runtime.items(value)? } else { vec![value.clone()] };
                let collection = self.collection(setting);
                let count = collection.items().len();
                collection.remove(0..count);
                for item in items.iter().filter(|item| !matches!(item, Value::Null)) {
                    collection.push(adoptable(runtime, &collection, item)?);
                }
            }
            (Kind::List(_), _) => return Err(Stop::unsupported(format!("setting `{}` from a script", setting.name))),
            (_, Value::Null) => self.put(setting, Content::Cleared),
            _ if let Property::Reference(_) = property => {
                let other = value.downcast::<Self>().filter(|other| may_refer(setting.name, other)).ok_or_else(refused)?;
                self.link(setting.name, &other);
            }
            _ => {
                let (text, mut report) = (runtime.text(value)?, Report::default());
                runtime.spend(1, text.len())?;
                // The report needs a source of its own for its places.
                let span = crate::diagnostic::Span::new(report.sources.add("", ""), 0..0);
                let mut checked = Node::new(self.element, Spelling::Xml, String::new(), span);
                checked.set_text(setting, &text, span, &mut report);
                if let Some(problem) = report.diagnostics().first() {
                    return Err(Stop::error(problem.code, &problem.message));
                }
                self.put(setting, checked.entries.pop().ok_or_else(refused)?.content);
            }
        }
        Ok(())
    }
}

impl Object for Ast {
    fn class(&self) -> &'static Class {
        &NODE
    }

    fn is(&self, name: &str) -> bool {
        is_of_type(self.element, name)
    }

    fn get(self: Rc<Self>, _: &mut dyn Runtime, name: &str) -> Option<Outcome<Value>> {
        let is = |known: &str| known.eq_ignore_ascii_case(name);
        let is_in_database = matches!(self.element.id, "Table" | "Schema");
        Some(Ok(match self.property(name) {
            _ if is_in_database && is("Connection") => self.connection().into(),
            _ if is_in_database && is("ConnectionName") => self.connection().map(|connection| connection.name()).into(),
            Some(Property::Reference(setting)) => self.referred(setting.name).into(),
            Some(Property::Setting(setting)) => self.read(setting),
            None if Ast::is(&self, ROOT) => {
                let (key, whole, kind) = SELECTIONS.iter().find(|(known, ..)| is(known))?;
                Value::Object(self.children(whole).selection(key, |item| is_of_type(item.element, kind)))
            }
            None if is_in_database && is("Database") => self.database().into(),
            None if is_in_database && is("DatabaseName") => self.database().map(|database| database.name()).into(),
            None if is("ConnectionString") => self.text("Url")?.into(),
            None if is("ForeignTable") && Ast::is(&self, "TableReference") => self.referred("TableName").into(),
            None if is("Table") => self.enclosing("Table")?.into(),
            None if Ast::is(&self, "TableReference") => self.as_column(name)?,
            None => return None,
        }))
    }

    fn set(&self, runtime: &mut dyn Runtime, name: &str, value: &Value) -> Option<Outcome<()>> {
        Some(self.shared().write(runtime, self.property(name)?, value))
    }
}
