//! LLVM IR as data. `to_string` prints it for `llc`.
//!
//! Only functions are taken apart. Names lack their `%` or `@`, and keep the quotes that they need. Every value and block
//! has one: an unnamed one has its number.

mod attributes;
mod print;
mod types;

pub use attributes::{Attribute, Attributes};
use mirtv_ir::{Flags, FloatPred, Name, Op, Pred};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;
pub use types::{Struct, Type};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    /// All the text outside functions: the target, types, globals, groups of attributes and metadata.
    pub rest: String,
    /// Definitions and declarations.
    pub functions: Vec<Function>,
    /// What each `#N` stands for.
    pub(crate) groups: FxHashMap<Name, Attributes>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: Name,
    /// The linkage, the calling convention and the attributes of the result.
    pub prefix: Attributes,
    pub result: Type,
    /// Each is a [`Value::Local`].
    pub parameters: Vec<Operand>,
    pub is_variadic: bool,
    /// All between the parameters and the body.
    pub attributes: Attributes,
    pub body: Body,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Declared,
    /// The entry comes first.
    Blocks(Vec<Block>),
    /// One with something that has no form here. `text` has its braces.
    Unread {
        text: String,
        why: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub name: Name,
    /// The last one, and no other, is a terminator.
    pub insts: Vec<Inst>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    /// `None` if its type is `void`, and in a constant expression.
    pub name: Option<Name>,
    /// That of the result.
    pub ty: Type,
    pub operation: Operation,
    pub flags: Flags,
    /// In the order of the text. A call's callee comes first.
    pub operands: Vec<Operand>,
    /// Such as `!tbaa` and `!7`.
    pub metadata: Vec<(Name, Name)>,
    /// 0 for one that was built in memory.
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    /// One of [`BINARY`].
    Binary(Op),
    /// One of [`CASTS`].
    Cast(Op),
    /// One of [`LISTED`].
    Listed(Op),
    ICmp(Pred),
    FCmp(FloatPred),
    ExtractValue(Vec<u32>),
    InsertValue(Vec<u32>),
    /// Its operand, if it has one, is the count.
    Alloca {
        element: Type,
        align: Option<u64>,
    },
    Load(Access),
    Store(Access),
    /// An `atomicrmw`, with a word such as `add`.
    Update(Name, Access),
    CompareExchange {
        is_weak: bool,
        access: Access,
    },
    Fence(Access),
    /// A `getelementptr` on this type.
    Address(Type),
    /// A block for each operand.
    Phi(Vec<Name>),
    Call(Box<Call>),
    Return,
    /// To one block, or by its operand to one of two.
    Branch(Vec<Name>),
    /// A block for each operand: the default for the first, which is the condition.
    Switch(Vec<Name>),
    Unreachable,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Access {
    pub is_volatile: bool,
    /// With its quotes.
    pub scope: Option<Name>,
    /// None unless it is atomic, and two for a `cmpxchg`.
    pub orderings: Vec<Name>,
    pub align: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// `tail`, `musttail` or `notail`.
    pub marker: Option<Name>,
    /// The calling convention and the attributes of the result.
    pub prefix: Attributes,
    /// For a variadic callee, how many parameters it names.
    pub fixed: Option<usize>,
    pub attributes: Attributes,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Operand {
    pub ty: Type,
    /// Those of a parameter or an argument.
    pub attributes: Attributes,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Local(Name),
    Global(Name),
    /// Its low bits count.
    Int(BigInt),
    /// By its bits.
    Float(u128),
    /// `zeroinitializer` or `null`.
    Zero,
    Undef,
    Poison,
    /// The lanes of a vector, or the members of an array or a struct.
    Members(Vec<Operand>),
    Splat(Box<Operand>),
    Expression(Box<Inst>),
    /// As it was written.
    Metadata(Name),
}

/// Instructions with one type and two values.
pub const BINARY: &[(&str, Op)] = &[
    ("add", Op::Add),
    ("sub", Op::Sub),
    ("mul", Op::Mul),
    ("udiv", Op::UDiv),
    ("sdiv", Op::SDiv),
    ("urem", Op::URem),
    ("srem", Op::SRem),
    ("shl", Op::Shl),
    ("lshr", Op::LShr),
    ("ashr", Op::AShr),
    ("and", Op::And),
    ("or", Op::Or),
    ("xor", Op::Xor),
    ("fadd", Op::FAdd),
    ("fsub", Op::FSub),
    ("fmul", Op::FMul),
    ("fdiv", Op::FDiv),
    ("frem", Op::FRem),
];

pub const CASTS: &[(&str, Op)] = &[
    ("trunc", Op::Trunc),
    ("zext", Op::ZExt),
    ("sext", Op::SExt),
    ("fptrunc", Op::FpTrunc),
    ("fpext", Op::FpExt),
    ("fptoui", Op::FpToUi),
    ("fptosi", Op::FpToSi),
    ("uitofp", Op::UiToFp),
    ("sitofp", Op::SiToFp),
    ("ptrtoint", Op::PtrToInt),
    ("inttoptr", Op::IntToPtr),
    ("bitcast", Op::Bitcast),
    ("addrspacecast", Op::AddrSpaceCast),
];

/// Instructions that are a list of operands, each with its type.
pub const LISTED: &[(&str, Op)] = &[
    ("fneg", Op::FNeg),
    ("freeze", Op::Freeze),
    ("select", Op::Select),
    ("extractelement", Op::ExtractVectorElt),
    ("insertelement", Op::InsertVectorElt),
    ("shufflevector", Op::ShuffleVector),
];

impl Module {
    /// One of a list, or else of its groups.
    pub fn attribute<'a>(&'a self, list: &'a Attributes, name: &str) -> Option<&'a Attribute> {
        self.all_attributes(list).find(|it| it.name() == name)
    }

    pub(crate) fn all_attributes<'a>(&'a self, list: &'a Attributes) -> impl Iterator<Item = &'a Attribute> {
        let groups = list.0.iter().filter_map(|Attribute(text)| self.groups.get(text));
        list.0.iter().chain(groups.flat_map(|group| &group.0))
    }
}

impl Function {
    pub fn blocks(&self) -> &[Block] {
        if let Body::Blocks(blocks) = &self.body { blocks } else { &[] }
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks().iter().flat_map(|block| &block.insts)
    }

    /// As machine IR spells it: with no quotes or escapes.
    pub fn plain_name(&self) -> String {
        mirtv_ir::unescape(self.name.trim_matches('"'))
    }
}

impl Inst {
    /// With no flags and no metadata.
    pub fn new(name: Option<Name>, ty: Type, operation: Operation, operands: Vec<Operand>) -> Inst {
        Inst { name, ty, operation, flags: Flags::empty(), operands, metadata: Vec::new(), line: 0 }
    }

    /// Such as `add`.
    pub fn keyword(&self) -> &'static str {
        use Operation::*;
        match &self.operation {
            Binary(op) | Cast(op) | Listed(op) => {
                let mut rows = BINARY.iter().chain(CASTS).chain(LISTED);
                rows.find(|(_, listed)| listed == op).map_or(op.name(), |(keyword, _)| keyword)
            }
            ICmp(_) => "icmp",
            FCmp(_) => "fcmp",
            ExtractValue(_) => "extractvalue",
            InsertValue(_) => "insertvalue",
            Alloca { .. } => "alloca",
            Load(_) => "load",
            Store(_) => "store",
            Update(..) => "atomicrmw",
            CompareExchange { .. } => "cmpxchg",
            Fence(_) => "fence",
            Address(_) => "getelementptr",
            Phi(_) => "phi",
            Call(_) => "call",
            Return => "ret",
            Branch(_) => "br",
            Switch(_) => "switch",
            Unreachable => "unreachable",
        }
    }

    pub fn is_terminator(&self) -> bool {
        use Operation::*;
        matches!(self.operation, Return | Branch(_) | Switch(_) | Unreachable)
    }

    pub fn successors(&self) -> &[Name] {
        if let Operation::Branch(blocks) | Operation::Switch(blocks) = &self.operation { blocks } else { &[] }
    }

    /// The function that it calls by name.
    pub fn callee(&self) -> Option<&Name> {
        match (&self.operation, self.operands.first().map(|it| &it.value)) {
            (Operation::Call(_), Some(Value::Global(name))) => Some(name),
            _ => None,
        }
    }

    /// The node that is attached as `kind`, such as `!range`.
    pub fn metadata_named(&self, kind: &str) -> Option<&Name> {
        self.metadata.iter().find(|(name, _)| name == kind).map(|(_, node)| node)
    }
}

impl Operand {
    pub fn new(ty: Type, value: Value) -> Operand {
        Operand { ty, attributes: Attributes::default(), value }
    }

    pub fn local(&self) -> Option<&Name> {
        if let Value::Local(name) = &self.value { Some(name) } else { None }
    }
}
