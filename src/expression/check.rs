//! Resolves names and gives every part of an expression its type.

use super::arithmetic::{self, Arithmetic};
use super::node::{Comparison, Node, Operation, Strict};
use super::parser::{Form, Syntax};
use super::text::{length_of, text_type};
use super::type_names::Target;
use super::{MAX_DEPTH, Problem, Scope, cast, deeper};
use crate::diagnostic::nearest;
use crate::types::DataType;

pub fn check(syntax: &Syntax, scope: &Scope) -> Result<Node, Problem> {
    let mut operands = Vec::with_capacity(syntax.operands.len());
    for operand in &syntax.operands {
        operands.push(deeper(|| check(operand, scope))?);
    }
    combine(syntax, operands, scope)
}

fn combine(syntax: &Syntax, operands: Vec<Node>, scope: &Scope) -> Result<Node, Problem> {
    let leaf = |operation, data_type| Ok(Node::new(operation, Vec::new(), data_type));
    let node = match &syntax.form {
        Form::Literal(value, data_type) => leaf(Operation::Literal(value.clone()), *data_type),
        Form::Column { source, name } => column(source.as_deref(), name, scope),
        Form::Variable(name) => match (scope.variable)(name) {
            Some(data_type) => leaf(Operation::Variable(name.clone()), data_type),
            None => Err(format!("there is no variable `{name}`")),
        },
        Form::Unary(symbol) => exactly(operands).and_then(|[operand]| unary(symbol, operand.bounded())),
        Form::Cast(target) => exactly(operands).and_then(|[operand]| explicit_cast(operand, *target)),
        Form::Conditional => exactly(operands).and_then(conditional),
        Form::Call(signature) => signature.check(operands),
        Form::Chain(operators) => {
            let mut operands = operands.into_iter();
            let first = operands.next().ok_or_else(|| Problem::new(syntax.offset, "expected a value"))?;
            return operators.iter().zip(operands).try_fold(first, |left, (&(symbol, offset), right)| {
                located(binary(symbol, left.bounded(), right.bounded()), offset)
            });
        }
    };
    located(node, syntax.offset)
}

fn located(node: Result<Node, String>, offset: usize) -> Result<Node, Problem> {
    let node = node.map_err(|message| Problem::new(offset, message))?;
    // Implied conversions add levels that the user did not write.
    if node.depth > 2 * MAX_DEPTH { Err(Problem::too_deep(offset)) } else { Ok(node) }
}

pub fn exactly<const N: usize>(operands: Vec<Node>) -> Result<[Node; N], String> {
    operands.try_into().map_err(|_| format!("expected {N} operands"))
}

fn column(source: Option<&str>, name: &str, scope: &Scope) -> Result<Node, String> {
    let names = || scope.columns.iter().map(|field| field.name.as_str());
    if let Some(position) = super::column_position(scope.columns, source, name) {
        return Ok(Node::new(Operation::Column(position), Vec::new(), scope.columns[position].data_type));
    }
    Err(match nearest(name, names()) {
        _ if (scope.variable)(name).is_some() => format!("there is no column `{name}`; did you mean the variable `@[{name}]`?"),
        Some(near) => format!("there is no column `{name}`; did you mean `{near}`?"),
        None if scope.columns.is_empty() => format!("there is no column `{name}` here; text goes in double quotes"),
        None => format!("there is no column `{name}`"),
    })
}

fn unary(symbol: &str, operand: Node) -> Result<Node, String> {
    let from = operand.data_type;
    let widened = if from.integer_range().is_some() && from != DataType::BigInt { DataType::Int } else { from };
    match symbol {
        "!" if from == DataType::Bit => Ok(Node::strict(Strict::Not, vec![operand], from)),
        "+" if from.is_number() => Ok(operand),
        "-" if from.is_number() => Ok(Node::strict(Strict::Negate, vec![operand], widened)),
        "~" if from.integer_range().is_some() => Ok(Node::strict(Strict::Complement, vec![operand], widened)),
        _ => Err(format!("`{symbol}` cannot be applied to {from}")),
    }
}

pub fn explicit_cast(operand: Node, target: Target) -> Result<Node, String> {
    if !cast::is_possible(operand.data_type, target.data_type) {
        return Err(format!("{} cannot be cast to {}", operand.data_type, target.data_type));
    }
    Ok(Node::strict(Strict::Cast(target), vec![operand], target.data_type))
}

fn conditional([condition, then, otherwise]: [Node; 3]) -> Result<Node, String> {
    if condition.data_type != DataType::Bit {
        return Err(format!("the condition before `?` is {}, not a Boolean", condition.data_type));
    }
    let (a, b) = (then.data_type, otherwise.data_type);
    let to = common_type(a, b).ok_or_else(|| format!("the two results of `? :` are {a} and {b}; cast one of them"))?;
    Ok(Node::new(Operation::Conditional, vec![condition, then.converted(to), otherwise.converted(to)], to))
}

/// The type that holds the values of both, if they are of one kind.
pub fn common_type(a: DataType, b: DataType) -> Option<DataType> {
    use DataType as T;
    let digits = a.fraction_digits().max(b.fraction_digits()).unwrap_or(0);
    let is_binary = |data_type| matches!(data_type, T::Binary { .. } | T::RowVersion);
    Some(match (a, b) {
        _ if a == b => a,
        _ if a.is_text() && b.is_text() => text_type(length_of(a).zip(length_of(b)).map(|(a, b)| a.max(b))),
        _ if a.is_number() && b.is_number() => arithmetic::common_type(a, b),
        (T::DateTimeOffset(_), other) | (other, T::DateTimeOffset(_)) if other.is_dated() => T::DateTimeOffset(digits),
        (T::DateTime2(_), other) | (other, T::DateTime2(_)) if other.is_dated() => T::DateTime2(digits),
        _ if a.is_dated() && b.is_dated() => T::DateTime,
        (T::Time(_), T::Time(_)) => T::Time(digits),
        _ if is_binary(a) && is_binary(b) => T::BINARY,
        _ => return None,
    })
}

/// Adds to `left` if it is the same operation already, so that a long chain stays shallow.
fn joined(operation: Operation, mut left: Node, right: Node, data_type: DataType) -> Node {
    let same = match (&operation, &left.operation) {
        (Operation::Logic(a), Operation::Logic(b)) => a == b,
        (Operation::Strict(Strict::Concatenate), Operation::Strict(Strict::Concatenate)) => true,
        _ => false,
    };
    if !same {
        return Node::new(operation, vec![left, right], data_type);
    }
    left.depth = left.depth.max(right.depth + 1);
    left.operands.push(right);
    Node { data_type, ..left }
}

fn binary(symbol: &str, left: Node, right: Node) -> Result<Node, String> {
    let (a, b) = (left.data_type, right.data_type);
    let refused = |advice: &str| format!("`{symbol}` cannot be applied to {a} and {b}; {advice}");
    if let "&&" | "||" = symbol {
        return match (a, b) {
            (DataType::Bit, DataType::Bit) => Ok(joined(Operation::Logic(symbol == "||"), left, right, a)),
            _ => Err(refused("it takes Booleans")),
        };
    }
    if symbol == "+" && a.is_text() && b.is_text() {
        let data_type = text_type(length_of(a).zip(length_of(b)).map(|(a, b)| a + b));
        return Ok(joined(Operation::Strict(Strict::Concatenate), left, right, data_type));
    }
    let cast_one = "cast one side, as in `(DT_WSTR,20)x` or `(DT_I4)x`";
    let Some(operator) = Arithmetic::from_symbol(symbol) else {
        let common = common_type(a, b).ok_or_else(|| refused(cast_one))?;
        let comparison = match symbol {
            "!=" => Comparison([true, false, true]),
            _ => Comparison([symbol.contains('<'), symbol.contains('='), symbol.contains('>')]),
        };
        // Texts compare as they are. So do exact numbers, since no one type need hold both.
        let as_they_are = common.is_text() || common.digits().is_some();
        let operands = if as_they_are { vec![left, right] } else { vec![left.converted(common), right.converted(common)] };
        return Ok(Node::strict(Strict::Compare(comparison), operands, DataType::Bit));
    };
    let to = match operator.result_type(a, b) {
        Some(to) => to,
        None if a.is_dated() || b.is_dated() => return Err(refused("use DATEADD or DATEDIFF, or cast the date to text")),
        None if a.is_number() && b.is_number() => return Err(refused("it takes integers")),
        None => return Err(refused(cast_one)),
    };
    let as_they_are = to.integer_range().is_none() && to.digits().is_some();
    let operands = if as_they_are { vec![left, right] } else { vec![left.converted(to), right.converted(to)] };
    Ok(Node::strict(Strict::Arithmetic(operator), operands, to))
}
