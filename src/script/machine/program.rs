//! The classes and enums that a script declares, gathered from its files and indexed by name.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};

use foldhash::HashMap;
use indexmap::IndexMap;

use super::names::{Names, has_prefix, last_name};
use super::scope::Slots;
use crate::diagnostic::Span;
use crate::script::tree::{self, Expression, Function, Language, Member, Name, Type, Unit};
use crate::script::{Class, Enumeration, Stop, Template};

/// Longer than any that people write; it also ends a cycle.
const LONGEST_LINEAGE: usize = 64;

#[derive(Clone)]
pub enum Named {
    Native(&'static Class),
    User(Rc<UserClass>),
    Enum(Rc<UserEnum>),
}

impl Named {
    pub fn name(&self) -> &str {
        match self {
            Self::Native(class) => class.name,
            Self::User(class) => &class.name,
            Self::Enum(declared) => &declared.name,
        }
    }
}

/// One of the declarations that add up to a class.
#[derive(Clone)]
struct Part {
    unit: Rc<Unit>,
    class: Option<Rc<tree::Class>>,
}

impl Part {
    fn declarations(&self) -> impl Iterator<Item = Declaration> {
        (0..self.members().len()).map(|index| Declaration { part: self.clone(), index })
    }

    fn members(&self) -> &[Member] {
        self.class.as_ref().map_or(&self.unit.members, |class| &class.members)
    }
}

/// Keeps a member of the tree alive.
#[derive(Clone)]
pub struct Declaration {
    part: Part,
    index: usize,
}

impl Declaration {
    pub fn member(&self) -> &Member {
        &self.part.members()[self.index]
    }

    pub fn language(&self) -> Language {
        self.part.unit.language
    }
}

pub struct UserEnum {
    pub name: Name,
    pub declaration: Declaration,
    /// Its numbers are worked out when it is first used.
    pub values: OnceCell<Rc<Enumeration>>,
}

pub struct Field {
    pub name: Name,
    pub declared: Option<Type>,
    /// `None` for a template's property.
    pub declaration: Option<Declaration>,
}

impl Field {
    pub fn initial(&self) -> Option<(&Expression, Language)> {
        let declaration = self.declaration.as_ref()?;
        let Member::Field { variable, .. } = declaration.member() else { return None };
        Some((variable.value.as_ref()?, declaration.language()))
    }
}

#[derive(Clone)]
pub enum Entry {
    Field { is_static: bool, index: usize },
    Property { get: Option<Rc<Function>>, set: Option<Rc<Function>> },
    Method(Rc<Function>),
    Unsupported { span: Span, what: &'static str },
}

#[derive(Clone)]
pub enum StaticState {
    Waiting,
    Ready,
    /// The script fails only if it uses this field.
    Failed(Stop),
}

#[derive(Default)]
pub struct UserClass {
    pub name: Name,
    pub is_struct: bool,
    is_module: bool,
    pub type_parameters: Vec<Name>,
    pub bases: Vec<Type>,
    pub members: Names<Entry>,
    pub fields: Vec<Field>,
    pub static_fields: Vec<Field>,
    pub constructors: Vec<Declaration>,
    pub static_constructors: Vec<Rc<Function>>,
    extensions: Vec<Rc<Function>>,
    pub nested: Names<Named>,
    pub outer: OnceCell<Weak<UserClass>>,
    pub links: OnceCell<Links>,
    pub has_started: Cell<bool>,
    pub statics: Slots,
    pub static_states: RefCell<Vec<StaticState>>,
}

/// What a class's names mean, in the first program that had it.
pub struct Links {
    program: Weak<Program>,
    base: Option<Rc<UserClass>>,
    /// A base class that the script does not declare.
    pub foreign_base: Option<Type>,
    /// The names of all its base classes and interfaces.
    pub ancestors: Vec<Name>,
}

impl UserClass {
    pub fn base(&self) -> Option<&Rc<Self>> {
        self.links.get()?.base.as_ref()
    }

    /// Itself, and then its base classes.
    pub fn lineage(self: &Rc<Self>) -> impl Iterator<Item = &Rc<Self>> {
        std::iter::successors(Some(self), |class| class.base()).take(LONGEST_LINEAGE)
    }

    /// Itself, and then the classes that it stands in.
    pub fn outwards(self: &Rc<Self>) -> impl Iterator<Item = Rc<Self>> {
        std::iter::successors(Some(self.clone()), |class| class.outer.get()?.upgrade())
    }

    /// The member, and the class that declares it.
    pub fn find(self: &Rc<Self>, name: &str, ignores_case: bool) -> Option<(&Rc<Self>, &Entry)> {
        self.lineage().find_map(|class| Some((class, class.members.find(name, ignores_case)?)))
    }

    pub fn is(&self, name: &str) -> bool {
        let ancestors = self.links.get().into_iter().flat_map(|links| &links.ancestors);
        std::iter::once(&self.name).chain(ancestors).any(|known| known.eq_ignore_ascii_case(name))
    }

    pub fn program(&self) -> Option<Rc<Program>> {
        self.links.get()?.program.upgrade()
    }

    fn add(&mut self, declaration: Declaration) {
        let (name, entry) = match declaration.member() {
            Member::Field { is_static, variable } => {
                let (name, declared) = (variable.name.clone(), variable.declared.clone());
                return self
                    .add_field(Field { name, declared, declaration: Some(declaration.clone()) }, *is_static || self.is_module);
            }
            Member::Property { name, get, set, .. } => (name, Entry::Property { get: get.clone(), set: set.clone() }),
            Member::Method { is_extension, function, .. } => {
                self.extensions.extend(is_extension.then(|| function.clone()));
                (&function.name, Entry::Method(function.clone()))
            }
            Member::Constructor { is_static: true, function, .. } => return self.static_constructors.push(function.clone()),
            Member::Constructor { .. } => return self.constructors.push(declaration),
            Member::Unsupported { name, span, what } => (name, Entry::Unsupported { span: *span, what }),
            Member::Class(_) | Member::Enum { .. } => return,
        };
        self.members.add(name.clone(), entry);
    }

    fn add_field(&mut self, field: Field, is_static: bool) {
        let fields = if is_static { &mut self.static_fields } else { &mut self.fields };
        self.members.add(field.name.clone(), Entry::Field { is_static, index: fields.len() });
        fields.push(field);
    }
}

/// What one template or Script Task can see.
#[derive(Default)]
pub struct Program {
    /// The class of the members that stand in no class.
    pub top: Rc<UserClass>,
    pub classes: Vec<Rc<UserClass>>,
    pub types: Names<Named>,
    pub aliases: Names<Type>,
    pub extensions: Names<(Rc<UserClass>, Rc<Function>)>,
    /// The modules and imported classes, by name, whose static members need no qualifier.
    pub lenders: Vec<Name>,
}

impl Program {
    pub fn main(&self) -> Option<(Rc<UserClass>, Rc<Function>)> {
        let with_main = self.classes.iter().filter_map(|class| match class.members.find("Main", true)? {
            Entry::Method(function) => Some((class.clone(), function.clone())),
            _ => None,
        });
        with_main.min_by_key(|(class, _)| !class.name.eq_ignore_ascii_case("ScriptMain"))
    }

    fn gather(&mut self, class: &Rc<UserClass>) {
        self.classes.push(class.clone());
        self.lenders.extend(class.is_module.then(|| class.name.clone()));
        for function in &class.extensions {
            self.extensions.add(function.name.clone(), (class.clone(), function.clone()));
        }
        let mut names: Vec<&Name> = class.nested.names().collect();
        names.sort();
        let nested = || names.iter().filter_map(|name| Some((*name, class.nested.find(name, false)?)));
        nested().for_each(|(name, named)| self.types.add(name.clone(), named.clone()));
        for (_, named) in nested() {
            if let Named::User(inner) = named {
                self.gather(inner);
            }
        }
    }

    fn link(self: &Rc<Self>, class: &Rc<UserClass>) -> Links {
        let declared = |name: &str| match self.types.find(name, true) {
            Some(Named::User(found)) if !Rc::ptr_eq(found, class) => Some(found.clone()),
            _ => None,
        };
        let mut ancestors: Vec<Name> = Vec::new();
        let mut waiting = vec![class.clone()];
        while let Some(next) = waiting.pop() {
            for name in next.bases.iter().map(|base| last_name(&base.name)) {
                if !ancestors.iter().any(|known| **known == *name) && ancestors.len() < LONGEST_LINEAGE {
                    ancestors.push(name.into());
                    waiting.extend(declared(name));
                }
            }
        }
        let is_class = |name: &str| !has_prefix(name, 'I') && name != "Object";
        let written = class.bases.iter().find(|base| is_class(last_name(&base.name)));
        let base = written.or(class.bases.first()).and_then(|base| declared(last_name(&base.name)));
        let foreign_base = written.filter(|_| base.is_none()).cloned();
        Links { program: Rc::downgrade(self), base, foreign_base, ancestors }
    }
}

type Addresses = Vec<usize>;

/// Everything that a machine has loaded, by the addresses of the trees that it came from.
#[derive(Default)]
pub struct Programs {
    programs: HashMap<Addresses, (Rc<Program>, Vec<Rc<Unit>>)>,
    classes: HashMap<Addresses, Rc<UserClass>>,
}

impl Programs {
    pub fn load(&mut self, template: Option<&Template>, code: &[Rc<Unit>]) -> Rc<Program> {
        let units: Vec<Rc<Unit>> = template.map(|template| &template.unit).into_iter().chain(code).cloned().collect();
        let key: Vec<usize> = units.iter().map(|unit| Rc::as_ptr(unit).addr()).collect();
        if let Some((program, _)) = self.programs.get(&key) {
            return program.clone();
        }
        let mut top = UserClass { name: "template".into(), ..UserClass::default() };
        for (name, kind, _) in template.iter().flat_map(|template| &template.variables) {
            top.add_field(Field { name: name.clone(), declared: Some(kind.clone()), declaration: None }, false);
        }
        let parts: Vec<Part> = units.iter().map(|unit| Part { unit: unit.clone(), class: None }).collect();
        let top = self.fill(top, &parts);
        let mut program = Program { top: top.clone(), ..Program::default() };
        program.gather(&top);
        for unit in &units {
            unit.aliases.iter().for_each(|(name, kind)| program.aliases.add(name.clone(), kind.clone()));
            program.lenders.extend(unit.imports.iter().map(|kind| last_name(&kind.name).into()));
        }
        let program = Rc::new(program);
        for class in &program.classes {
            class.links.get_or_init(|| program.link(class));
        }
        self.programs.insert(key, (program.clone(), units));
        program
    }

    fn class(&mut self, name: &Name, parts: &[Part]) -> Rc<UserClass> {
        let trees = || parts.iter().filter_map(|part| part.class.as_ref());
        let key: Vec<usize> = trees().map(|tree| Rc::as_ptr(tree).addr()).collect();
        if let Some(class) = self.classes.get(&key) {
            return class.clone();
        }
        let empty = UserClass {
            name: name.clone(),
            is_struct: trees().any(|tree| tree.is_struct),
            is_module: trees().any(|tree| tree.is_module),
            type_parameters: trees().next().map(|tree| tree.type_parameters.clone()).unwrap_or_default(),
            bases: trees().flat_map(|tree| tree.bases.clone()).collect(),
            ..UserClass::default()
        };
        let class = self.fill(empty, parts);
        self.classes.insert(key, class.clone());
        class
    }

    fn fill(&mut self, mut class: UserClass, parts: &[Part]) -> Rc<UserClass> {
        let mut inner: IndexMap<Name, Vec<Part>> = IndexMap::new();
        for declaration in parts.iter().flat_map(Part::declarations) {
            match declaration.member() {
                Member::Class(tree) => {
                    let part = Part { unit: declaration.part.unit.clone(), class: Some(tree.clone()) };
                    inner.entry(tree.name.clone()).or_default().push(part);
                }
                Member::Enum { name, .. } => {
                    let declared = UserEnum { name: name.clone(), declaration: declaration.clone(), values: OnceCell::new() };
                    class.nested.add(name.clone(), Named::Enum(Rc::new(declared)));
                }
                _ => class.add(declaration),
            }
        }
        let inner: Vec<Rc<UserClass>> = inner.iter().map(|(name, parts)| self.class(name, parts)).collect();
        inner.iter().for_each(|nested| class.nested.add(nested.name.clone(), Named::User(nested.clone())));
        let class = Rc::new(class);
        for nested in inner {
            nested.outer.get_or_init(|| Rc::downgrade(&class));
        }
        class
    }
}
