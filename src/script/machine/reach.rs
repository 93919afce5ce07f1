//! Finds what a Script Task's `Main` can reach and bimlc lacks, without running it. Types are not inferred, so a name stands
//! for every member that has it.

use std::rc::Rc;

use foldhash::HashSet;

use super::basic::Basic;
use super::convert::unknown_type;
use super::exceptions::is_exception;
use super::names::{has_prefix, last_name};
use super::natives::{Natives, members_of};
use super::program::{Entry, Named, Program, Programs, UserClass};
use crate::diagnostic::Span;
use crate::script::class::Kind;
use crate::script::tree::{
    Action, Argument, Expression, Form, Function, Initializer, Interpolation, Language, Member, Name, Pattern, Statement, Type,
    Unit, Variable,
};
use crate::script::{Class, Stop, library};

/// What the interpreter and the library call without the script naming it.
const CALLED_UNNAMED: [&str; 8] =
    ["ToString", "Equals", "GetHashCode", "CompareTo", "Compare", "Dispose", "GetEnumerator", "Item"];

pub fn unreachable_members(host: &'static [&'static Class], units: &[Rc<Unit>]) -> Vec<Stop> {
    let program = Programs::default().load(None, units);
    let Some((class, main)) = program.main() else {
        return vec![Stop::error(crate::diagnostic::Code::UnknownName, "the script has no method `Main`")];
    };
    let natives = Natives::new(host);
    let listed = natives.all.iter().copied().flat_map(members_of).map(|member| member.name);
    let native_members = listed.chain(library::data::builder_properties()).map(str::to_lowercase);
    let mut walk = Walk {
        program: &program,
        members: native_members
            .chain(program.classes.iter().flat_map(|class| class.members.names()).map(|name| name.to_lowercase()))
            .collect(),
        natives,
        is_vb: main.language == Language::VisualBasic,
        locals: HashSet::default(),
        reached: HashSet::default(),
        waiting: Vec::new(),
        doubts: Vec::new(),
        lacking: Vec::new(),
    };
    walk.reach(&class.name);
    walk.reach(&main.name);
    while let Some(name) = walk.waiting.pop() {
        program.classes.iter().for_each(|class| walk.named_in(class, &name));
    }
    let Walk { doubts, members, mut lacking, .. } = walk;
    let unknown = doubts.into_iter().filter(|(name, _)| !members.contains(&name.to_lowercase()));
    lacking.extend(unknown.map(|(name, span)| Stop::unsupported(format!("the member `{name}`")).at(span)));
    lacking.sort_by_key(|stop| stop.0.span);
    lacking
}

/// What stands before a dot.
enum Owner {
    Value,
    Type(Named),
    Path(String),
}

struct Walk<'p> {
    program: &'p Program,
    natives: Natives,
    is_vb: bool,
    /// These three are in lower case.
    members: HashSet<String>,
    locals: HashSet<String>,
    reached: HashSet<String>,
    waiting: Vec<Name>,
    /// Members of values, which an anonymous type that is met later may yet have.
    doubts: Vec<(Name, Span)>,
    lacking: Vec<Stop>,
}

impl Walk<'_> {
    fn reach(&mut self, name: &str) {
        if self.reached.insert(name.to_lowercase()) {
            self.waiting.push(name.into());
        }
    }

    fn lack(&mut self, what: impl std::fmt::Display, span: Span) {
        self.lacking.push(Stop::unsupported(what).at(span));
    }

    fn named_in(&mut self, class: &Rc<UserClass>, name: &str) {
        if class.name.eq_ignore_ascii_case(name) {
            self.construction(class);
        }
        self.members_named(class, name);
    }

    fn members_named(&mut self, class: &UserClass, name: &str) {
        for entry in class.members.all(name, self.is_vb) {
            match entry {
                Entry::Field { is_static: true, index } => {
                    self.all(class.static_fields[*index].initial().map(|(initial, _)| initial))
                }
                Entry::Field { .. } => {}
                Entry::Property { get, set } => get.iter().chain(set).for_each(|function| self.method(function)),
                Entry::Method(function) => self.method(function),
                Entry::Unsupported { span, what } => self.lack(what, *span),
            }
        }
    }

    fn construction(&mut self, class: &UserClass) {
        self.all(class.fields.iter().filter_map(|field| Some(field.initial()?.0)));
        class.static_constructors.iter().for_each(|function| self.method(function));
        for declaration in &class.constructors {
            if let Member::Constructor { first, function, .. } = declaration.member() {
                self.method(function);
                self.all(first);
            }
        }
        CALLED_UNNAMED.iter().for_each(|name| self.members_named(class, name));
        class.base().into_iter().for_each(|base| self.reach(&base.name));
        class.links.get().and_then(|links| links.foreign_base.as_ref()).into_iter().for_each(|base| self.created(base));
    }

    fn method(&mut self, function: &Function) {
        self.locals.clear();
        self.function(function);
    }

    fn function(&mut self, function: &Function) {
        function.parameters.iter().for_each(|parameter| self.variable(&parameter.variable));
        self.block(function.body.as_deref().unwrap_or_default());
    }

    fn declare<'n>(&mut self, names: impl IntoIterator<Item = &'n Name>) {
        self.locals.extend(names.into_iter().map(|name| if self.is_vb { name.to_lowercase() } else { name.to_string() }));
    }

    fn variable(&mut self, variable: &Variable) {
        self.all(&variable.value);
        self.declare([&variable.name]);
    }

    fn block(&mut self, statements: &[Statement]) {
        self.declare(
            statements
                .iter()
                .filter_map(|it| if let Action::Function(function) = &it.action { Some(&function.name) } else { None }),
        );
        statements.iter().for_each(|statement| with_stack(|| self.statement(statement)));
    }

    fn statement(&mut self, statement: &Statement) {
        let body: &[Statement] = match &statement.action {
            Action::Text(_) | Action::Break(_) | Action::Continue(_) => return,
            Action::Print(value) | Action::Evaluate(value) | Action::Yield(value) => return self.all([value]),
            Action::Return(value) | Action::Throw(value) => return self.all(value),
            Action::Declare(variables) => return variables.iter().for_each(|variable| self.variable(variable)),
            Action::Function(function) => return self.function(function),
            Action::Unsupported(what) => return self.lack(what, statement.span),
            Action::Block(body) => body,
            Action::If { branches, otherwise } => {
                for (condition, body) in branches {
                    self.all([condition]);
                    self.block(body);
                }
                otherwise
            }
            Action::Loop { start, test, step, body, .. } => {
                self.block(start);
                self.all(test.iter().chain(step));
                body
            }
            Action::Count { counter, limit, step, body } => {
                self.variable(counter);
                self.all(step.iter().chain([limit]));
                body
            }
            Action::ForEach { item, items, body } => {
                self.all([items]);
                self.variable(item);
                body
            }
            Action::Switch { value, cases } => {
                self.all([value]);
                for case in cases {
                    for (pattern, when) in &case.patterns {
                        self.pattern(pattern);
                        self.all(when);
                    }
                    self.block(&case.body);
                }
                return;
            }
            Action::Try { body, catches, finally } => {
                self.block(body);
                for catch in catches {
                    self.declare(&catch.name);
                    self.all(&catch.when);
                    self.block(&catch.body);
                }
                finally
            }
            Action::Using { resources, body } => {
                resources.iter().for_each(|resource| self.variable(resource));
                body
            }
            Action::With { value, body } => {
                self.all([value]);
                body
            }
        };
        self.block(body);
    }

    fn pattern(&mut self, pattern: &Pattern) {
        match pattern {
            Pattern::Compare(_, value) => self.all([value]),
            Pattern::Type(_, name) => self.declare(name),
            Pattern::Not(inner) | Pattern::Member(_, inner) => self.pattern(inner),
            Pattern::All(patterns) | Pattern::Any(patterns) | Pattern::Parts(patterns) => {
                patterns.iter().for_each(|inner| self.pattern(inner))
            }
        }
    }

    fn all<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expression>) {
        for expression in expressions {
            if let Owner::Path(path) = with_stack(|| self.expression(expression)) {
                self.lack(format!("`{path}`"), expression.span);
            }
        }
    }

    fn arguments(&mut self, arguments: &[Argument]) {
        self.all(arguments.iter().map(|argument| &argument.value));
    }

    fn expression(&mut self, expression: &Expression) -> Owner {
        match &expression.form {
            Form::Name(name, _) => return self.name(name),
            Form::Member { target, name, .. } => {
                let owner = with_stack(|| self.expression(target));
                return self.member(owner, name, expression.span);
            }
            Form::Literal(_) | Form::This | Form::Base | Form::With | Form::Receiver | Form::TypeOf(_) | Form::Default(_) => {}
            Form::Interpolated(parts) => {
                self.all(
                    parts
                        .iter()
                        .filter_map(|part| if let Interpolation::Value { value, .. } = part { Some(value) } else { None }),
                );
            }
            Form::IfNotNull { target, rest: value } | Form::Assign { target, value, .. } => self.all([&**target, value]),
            Form::Call { target, arguments } | Form::Index { target, arguments } => {
                self.all([&**target]);
                self.arguments(arguments);
            }
            Form::New { kind, arguments, initializers } => {
                kind.iter().for_each(|kind| self.created(kind));
                self.arguments(arguments);
                self.initializers(initializers, expression.span);
            }
            Form::Anonymous(members) => {
                self.members.extend(members.iter().map(|(name, _)| name.to_lowercase()));
                self.all(members.iter().map(|(_, value)| value));
            }
            Form::Tuple(items) => {
                self.members.extend(items.iter().filter_map(|(name, _)| Some(name.as_ref()?.to_lowercase())));
                self.all(items.iter().map(|(_, value)| value));
            }
            Form::Array { sizes, items, .. } => self.all(sizes.iter().chain(items.iter().flatten())),
            Form::Lambda(function) => self.function(function),
            Form::Unary(_, value) | Form::Throw(value) | Form::Increment { target: value, .. } | Form::Cast { value, .. } => {
                self.all([&**value])
            }
            Form::Binary(first, rest) => self.all([&**first].into_iter().chain(rest.iter().map(|(_, operand)| operand))),
            Form::Conditional(parts) => self.all(&**parts),
            Form::Is(value, pattern) => {
                self.all([&**value]);
                self.pattern(pattern);
            }
            Form::Declaration(name, _) => self.declare([name]),
            Form::Unsupported(what) => self.lack(what, expression.span),
        }
        Owner::Value
    }

    fn initializers(&mut self, initializers: &[Initializer], span: Span) {
        for initializer in initializers {
            match initializer {
                Initializer::Set(name, value) => {
                    self.member(Owner::Value, name, value.span);
                    self.all([value]);
                }
                Initializer::Fill(name, inner) => {
                    self.member(Owner::Value, name, span);
                    self.initializers(inner, span);
                }
                Initializer::SetIndex(indexes, value) => self.all(indexes.iter().chain([value])),
                Initializer::Add(values) => {
                    self.reach("Add");
                    self.all(values);
                }
            }
        }
    }

    fn find_type(&self, name: &str) -> Option<Named> {
        let name = self.program.aliases.find(name, self.is_vb).map_or(name, |meant| last_name(&meant.name));
        self.program.types.find(name, self.is_vb).cloned().or_else(|| self.natives.class(name, self.is_vb).map(Named::Native))
    }

    fn created(&mut self, kind: &Type) {
        let name = last_name(&kind.name);
        match self.find_type(name) {
            Some(Named::User(class)) => self.reach(&class.name),
            Some(Named::Native(class)) if class.is("SqlConnection") || class.is("SqlCommand") => {
                self.lack(format!("`{name}` in a Script Task"), kind.span);
            }
            _ if is_exception(name) || has_prefix(name, 'T') || Basic::named(name).is_some() => {}
            Some(Named::Native(class)) if class.name != "Delegate" && self.natives.member(class, Kind::New, "new").is_none() => {
                self.lack(format!("`new {name}`"), kind.span);
            }
            Some(_) => {}
            None => self.lacking.push(unknown_type(kind)),
        }
    }

    fn name(&mut self, name: &str) -> Owner {
        if self.locals.contains(&if self.is_vb { name.to_lowercase() } else { name.to_owned() })
            || ["_", crate::script::vb::ADDRESS_OF].contains(&name)
        {
            return Owner::Value;
        }
        if self.program.classes.iter().any(|class| class.members.find(name, self.is_vb).is_some()) {
            self.reach(name);
            return Owner::Value;
        }
        let imported = self.program.lenders.iter().filter_map(|lender| self.natives.class(lender, true));
        let built_in = [self.natives.globals, self.natives.visual_basic.filter(|_| self.is_vb)];
        let lenders: Vec<_> = imported.chain(built_in.into_iter().flatten()).collect();
        let mut bases = self.program.classes.iter().filter_map(|class| class.links.get()?.foreign_base.as_ref());
        // That one has only `Dts`, which is global too.
        let has_foreign_base = bases.any(|base| last_name(&base.name) != crate::script::task::BASE.name);
        let is_inherited =
            if has_foreign_base { self.members.contains(&name.to_lowercase()) } else { ["ToString", "GetType"].contains(&name) };
        if lenders.into_iter().any(|class| self.natives.has_static(class, name)) {
            return Owner::Value;
        }
        self.find_type(name).map_or_else(|| if is_inherited { Owner::Value } else { Owner::Path(name.to_owned()) }, Owner::Type)
    }

    fn member(&mut self, owner: Owner, name: &Name, span: Span) -> Owner {
        let path = match owner {
            Owner::Value => {
                self.reach(name);
                self.doubts.push((name.clone(), span));
                return Owner::Value;
            }
            Owner::Type(Named::Native(class)) if self.natives.has_static(class, name) => return Owner::Value,
            Owner::Type(Named::User(class)) if class.find(name, self.is_vb).is_some() => {
                self.reach(name);
                return Owner::Value;
            }
            Owner::Type(Named::Enum(_)) => return Owner::Value,
            Owner::Type(named) => named.name().to_owned(),
            Owner::Path(path) => path,
        };
        self.find_type(name).map_or_else(|| Owner::Path(format!("{path}.{name}")), Owner::Type)
    }
}

fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 1 << 20, work)
}
