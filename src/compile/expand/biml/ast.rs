//! The tree that scripts read and change: nodes that know their parents, and follow references by name.

use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::collections::HashMap;
use std::rc::{Rc, Weak};

use crate::compile::elements::{Element, Kind, ROOT, Setting, element};
use crate::compile::syntax::{Content, Entry, Node, Spelling};
use crate::diagnostic::Span;
use crate::script::Value;

/// Nodes refer to each other both ways, and live as long as the process.
pub struct Ast {
    pub element: &'static Element,
    this: Weak<Ast>,
    /// Without its child nodes.
    head: RefCell<Node>,
    parent: RefCell<Option<Rc<Ast>>>,
    /// Whether its parent lists it. One that a script has just made only knows where it is meant to go.
    pub is_held: Cell<bool>,
    collections: RefCell<Vec<Rc<Collection>>>,
    /// References that were given as nodes, by the setting that they stand for.
    links: RefCell<Vec<(&'static Setting, Rc<Ast>)>>,
    pub object_tag: OnceCell<Value>,
}

#[derive(Default)]
pub struct Collection {
    /// None for a selection of nodes that belong elsewhere.
    pub owner: Option<(Rc<Ast>, &'static Setting)>,
    items: RefCell<Vec<Rc<Ast>>>,
    /// Made when a name is first asked for.
    by_name: RefCell<Option<HashMap<String, Rc<Ast>>>>,
    selections: RefCell<HashMap<&'static str, Rc<Collection>>>,
}

/// Each setting that names a top-level node, with the collection that holds that node.
const REFERENCES: &[(&str, &str)] = &[
    ("ConnectionName", "Connections"),
    ("OleDbConnectionName", "Connections"),
    ("DatabaseName", "Databases"),
    ("SchemaName", "Schemas"),
    ("TableName", "Tables"),
    ("PackageName", "Packages"),
    ("FileFormat", "FileFormats"),
];

impl Ast {
    pub fn new(element: &'static Element, name: &str, span: Span, parent: Option<&Rc<Self>>) -> Rc<Self> {
        Self::from_node(Node::new(element, Spelling::Xml, name.into(), span), parent)
    }

    pub fn root(span: Span) -> Rc<Self> {
        Self::new(element(ROOT), "", span, None)
    }

    pub fn from_node(mut node: Node, parent: Option<&Rc<Self>>) -> Rc<Self> {
        let nested = take_nested(&mut node);
        let ast = Rc::new_cyclic(|this| Self {
            this: this.clone(),
            element: node.element,
            head: node.into(),
            parent: parent.cloned().into(),
            is_held: false.into(),
            collections: RefCell::default(),
            links: RefCell::default(),
            object_tag: OnceCell::new(),
        });
        ast.extend(nested);
        ast
    }

    /// Moves another node's children to the ends of this one's collections.
    pub fn absorb(self: &Rc<Self>, other: &mut Node) {
        self.extend(take_nested(other));
    }

    fn extend(self: &Rc<Self>, nested: Vec<(&'static Setting, Vec<Node>)>) {
        for (setting, nodes) in nested {
            let collection = self.collection(setting);
            nodes.into_iter().for_each(|node| collection.push(Self::from_node(node, None)));
        }
    }

    pub fn to_node(&self) -> Node {
        let mut node = self.head().clone();
        for (setting, other) in self.links.borrow().iter() {
            let name = if setting.name == "ColumnName" { other.name() } else { other.scoped_name() };
            put(&mut node, setting, Content::Text(name));
        }
        for collection in self.collections.borrow().iter() {
            let nodes: Vec<Node> = collection.items().iter().map(|item| item.to_node()).collect();
            if let Some((_, setting)) = collection.owner.as_ref().filter(|_| !nodes.is_empty()) {
                put(&mut node, setting, Content::Nodes(nodes));
            }
        }
        node
    }

    /// A copy of it and all below it, which belongs nowhere yet.
    pub fn copy(&self) -> Rc<Self> {
        let copy = Self::from_node(self.to_node(), self.parent().as_ref());
        copy.links.borrow_mut().clone_from(&self.links.borrow());
        copy
    }

    /// The bytes that it and all below it take, roughly, and how many levels they have.
    pub fn measure(&self) -> (usize, usize) {
        let text = |entry: &Entry| if let Content::Text(text) = &entry.content { text.len() + 64 } else { 64 };
        let own = 400 + self.head().name.len() + self.head().entries.iter().map(text).sum::<usize>();
        let below = self.collections.borrow();
        let below = below.iter().flat_map(|collection| collection.items().clone()).map(|item| item.measure());
        below.fold((own, 1), |(bytes, levels), (more, depth)| (bytes + more, levels.max(depth + 1)))
    }

    pub fn shared(&self) -> Rc<Self> {
        self.this.upgrade().expect("a node is made only inside an `Rc`")
    }

    pub fn head(&self) -> Ref<'_, Node> {
        self.head.borrow()
    }

    pub fn is(&self, id: &str) -> bool {
        self.element.id == id
    }

    pub fn name(&self) -> String {
        self.head().name.clone()
    }

    pub fn text(&self, setting: &str) -> Option<String> {
        self.head().text(setting).map(Into::into)
    }

    pub fn rename(&self, name: &str) {
        self.head.borrow_mut().name = name.into();
        self.forget_names();
    }

    /// `content` must suit the setting.
    pub fn put(&self, setting: &'static Setting, content: Content) {
        self.links.borrow_mut().retain(|(linked, _)| linked.name != setting.name);
        put(&mut self.head.borrow_mut(), setting, content);
        if is_reference(setting.name) {
            self.forget_names();
        }
    }

    pub fn put_text(&self, setting: &str, text: impl ToString) {
        self.element.setting(setting).into_iter().for_each(|setting| self.put(setting, Content::Text(text.to_string())));
    }

    pub fn link(&self, setting: &str, other: &Rc<Self>) {
        if let Some(setting) = self.element.setting(setting) {
            self.put(setting, Content::Cleared);
            self.links.borrow_mut().push((setting, other.clone()));
        }
    }

    fn forget_names(&self) {
        if let Some(parent) = self.parent().filter(|_| self.is_held.get()) {
            parent.collections.borrow().iter().for_each(|collection| collection.forget());
        }
    }

    pub fn parent(&self) -> Option<Rc<Self>> {
        self.parent.borrow().clone()
    }

    pub fn ancestors(&self) -> impl Iterator<Item = Rc<Self>> + use<> {
        std::iter::successors(self.parent(), |parent| parent.parent())
    }

    pub fn enclosing(&self, id: &str) -> Option<Rc<Self>> {
        self.ancestors().find(|ancestor| ancestor.is(id))
    }

    pub fn collection(self: &Rc<Self>, setting: &'static Setting) -> Rc<Collection> {
        let is_it = |known: &&Rc<Collection>| known.owner.as_ref().is_some_and(|(_, known)| known.name == setting.name);
        let known = self.collections.borrow().iter().find(is_it).cloned();
        known.unwrap_or_else(|| {
            let collection = Rc::new(Collection { owner: Some((self.clone(), setting)), ..Collection::default() });
            self.collections.borrow_mut().push(collection.clone());
            collection
        })
    }

    /// An empty one if its element has no such setting.
    pub fn children(self: &Rc<Self>, setting: &str) -> Rc<Collection> {
        self.element.setting(setting).map(|setting| self.collection(setting)).unwrap_or_default()
    }

    pub fn items(self: &Rc<Self>, setting: &str) -> Vec<Rc<Self>> {
        self.children(setting).items().clone()
    }

    /// Adds a child of the element `id`.
    pub fn add(self: &Rc<Self>, setting: &str, id: &str, name: &str) -> Rc<Self> {
        let child = Self::new(element(id), name, self.head().span, None);
        self.children(setting).push(child.clone());
        child
    }

    /// The node that a setting such as `SchemaName` names.
    pub fn referred(&self, setting: &str) -> Option<Rc<Self>> {
        if let Some((_, other)) = self.links.borrow().iter().find(|(linked, _)| linked.name == setting) {
            return Some(other.clone());
        }
        let name = self.text(setting).filter(|_| self.element.setting(setting).is_some_and(|it| it.kind != Kind::Ignored))?;
        if setting == "ColumnName" {
            let columns = self.enclosing("Table")?.children("Columns");
            return columns.named(&name).or_else(|| columns.named(name.rsplit('.').next()?));
        }
        let (_, collection) = REFERENCES.iter().find(|(known, _)| *known == setting)?;
        self.enclosing(ROOT)?.children(collection).named(&name)
    }

    pub fn database(&self) -> Option<Rc<Self>> {
        if self.is("Table") { self.referred("SchemaName")?.database() } else { self.referred("DatabaseName") }
    }

    pub fn connection(&self) -> Option<Rc<Self>> {
        self.database().and_then(|database| database.referred("ConnectionName")).or_else(|| self.referred("ConnectionName"))
    }

    /// The bare name of what a setting names, even if that is declared only in a later tier.
    pub fn referred_name(&self, setting: &str) -> Option<String> {
        let written = || self.text(setting).and_then(|written| written.rsplit('.').next().map(Into::into));
        self.referred(setting).map(|other| other.name()).or_else(written)
    }

    /// Such as `DW.stg.Pump`.
    pub fn scoped_name(&self) -> String {
        let of = |setting: &str| self.referred(setting).map(|other| other.scoped_name()).or_else(|| self.text(setting));
        let scope = match self.element.id {
            "Table" => of("SchemaName").or_else(|| of("ConnectionName")),
            "Schema" => of("DatabaseName"),
            _ => self.ancestors().find(|ancestor| ancestor.element.named).map(|parent| parent.scoped_name()),
        };
        scope.map_or_else(|| self.name(), |scope| format!("{scope}.{}", self.head().name))
    }
}

pub fn is_reference(setting: &str) -> bool {
    setting == "ColumnName" || REFERENCES.iter().any(|(known, _)| *known == setting)
}

/// Whether a node is of the kind that a reference names, which keeps references from forming a circle.
pub fn may_refer(setting: &str, other: &Ast) -> bool {
    match REFERENCES.iter().find(|(known, _)| *known == setting) {
        Some((_, collection)) => element(ROOT).setting(collection).is_some_and(|collection| may_hold(collection, other)),
        None => other.is("TableColumn") || other.is("TableReference"),
    }
}

pub fn may_hold(setting: &Setting, item: &Ast) -> bool {
    match setting.kind {
        Kind::One(id) => item.is(id),
        Kind::Many(ids) => ids.contains(&item.element.id),
        _ => false,
    }
}

/// Leaves each collection in place, empty.
fn take_nested(node: &mut Node) -> Vec<(&'static Setting, Vec<Node>)> {
    let nested = |entry: &mut Entry| match &mut entry.content {
        Content::Nodes(nodes) => Some((entry.setting, std::mem::take(nodes))),
        _ => None,
    };
    node.entries.iter_mut().filter_map(nested).collect()
}

fn put(node: &mut Node, setting: &'static Setting, content: Content) {
    match node.entries.iter_mut().find(|entry| entry.setting.name == setting.name) {
        Some(entry) => entry.content = content,
        None => node.entries.push(Entry { setting, content, span: node.span }),
    }
}

impl Collection {
    pub fn of(items: Vec<Rc<Ast>>) -> Rc<Self> {
        Rc::new(Self { items: items.into(), ..Self::default() })
    }

    pub fn items(&self) -> Ref<'_, Vec<Rc<Ast>>> {
        self.items.borrow()
    }

    pub fn push(&self, item: Rc<Ast>) {
        let end = self.items().len();
        self.insert(end, item);
    }

    pub fn insert(&self, position: usize, item: Rc<Ast>) {
        if let Some((owner, _)) = &self.owner {
            item.parent.replace(Some(owner.clone()));
            item.is_held.set(true);
        }
        self.selections.take();
        if let Some(mut by_name) = self.by_name.take().filter(|_| position == self.items().len()) {
            index(&item, &mut by_name);
            self.by_name.replace(Some(by_name));
        }
        self.items.borrow_mut().insert(position, item);
    }

    pub fn remove(&self, positions: std::ops::Range<usize>) {
        self.items.borrow_mut().drain(positions).filter(|_| self.owner.is_some()).for_each(|item| item.is_held.set(false));
        self.forget();
    }

    fn forget(&self) {
        self.by_name.take();
        self.selections.take();
    }

    /// The first item with this name. A table or a schema also goes by its scoped name, or the end of that.
    pub fn named(&self, name: &str) -> Option<Rc<Ast>> {
        let by_name = self.by_name.take().unwrap_or_else(|| {
            let mut by_name = HashMap::new();
            self.items().iter().for_each(|item| index(item, &mut by_name));
            by_name
        });
        let found = by_name.get(name).cloned();
        self.by_name.replace(Some(by_name));
        found
    }

    /// The items that pass a test, which is run once for each `key` while they stay the same.
    pub fn selection(&self, key: &'static str, test: impl Fn(&Ast) -> bool) -> Rc<Self> {
        let select = || Self::of(self.items().iter().filter(|item| test(item)).cloned().collect());
        self.selections.borrow_mut().entry(key).or_insert_with(select).clone()
    }
}

fn index(item: &Rc<Ast>, by_name: &mut HashMap<String, Rc<Ast>>) {
    let mut add = |name: String| _ = by_name.entry(name).or_insert_with(|| item.clone());
    if item.is("Table") || item.is("Schema") {
        let scoped = item.scoped_name();
        let scope = &scoped[..scoped.len() - item.head().name.len()];
        scope.match_indices('.').for_each(|(dot, _)| add(scoped[dot + 1..].into()));
        add(scoped);
    } else {
        add(if item.is("Annotation") { item.text("Tag").unwrap_or_default() } else { item.name() });
    }
}
