//! Precedence constraints: puts tasks in the order in which they run, and says no more than that order leaves open.

use std::collections::HashMap;

use super::build::{Build, node};
use super::package::Package;
use super::read::Read;
use crate::compile::order::dependency_order;
use crate::compile::syntax::Node;
use crate::compile::syntax::xml::Xml;

const OUTCOMES: &[(&str, &str)] = &[("0", "Success"), ("1", "Failure"), ("2", "Completion")];
const OPERATIONS: &[(&str, &str)] =
    &[("2", "Constraint"), ("1", "Expression"), ("3", "ExpressionAndConstraint"), ("4", "ExpressionOrConstraint")];

impl<'p> Package<'p, '_> {
    /// Gives a container its tasks.
    pub fn with_tasks(&mut self, container: Node, xml: &'p Xml) -> Node {
        let written = xml.items("Executables");
        let positions: HashMap<&str, usize> =
            written.iter().enumerate().map(|(at, task)| (task.attribute("refId"), at)).collect();
        let mut inputs: Vec<Vec<(usize, &Xml)>> = vec![Vec::new(); written.len()];
        for constraint in xml.items("PrecedenceConstraints") {
            match ["From", "To"].map(|end| positions.get(constraint.attribute(end))) {
                [Some(&from), Some(&to)] => inputs[to].push((from, constraint)),
                _ => self.refuse(format!("the constraint `{}`, which joins no two tasks", constraint.attribute("ObjectName"))),
            }
        }
        let needs: Vec<Vec<usize>> = inputs.iter().map(|inputs| inputs.iter().map(|input| input.0).collect()).collect();
        // The compiler reports a circle.
        let order = dependency_order(&needs).unwrap_or_else(|_| (0..written.len()).collect());
        let is_chain = order.len() > 1 && order.windows(2).all(|pair| needs[pair[1]] == [pair[0]]);
        let mut tasks = Vec::new();
        for at in order {
            let task = self.executable(&written[at]);
            let constraints: Vec<Node> = inputs[at].iter().map(|&(from, xml)| self.constraint(xml, &written[from])).collect();
            let is_implied = |constraint: &Node| is_chain && constraint.entries.len() == 1;
            let is_or = constraints.len() > 1 && !inputs[at].iter().all(|(_, xml)| xml.is_set("LogicalAnd"));
            let after = (!constraints.iter().all(is_implied)).then(|| {
                let after = node("PrecedenceConstraints", "", task.span).with_nodes("Inputs", constraints);
                after.with("LogicalType", if is_or { "Or" } else { "And" })
            });
            tasks.push(task.with_nodes("PrecedenceConstraints", after));
        }
        container.with_some("ConstraintMode", is_chain.then_some("Linear")).with_nodes("Tasks", tasks)
    }

    fn constraint(&mut self, xml: &Xml, from: &Xml) -> Node {
        let (outcome, operation) = (self.choice(xml, "Value", OUTCOMES), self.choice(xml, "EvalOp", OPERATIONS));
        let expression = xml.filled("Expression").filter(|_| operation != "Constraint");
        node("Constraint", "", xml.place())
            .with("OutputPathName", from.attribute("ObjectName"))
            .with_some("EvaluationValue", (operation != "Expression").then_some(outcome))
            .with("EvaluationOperation", operation)
            .with_some("Expression", expression.map(|text| self.expression(text, xml.place())))
    }
}
