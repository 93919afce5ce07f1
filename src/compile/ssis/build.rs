//! Builds nodes by the names of their settings, leaving out defaults.

use crate::compile::elements::{Kind, Setting, element};
use crate::compile::syntax::{Content, Entry, Node, Spelling};
use crate::diagnostic::{Span, Spanned};

/// An element of the table, with Biml's defaults. `span` is where in the SSIS file a problem with it is shown.
pub fn node(id: &str, name: &str, span: Span) -> Node {
    Node::new(element(id), Spelling::Xml, name.into(), span)
}

/// Each of these panics on a setting that the element lacks, which no input can cause.
pub trait Build: Sized {
    /// A text, a number, a flag, or a choice spelt as in the table. A default is left out.
    fn with(self, setting: &str, value: impl ToString) -> Self;

    /// Children of a `Many` or a `One`, or the texts of a `List`. None at all are left out.
    fn with_nodes(self, setting: &str, nodes: impl IntoIterator<Item = Node>) -> Self;
    fn with_list(self, setting: &str, items: impl IntoIterator<Item = String>) -> Self;

    /// The child of a `One` that says just one thing, its shorthand: `with_short("VariableInput", "User.Sql")`.
    fn with_short(self, setting: &str, value: impl ToString) -> Self;

    fn with_some(self, setting: &str, value: Option<impl ToString>) -> Self {
        match value {
            Some(value) => self.with(setting, value),
            None => self,
        }
    }
}

fn setting_of(node: &Node, name: &str) -> &'static Setting {
    node.element.setting(name).unwrap_or_else(|| panic!("{} has no setting {name}", node.element.id))
}

fn put(mut node: Node, setting: &'static Setting, content: Option<Content>) -> Node {
    node.entries.retain(|entry| entry.setting.name != setting.name);
    node.entries.extend(content.map(|content| Entry { setting, content, span: node.span }));
    node
}

impl Build for Node {
    fn with(self, setting: &str, value: impl ToString) -> Self {
        let (setting, text) = (setting_of(&self, setting), value.to_string());
        let is_default = setting.default == Some(&text) && !setting.required;
        put(self, setting, (!is_default).then_some(Content::Text(text)))
    }

    fn with_nodes(self, setting: &str, nodes: impl IntoIterator<Item = Node>) -> Self {
        let (setting, nodes) = (setting_of(&self, setting), Vec::from_iter(nodes));
        put(self, setting, (!nodes.is_empty()).then_some(Content::Nodes(nodes)))
    }

    fn with_list(self, setting: &str, items: impl IntoIterator<Item = String>) -> Self {
        let items: Vec<_> = items.into_iter().map(|value| Spanned { value, span: self.span }).collect();
        let setting = setting_of(&self, setting);
        put(self, setting, (!items.is_empty()).then_some(Content::List(items)))
    }

    fn with_short(self, setting: &str, value: impl ToString) -> Self {
        let Kind::One(id) = setting_of(&self, setting).kind else { panic!("{setting} holds no single element") };
        let child = node(id, "", self.span);
        let shorthand = child.element.shorthand.unwrap_or_else(|| panic!("{id} has no shorthand"));
        self.with_nodes(setting, [child.with(shorthand, value)])
    }
}

/// The placeholder for a task, a component or a connection. `reason` is a whole message, which `convert`, `check` and `run` all give.
pub fn unsupported(name: &str, span: Span, reason: &str) -> Node {
    node("Unsupported", name, span).with("Reason", reason)
}
