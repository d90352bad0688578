//! LLVM IR as text.

use std::fmt::{self, Display, Formatter};

use mirtv_ir::write_literal;

use super::{Access, Attributes, Body, Call, Function, Inst, Module, Operand, Operation, Type, Value};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // A type must be defined before a function asks for its size.
        self.rest.lines().filter(|line| !line.trim().is_empty()).try_for_each(|line| writeln!(f, "{line}"))?;
        self.functions.iter().try_for_each(|function| write!(f, "{function}"))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let is_declared = self.body == Body::Declared;
        let parameter = |it: &Operand| if is_declared { format!("{}{}", it.ty, it.attributes) } else { it.to_string() };
        let parameters = self.parameters.iter().map(parameter).chain(self.is_variadic.then(|| "...".into()));
        let keyword = if is_declared { "declare" } else { "define" };
        write!(f, "{keyword}{} {} @{}({}){}", self.prefix, self.result, self.name, list(parameters), self.attributes)?;
        match &self.body {
            Body::Declared => writeln!(f),
            Body::Unread { text, .. } => writeln!(f, " {text}"),
            Body::Blocks(blocks) => {
                writeln!(f, " {{")?;
                for block in blocks {
                    writeln!(f, "{}:", block.name)?;
                    block.insts.iter().try_for_each(|inst| writeln!(f, "  {inst}"))?;
                }
                writeln!(f, "}}")
            }
        }
    }
}

impl Display for Inst {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.name.iter().try_for_each(|name| write!(f, "%{name} = "))?;
        if let Operation::Call(call) = &self.operation {
            call.marker.iter().try_for_each(|marker| write!(f, "{marker} "))?;
        }
        write!(f, "{}{}", self.head(), self.tail())?;
        self.metadata.iter().try_for_each(|(kind, node)| write!(f, ", {kind} {node}"))
    }
}

impl Inst {
    /// The keyword and the flags.
    fn head(&self) -> String {
        self.flags.words().fold(self.keyword().to_owned(), |text, word| format!("{text} {word}"))
    }

    /// All after the flags, from a space on.
    fn tail(&self) -> String {
        use Operation::*;
        let (ty, operands) = (&self.ty, list(&self.operands));
        let first_type = self.operands.first().map_or(ty, |it| &it.ty);
        let values = || format!("{first_type} {}", list(self.operands.iter().map(Untyped)));
        let label = |name| format!("label %{name}");
        match &self.operation {
            Binary(_) => format!(" {}", values()),
            Cast(_) => format!(" {operands} to {ty}"),
            Listed(_) => format!(" {operands}"),
            ICmp(pred) => format!(" {} {}", pred.name(), values()),
            FCmp(pred) => format!(" {} {}", pred.name(), values()),
            ExtractValue(path) | InsertValue(path) => format!(" {operands}, {}", list(path)),
            Alloca { element, align } => {
                let space =
                    if let Type::Pointer(space @ 1..) = ty { Some(format!("addrspace({space})")) } else { None };
                let words = self.operands.iter().map(Operand::to_string).chain(align.map(|it| format!("align {it}")));
                format!(" {}", list([element.to_string()].into_iter().chain(words).chain(space)))
            }
            Load(access) => format!("{}{} {ty}, {operands}{access}", access.atomic_word(), access.volatile_word()),
            Store(access) => format!("{}{} {operands}{access}", access.atomic_word(), access.volatile_word()),
            Update(name, access) => format!("{} {name} {operands}{access}", access.volatile_word()),
            CompareExchange { is_weak, access } => {
                format!("{}{} {operands}{access}", if *is_weak { " weak" } else { "" }, access.volatile_word())
            }
            Fence(access) => access.to_string(),
            Address(element) => format!(" {element}, {operands}"),
            Phi(blocks) => {
                let arms = self.operands.iter().zip(blocks).map(|(it, block)| format!("[ {}, %{block} ]", Untyped(it)));
                format!(" {ty} {}", list(arms))
            }
            Call(call) => self.call_tail(call),
            Return if self.operands.is_empty() => " void".into(),
            Return => format!(" {operands}"),
            Branch(blocks) => {
                format!(" {}", list(self.operands.iter().map(Operand::to_string).chain(blocks.iter().map(label))))
            }
            Switch(blocks) => {
                let mut arms = self.operands.iter().zip(blocks).map(|(it, block)| format!(" {it}, {}", label(block)));
                format!("{} [{} ]", arms.next().unwrap_or_default(), String::from_iter(arms))
            }
            Unreachable => String::new(),
        }
    }

    fn call_tail(&self, call: &Call) -> String {
        let Some((callee, arguments)) = self.operands.split_first() else { return String::new() };
        let signature = call.fixed.map_or(String::new(), |count| {
            let types = arguments.iter().take(count).map(|it| it.ty.to_string());
            format!(" ({})", list(types.chain(["...".into()])))
        });
        format!("{} {}{signature} {}({}){}", call.prefix, self.ty, Untyped(callee), list(arguments), call.attributes)
    }
}

/// The words before the operands, each after a space.
impl Access {
    fn atomic_word(&self) -> &'static str {
        if self.orderings.is_empty() { "" } else { " atomic" }
    }

    fn volatile_word(&self) -> &'static str {
        if self.is_volatile { " volatile" } else { "" }
    }
}

/// What follows the operands.
impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.scope.iter().try_for_each(|scope| write!(f, " syncscope({scope})"))?;
        self.orderings.iter().try_for_each(|ordering| write!(f, " {ordering}"))?;
        self.align.iter().try_for_each(|align| write!(f, ", align {align}"))
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{} {}", self.ty, self.attributes, Untyped(self))
    }
}

/// An operand's value alone.
struct Untyped<'a>(&'a Operand);

impl Display for Untyped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Untyped(operand) = self;
        match (&operand.value, &operand.ty) {
            (Value::Local(name), _) => write!(f, "%{name}"),
            (Value::Global(name), _) => write!(f, "@{name}"),
            (Value::Int(value), Type::Int(1)) => write!(f, "{}", value.bit(0)),
            (Value::Int(value), _) => write!(f, "{value}"),
            (Value::Float(bits), &Type::Float(format)) => {
                let mut text = String::new();
                write_literal(&mut text, format, *bits)?;
                // That has its type first.
                f.write_str(text.rsplit(' ').next().unwrap_or(""))
            }
            (Value::Float(bits), _) => write!(f, "0x{bits:X}"),
            (Value::Zero, Type::Pointer(_)) => f.write_str("null"),
            (Value::Zero, _) => f.write_str("zeroinitializer"),
            (Value::Undef, _) => f.write_str("undef"),
            (Value::Poison, _) => f.write_str("poison"),
            (Value::Members(members), Type::Vector(..)) => write!(f, "<{}>", list(members)),
            (Value::Members(members), Type::Struct(it)) => braced(f, it.is_packed, list(members)),
            (Value::Members(members), _) => write!(f, "[{}]", list(members)),
            // LLVM reads `splat` only from 18 on.
            (Value::Splat(lane), ty) => write!(f, "<{}>", list((0..ty.lanes().unwrap_or(1)).map(|_| lane))),
            (Value::Expression(inst), _) => match &inst.operation {
                Operation::Binary(_) => write!(f, "{} ({})", inst.head(), list(&inst.operands)),
                _ => write!(f, "{} ({})", inst.head(), inst.tail().trim_start()),
            },
            (Value::Metadata(text), _) => f.write_str(text),
        }
    }
}

/// Each after a space.
impl Display for Attributes {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|attribute| write!(f, " {}", attribute.0))
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Type::Void => f.write_str("void"),
            Type::Int(bits) => write!(f, "i{bits}"),
            Type::Float(format) => write!(f, "{format}"),
            Type::Pointer(0) => f.write_str("ptr"),
            Type::Pointer(space) => write!(f, "ptr addrspace({space})"),
            Type::Vector(lanes, element) => write!(f, "<{lanes} x {element}>"),
            Type::Array(count, element) => write!(f, "[{count} x {element}]"),
            Type::Struct(it) => match &it.name {
                Some(name) => write!(f, "%{name}"),
                None => braced(f, it.is_packed, list(&it.fields)),
            },
            Type::Other(text) => f.write_str(text),
        }
    }
}

fn braced(f: &mut Formatter<'_>, is_packed: bool, inner: String) -> fmt::Result {
    if is_packed { write!(f, "<{{ {inner} }}>") } else { write!(f, "{{ {inner} }}") }
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}
