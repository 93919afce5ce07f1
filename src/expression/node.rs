//! The typed tree, in which every conversion is spelt out.

use std::cmp::Ordering;

use super::arithmetic::Arithmetic;
use super::signatures::Function;
use super::type_names::Target;
use crate::types::{DataType, Value};

#[derive(Debug)]
pub struct Node {
    pub operation: Operation,
    pub operands: Vec<Node>,
    pub data_type: DataType,
    pub depth: usize,
}

#[derive(Debug)]
pub enum Operation {
    Literal(Value<'static>),
    Column(usize),
    Variable(String),
    /// `||` if true and `&&` if false: the value that decides the result, among any number of operands.
    Logic(bool),
    Conditional,
    ReplaceNull,
    /// An operation that needs every operand.
    Strict(Strict),
}

#[derive(Clone, Copy, Debug)]
pub enum Strict {
    Not,
    Negate,
    Complement,
    Arithmetic(Arithmetic),
    /// Whether the result is true when the left side is less, equal and greater.
    Compare(Comparison),
    Concatenate,
    Cast(Target),
    /// A conversion that the user did not write, and which therefore may not round.
    Convert,
    Call(Function),
}

#[derive(Clone, Copy, Debug)]
pub struct Comparison(pub [bool; 3]);

impl Comparison {
    #[inline(always)]
    pub fn holds(self, order: Ordering) -> bool {
        self.0[(order as isize + 1) as usize]
    }
}

impl Node {
    pub fn new(operation: Operation, operands: Vec<Node>, data_type: DataType) -> Self {
        let depth = operands.iter().map(|operand| operand.depth + 1).max().unwrap_or(0);
        Self { operation, operands, data_type, depth }
    }

    pub fn strict(operation: Strict, operands: Vec<Node>, data_type: DataType) -> Self {
        Self::new(Operation::Strict(operation), operands, data_type)
    }

    pub fn converted(self, to: DataType) -> Self {
        if self.data_type == to { self } else { Self::strict(Strict::Convert, vec![self], to) }
    }

    pub fn cast(self, to: DataType) -> Self {
        if self.data_type == to { self } else { Self::strict(Strict::Cast(Target::plain(to)), vec![self], to) }
    }

    /// Gives a decimal of unlimited size a type that arithmetic can work in.
    pub fn bounded(self) -> Self {
        if self.data_type == DataType::Numeric { self.converted(DataType::Decimal { precision: 38, scale: 16 }) } else { self }
    }
}
