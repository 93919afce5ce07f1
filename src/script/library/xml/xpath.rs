//! XPath's abbreviated paths, with predicates that test a position, a presence or a text.

use super::tree::{Sort, Tree};
use crate::script::{Outcome, Runtime, Stop};

enum Test<'p> {
    Root,
    /// What `//` adds: the node and all within it.
    Anywhere,
    Own,
    Parent,
    Text,
    Element(&'p str),
    Attribute(&'p str),
}

enum Predicate<'p> {
    Position(usize),
    Last,
    /// A path, and perhaps a text that one of its nodes must equal, or must not.
    Has(Vec<Step<'p>>, Option<(bool, &'p str)>),
}

type Step<'p> = (Test<'p>, Vec<Predicate<'p>>);

struct Rest<'p>(&'p str);

impl<'p> Rest<'p> {
    fn eat(&mut self, mark: &str) -> bool {
        self.0.trim_start().strip_prefix(mark).inspect(|rest| self.0 = rest).is_some()
    }

    fn name(&mut self) -> Option<&'p str> {
        if self.eat("*") {
            return Some("*");
        }
        let rest = self.0.trim_start();
        let name;
        (name, self.0) = rest.split_at(rest.find(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)).unwrap_or(rest.len()));
        name.starts_with(|c: char| c.is_alphabetic() || c == '_').then_some(name)
    }

    /// A path within a predicate has no predicates of its own.
    fn path(&mut self, has_predicates: bool) -> Option<Vec<Step<'p>>> {
        let mut steps = Vec::from_iter(self.0.trim_start().starts_with('/').then(|| (Test::Root, Vec::new())));
        loop {
            if self.eat("//") {
                steps.push((Test::Anywhere, Vec::new()));
            } else if !self.eat("/") && !steps.is_empty() {
                return Some(steps);
            }
            let test = match () {
                () if self.eat("..") => Test::Parent,
                () if self.eat(".") => Test::Own,
                () if self.eat("text()") => Test::Text,
                () if self.eat("@") => Test::Attribute(self.name()?),
                () => Test::Element(self.name()?),
            };
            let mut predicates = Vec::new();
            while has_predicates && self.eat("[") {
                predicates.push(self.predicate().filter(|_| self.eat("]"))?);
            }
            steps.push((test, predicates));
        }
    }

    fn predicate(&mut self) -> Option<Predicate<'p>> {
        let inside = self.0.split(']').next()?;
        if let Ok(position) = inside.trim().parse() {
            self.0 = &self.0[inside.len()..];
            return Some(Predicate::Position(position));
        }
        if self.eat("last()") {
            return Some(Predicate::Last);
        }
        let (path, is_equal) = (self.path(false)?, self.eat("="));
        if !is_equal && !self.eat("!=") {
            return Some(Predicate::Has(path, None));
        }
        let (quote, text) = (["'", "\""].into_iter().find(|quote| self.eat(quote))?, self.0);
        let (text, rest) = text.split_once(quote)?;
        self.0 = rest;
        Some(Predicate::Has(path, Some((is_equal, text))))
    }
}

/// In the document's order.
pub fn select(runtime: &mut dyn Runtime, tree: &Tree, from: usize, path: &str) -> Outcome<Vec<usize>> {
    let mut rest = Rest(path);
    let steps = rest.path(true).filter(|_| rest.0.trim().is_empty());
    follow(runtime, tree, from, &steps.ok_or_else(|| Stop::unsupported(format!("the XPath `{path}`")))?)
}

fn follow(runtime: &mut dyn Runtime, tree: &Tree, from: usize, steps: &[Step]) -> Outcome<Vec<usize>> {
    let mut found = vec![from];
    for (test, predicates) in steps {
        for index in std::mem::take(&mut found) {
            let mut reached = reach(tree, index, test);
            runtime.spend(1 + reached.len(), size_of_val(&reached[..]))?;
            for predicate in predicates {
                reached = narrow(runtime, tree, reached, predicate)?;
            }
            found.extend(reached);
        }
        found.sort_unstable();
        found.dedup();
    }
    Ok(found)
}

fn reach(tree: &Tree, index: usize, test: &Test) -> Vec<usize> {
    let is_named = |next: usize, name: &str| name == "*" || (tree.0[next].name == name && tree.0[next].namespace.is_empty());
    let is_declaration = |next: usize| tree.0[next].name.split(':').next() == Some("xmlns");
    // To XPath, text and CDATA that touch are one node.
    let starts_text = |next: usize| tree.0[next].is_text() && !(tree.0[next - 1].is_text() && tree.0[next - 1].parent == index);
    match *test {
        Test::Root => vec![0],
        Test::Anywhere => {
            (index..tree.0[index].end).filter(|&next| next == index || tree.0[next].sort != Sort::Attribute).collect()
        }
        Test::Own => vec![index],
        Test::Parent => Vec::from_iter(tree.parent(index)),
        Test::Text => tree.children(index).filter(|&next| starts_text(next)).collect(),
        Test::Element(name) => tree.elements(index).filter(|&next| is_named(next, name)).collect(),
        Test::Attribute(name) => tree.attributes(index).filter(|&next| is_named(next, name) && !is_declaration(next)).collect(),
    }
}

fn narrow(runtime: &mut dyn Runtime, tree: &Tree, nodes: Vec<usize>, predicate: &Predicate) -> Outcome<Vec<usize>> {
    let (mut kept, count) = (Vec::new(), nodes.len());
    for (index, position) in nodes.into_iter().zip(1..) {
        let holds = match predicate {
            Predicate::Position(wanted) => position == *wanted,
            Predicate::Last => position == count,
            Predicate::Has(path, comparison) => follow(runtime, tree, index, path)?
                .into_iter()
                .any(|found| comparison.is_none_or(|(is_equal, text)| (string_value(tree, found) == text) == is_equal)),
        };
        kept.extend(holds.then_some(index));
    }
    Ok(kept)
}

fn string_value(tree: &Tree, index: usize) -> String {
    let touching = tree.0[index..].iter().take_while(|entry| entry.is_text() && entry.parent == tree.0[index].parent);
    if tree.0[index].is_text() { touching.map(|entry| &*entry.text).collect() } else { tree.inner_text(index) }
}
