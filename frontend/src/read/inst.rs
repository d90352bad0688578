//! Instructions and constant expressions.

use mirtv_ir::{Flags, FloatPred, Name, Op, Pred};

use super::keywords::{CALL_MARKERS, UNREAD, find, is_keyword};
use super::lexer::Lexer;
use super::types::starts_type;
use super::{Reader, Result, Stop, exact};
use crate::syntax::{Access, BINARY, CASTS, Call, Inst, LISTED, Operand, Operation, Type, Value};

const ORDERINGS: &[&str] = &["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];

/// The type of the result, the operation and its operands.
type Parts = (Type, Operation, Vec<Operand>);

/// In a constant expression, each operand of a binary operation has its own type.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Instruction,
    Constant,
}

/// After a call's arguments, where the next instruction may follow as well.
fn starts_call_attribute(at: Lexer) -> bool {
    let token = at.peek();
    let is_word = token.starts_with(|first: char| first.is_ascii_lowercase() || first == '"' || first == '#');
    is_word && !token.ends_with(':') && !token.starts_with("#dbg_") && !is_keyword(token)
}

impl Reader<'_> {
    pub(super) fn inst(&mut self) -> Result<Inst> {
        let line = self.at.line();
        let name = self.optional_local()?;
        if name.is_some() {
            self.at.expect("=")?;
        }
        let marker = CALL_MARKERS.contains(&self.at.peek()).then(|| self.at.next().into());
        let start = self.at;
        let keyword = self.at.next();
        let flags = self.flags();
        let (ty, operation, operands) = match keyword {
            "call" => self.call(marker)?,
            _ if marker.is_some() => return Err(start.expected("`call`")),
            _ => self.parts(start, Form::Instruction)?,
        };
        let mut metadata = Vec::new();
        while self.at.eat(",") {
            let kind = self.at.peek().into();
            self.name('!', "metadata")?;
            metadata.push((kind, self.node()?));
        }
        Ok(Inst { name, ty, operation, flags, operands: exact(operands), metadata: exact(metadata), line })
    }

    pub(super) fn expression(&mut self, ty: &Type) -> Result<Value> {
        let start = self.at;
        let keyword = self.at.next();
        let flags = self.flags();
        let is_read = find(BINARY, keyword).is_some() || find(CASTS, keyword).is_some() || keyword == "getelementptr";
        if !is_read || !self.at.eat("(") {
            return Err(Stop::Unread(format!("this constant `{keyword}`")));
        }
        let (own_type, operation, operands) = self.parts(start, Form::Constant)?;
        self.at.expect(")")?;
        if own_type != *ty {
            return Err(start.error(format!("expected a value of the type {ty}, found one of {own_type}")));
        }
        let inst = Inst { flags, line: start.line(), ..Inst::new(None, own_type, operation, operands) };
        Ok(Value::Expression(inst.into()))
    }

    fn flags(&mut self) -> Flags {
        let read = |word| if word == "fast" { Some(Flags::FAST_MATH) } else { Flags::from_word(word) };
        let mut flags = Flags::empty();
        while let Some(flag) = read(self.at.peek()) {
            self.at.next();
            flags |= flag;
        }
        flags
    }

    /// `start` is at the keyword, and the reader past the flags.
    fn parts(&mut self, start: Lexer, form: Form) -> Result<Parts> {
        let keyword = start.peek();
        let misfit = || start.error(format!("these operands do not fit `{keyword}`"));
        if let Some(op) = find(BINARY, keyword) {
            let operands = if form == Form::Constant { self.operands()? } else { self.pair()? };
            return match &operands[..] {
                [a, b] if a.ty == b.ty => Ok((a.ty.clone(), Operation::Binary(op), operands)),
                _ => Err(misfit()),
            };
        }
        if let Some(op) = find(CASTS, keyword) {
            let operand = self.operand()?;
            self.at.expect("to")?;
            return Ok((self.ty()?, Operation::Cast(op), vec![operand]));
        }
        if let Some(op) = find(LISTED, keyword) {
            let operands = self.operands()?;
            return Ok((listed_type(op, &operands).ok_or_else(misfit)?, Operation::Listed(op), operands));
        }
        match keyword {
            "icmp" | "fcmp" => self.comparison(keyword),
            "extractvalue" | "insertvalue" => self.member_access(keyword)?.ok_or_else(misfit),
            "alloca" => self.alloca(),
            "load" | "store" | "atomicrmw" | "cmpxchg" | "fence" => self.access(keyword)?.ok_or_else(misfit),
            "getelementptr" => self.address(),
            "phi" => self.phi(),
            "ret" if self.at.eat("void") => Ok((Type::Void, Operation::Return, Vec::new())),
            "ret" => Ok((Type::Void, Operation::Return, vec![self.operand()?])),
            "br" => self.branch(),
            "switch" => self.switch(),
            "unreachable" => Ok((Type::Void, Operation::Unreachable, Vec::new())),
            _ if UNREAD.contains(&keyword) => Err(Stop::Unread(format!("`{keyword}`"))),
            _ => Err(start.expected("an instruction")),
        }
    }

    /// One or more, each with its type.
    fn operands(&mut self) -> Result<Vec<Operand>> {
        let mut operands = vec![self.operand()?];
        while self.eat_comma_before(starts_type) {
            operands.push(self.operand()?);
        }
        Ok(operands)
    }

    fn eat_comma_before(&mut self, is_wanted: impl Fn(&str) -> bool) -> bool {
        is_wanted(self.at.peek_second()) && self.at.eat(",")
    }

    /// Two values of one type.
    fn pair(&mut self) -> Result<Vec<Operand>> {
        let first = self.operand()?;
        self.at.expect(",")?;
        Ok(vec![first.clone(), self.operand_of(first.ty)?])
    }

    fn comparison(&mut self, keyword: &str) -> Result<Parts> {
        let start = self.at;
        let word = self.at.next();
        let operation = match keyword {
            "icmp" => Pred::ALL.into_iter().find(|pred| pred.name() == word).map(Operation::ICmp),
            _ => FloatPred::ALL.into_iter().find(|pred| pred.name() == word).map(Operation::FCmp),
        };
        let operation = operation.ok_or_else(|| start.expected("a predicate"))?;
        let operands = self.pair()?;
        Ok((operands[0].ty.with_element(Type::BOOL), operation, operands))
    }

    /// `None` if the operands do not fit.
    fn member_access(&mut self, keyword: &str) -> Result<Option<Parts>> {
        let operands = self.operands()?;
        let mut path = Vec::new();
        while self.eat_comma_before(|token| token.starts_with(|first: char| first.is_ascii_digit())) {
            path.push(self.at.number::<u32>("an index")?);
        }
        let member = path.iter().try_fold(&operands[0].ty, |ty, &index| ty.member(index.into()));
        Ok(match (keyword, &operands[..], member.filter(|_| !path.is_empty())) {
            ("extractvalue", [_], Some(member)) => Some((member.clone(), Operation::ExtractValue(path), operands)),
            ("insertvalue", [whole, new], Some(member)) if new.ty == *member => {
                Some((whole.ty.clone(), Operation::InsertValue(path), operands))
            }
            _ => None,
        })
    }

    fn alloca(&mut self) -> Result<Parts> {
        if matches!(self.at.peek(), "inalloca" | "swifterror") {
            return Err(Stop::Unread(format!("`{}`", self.at.peek())));
        }
        let element = self.ty()?;
        let count = self.eat_comma_before(starts_type).then(|| self.operand()).transpose()?;
        let align = self.alignment()?;
        self.eat_comma_before(|word| word == "addrspace");
        let ty = Type::Pointer(self.address_space()?.unwrap_or(0));
        Ok((ty, Operation::Alloca { element, align }, count.into_iter().collect()))
    }

    fn alignment(&mut self) -> Result<Option<u64>> {
        if !self.eat_comma_before(|word| word == "align") {
            return Ok(None);
        }
        self.at.next();
        let start = self.at;
        let align: u64 = self.at.number("an alignment")?;
        if align.is_power_of_two() && align <= 1 << 32 {
            Ok(Some(align))
        } else {
            Err(start.expected("a power of two"))
        }
    }

    /// `None` if the operands do not fit.
    fn access(&mut self, keyword: &str) -> Result<Option<Parts>> {
        let is_weak = self.at.eat("weak");
        // The ordering says as much.
        self.at.eat("atomic");
        let is_volatile = self.at.eat("volatile");
        let update = (keyword == "atomicrmw").then(|| self.at.next());
        let loaded = (keyword == "load").then(|| self.ty()).transpose()?;
        if loaded.is_some() {
            self.at.expect(",")?;
        }
        let operands = if keyword == "fence" { Vec::new() } else { self.operands()? };
        let mut access = Access { is_volatile, ..Access::default() };
        if self.at.eat("syncscope") {
            self.at.expect("(")?;
            access.scope = Some(self.at.next().into());
            self.at.expect(")")?;
        }
        while ORDERINGS.contains(&self.at.peek()) {
            access.orderings.push(self.at.next().into());
        }
        access.align = self.alignment()?;
        let types = Vec::from_iter(operands.iter().map(|operand| &operand.ty));
        if let Some(ty) = types.iter().find(|ty| matches!(ty, Type::Other(_))) {
            return Err(Stop::Unread(format!("the type {ty}")));
        }
        let (ty, operation) = match (keyword, &types[..], access.orderings.len()) {
            ("load", [Type::Pointer(_)], 0 | 1) => (loaded.unwrap_or(Type::Void), Operation::Load(access)),
            ("store", [_, Type::Pointer(_)], 0 | 1) => (Type::Void, Operation::Store(access)),
            ("atomicrmw", &[Type::Pointer(_), ty], 1) => {
                (ty.clone(), Operation::Update(update.unwrap_or("").into(), access))
            }
            ("cmpxchg", &[Type::Pointer(_), old, new], 2) if old == new => {
                (Type::tuple(vec![old.clone(), Type::BOOL]), Operation::CompareExchange { is_weak, access })
            }
            ("fence", [], 1) => (Type::Void, Operation::Fence(access)),
            _ => return Ok(None),
        };
        Ok(Some((ty, operation, operands)))
    }

    fn address(&mut self) -> Result<Parts> {
        let element = self.ty()?;
        self.at.expect(",")?;
        let operands = self.operands()?;
        if self.at.peek_second() == "inrange" {
            return Err(Stop::Unread("`inrange`".into()));
        }
        let shape = operands.iter().map(|it| &it.ty).find(|ty| ty.lanes().is_some()).unwrap_or(&Type::Void);
        Ok((shape.with_element(operands[0].ty.element().clone()), Operation::Address(element), operands))
    }

    fn phi(&mut self) -> Result<Parts> {
        let ty = self.ty()?;
        let (mut operands, mut blocks) = (Vec::new(), Vec::new());
        while self.at.eat("[") {
            operands.push(self.operand_of(ty.clone())?);
            self.at.expect(",")?;
            blocks.push(self.name('%', "a block")?);
            self.at.expect("]")?;
            self.eat_comma_before(|token| token == "[");
        }
        Ok((ty, Operation::Phi(blocks), operands))
    }

    fn label(&mut self) -> Result<Name> {
        self.at.expect("label")?;
        self.name('%', "a block")
    }

    /// An operand, a comma and a label.
    fn arm(&mut self) -> Result<(Operand, Name)> {
        let operand = self.operand()?;
        self.at.expect(",")?;
        Ok((operand, self.label()?))
    }

    fn branch(&mut self) -> Result<Parts> {
        if self.at.peek() == "label" {
            return Ok((Type::Void, Operation::Branch(vec![self.label()?]), Vec::new()));
        }
        let (condition, taken) = self.arm()?;
        self.at.expect(",")?;
        Ok((Type::Void, Operation::Branch(vec![taken, self.label()?]), vec![condition]))
    }

    fn switch(&mut self) -> Result<Parts> {
        let mut arms = vec![self.arm()?];
        self.at.expect("[")?;
        while !self.at.eat("]") {
            arms.push(self.arm()?);
        }
        let (operands, blocks) = arms.into_iter().unzip();
        Ok((Type::Void, Operation::Switch(blocks), operands))
    }

    fn call(&mut self, marker: Option<Name>) -> Result<Parts> {
        let prefix = self.prefix()?;
        let ty = self.ty()?;
        let mut fixed = None;
        if self.at.eat("(") {
            let types = self.list(")", |reader| (!reader.at.eat("...")).then(|| reader.ty()).transpose())?;
            fixed = types.iter().position(Option::is_none);
        }
        let mut operands = vec![self.operand_of(Type::Pointer(0))?];
        self.at.expect("(")?;
        if marker.as_deref() == Some("musttail") && fixed.is_some() {
            return Err(Stop::Unread("a variadic `musttail` call".into()));
        }
        operands.extend(self.list(")", Self::argument)?);
        let attributes = self.attributes(starts_call_attribute)?;
        if self.at.peek() == "[" {
            return Err(Stop::Unread("an operand bundle".into()));
        }
        Ok((ty, Operation::Call(Call { marker, prefix, fixed, attributes }.into()), operands))
    }

    /// Metadata: `!7`, `!{…}` or `!Kind(…)`.
    fn node(&mut self) -> Result<Name> {
        let start = self.at;
        if !self.at.next().starts_with('!') {
            return Err(start.expected("metadata"));
        }
        if matches!(self.at.peek(), "{" | "(") {
            self.at.skip()?;
        }
        Ok(self.at.since(start).into())
    }
}

/// The type of the result of one of [`LISTED`]. `None` if the operands do not fit.
fn listed_type(op: Op, operands: &[Operand]) -> Option<Type> {
    let types = Vec::from_iter(operands.iter().map(|operand| &operand.ty));
    Some(match (op, &types[..]) {
        (_, types) if types.iter().any(|ty| matches!(ty, Type::Other(_))) => Type::Other("unknown".into()),
        (Op::FNeg | Op::Freeze, &[ty]) => ty.clone(),
        (Op::Select, &[condition, a, b]) if a == b && *condition.element() == Type::BOOL => a.clone(),
        (Op::ExtractVectorElt, [Type::Vector(_, lane), Type::Int(_)]) => Type::clone(lane),
        (Op::InsertVectorElt, &[whole @ Type::Vector(_, lane), new, Type::Int(_)]) if **lane == *new => whole.clone(),
        (Op::ShuffleVector, &[a @ Type::Vector(_, lane), b, Type::Vector(lanes, _)]) if a == b => {
            Type::Vector(*lanes, lane.clone())
        }
        _ => return None,
    })
}
