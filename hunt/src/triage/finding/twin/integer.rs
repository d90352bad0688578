//! The IR of the instructions on integers, and of those that only move bits.

use mirtv_ir::Op::{self, *};
use mirtv_ir::{Inst, Operand, Type};

use super::call::Call;
use super::value::{IrType, Value};
use super::{Twin, flag_words, word};

impl Twin<'_> {
    pub(super) fn integer(&mut self, op: Op, inst: &Inst, types: &[Type], operands: &[Value]) -> Option<Vec<Value>> {
        Some(match (op, types, operands) {
            (UnmergeValues, &[part, ..], [whole]) => {
                let pieces = Type::vector(types.len() as u32, Type::scalar(part.bits()));
                let pieces = self.bitcast(whole, IrType::integer(pieces));
                let piece = |at| {
                    let piece = self.emit(pieces.kind.with_lanes(1), format!("extractelement {pieces}, i32 {at}"));
                    self.bitcast(&piece, IrType::integer(part))
                };
                (0..types.len()).map(piece).collect()
            }
            (UAddO | SAddO | USubO | SSubO | UMulO | SMulO, &[ty, flag], _) => {
                let (kinds, stem) = ([ty, flag].map(IrType::integer), word(op));
                let function = format!("{}.with.overflow", stem.trim_end_matches('o'));
                self.pair_of(kinds, &Call::new(&function, &kinds[..1], operands))
            }
            (_, &[ty], _) => vec![self.single(op, inst, IrType::integer(ty), operands)?],
            _ => return None,
        })
    }

    pub(super) fn single(&mut self, op: Op, inst: &Inst, kind: IrType, operands: &[Value]) -> Option<Value> {
        let (ty, word, flags) = (kind.ty, word(op), flag_words(inst.flags));
        let boolean = |value: bool| Value { kind: IrType::integer(Type::scalar(1)), text: value.to_string() };
        let text = match (op, operands, inst.explicit()) {
            (Copy | AssertSext | AssertZext | Bitcast, [x], _) => return Some(self.bitcast(x, kind)),
            (Constant, _, [Operand::Const { value, .. }]) => return Some(Value { kind, text: value.to_string() }),
            (ImplicitDef, ..) => return Some(Value { kind, text: "undef".into() }),
            (AnyExt, [x], _) => return Some(self.resize(x, kind)),
            (ZExt | SExt | Trunc, [x], _) => format!("{word}{flags} {x} to {kind}"),
            (SExtInReg, [x], [_, Operand::Imm(bits)]) => {
                let narrow = IrType::integer(ty.with_element(Type::scalar(*bits as u32)));
                format!("sext {} to {kind}", self.resize(x, narrow))
            }
            (Add | Sub | Mul | And | Or | Xor | UDiv | SDiv | URem | SRem | Shl | LShr | AShr, [x, y], _) => {
                format!("{word}{flags} {x}, {}", self.resize(y, kind).text)
            }
            (Freeze, [x], _) => format!("freeze {x}"),
            (ICmp, [x, y], [Operand::Pred(pred), ..]) => format!("icmp{flags} {} {x}, {}", pred.name(), y.text),
            (Select, [condition, x, y], _) => {
                format!("select{} {condition}, {x}, {y}", if kind.format.is_some() { &flags } else { "" })
            }
            (ExtractVectorElt, [x, index], _) => format!("extractelement {x}, {index}"),
            (InsertVectorElt, [x, lane, index], _) => format!("insertelement {x}, {lane}, {index}"),
            (ShuffleVector, [x, y], [.., Operand::ShuffleMask(mask)]) => {
                let lanes = mask.iter().map(|lane| lane.map_or("i32 undef".into(), |lane| format!("i32 {lane}")));
                format!("shufflevector {x}, {y}, <{} x i32> <{}>", mask.len(), lanes.collect::<Vec<_>>().join(", "))
            }
            (MergeValues | BuildVector | BuildVectorTrunc | ConcatVectors, ..) => {
                return Some(self.gather(kind, operands));
            }
            (RotL | RotR | FShl | FShr, [x, .., amount], _) => {
                // Cutting the amount would change its remainder.
                if amount.kind.ty.bits() > ty.bits() && !ty.element_bits().is_power_of_two() {
                    return None;
                }
                let arguments = [x.clone(), operands[operands.len() - 2].clone(), self.resize(amount, kind)];
                return Some(self.intrinsic(kind, if matches!(op, RotL | FShl) { "fshl" } else { "fshr" }, &arguments));
            }
            (UAddSat | SAddSat | USubSat | SSubSat | UShlSat | SShlSat, [x, y], _) => {
                let arguments = [x.clone(), self.resize(y, kind)];
                return Some(self.intrinsic(kind, &word.replace("sat", ".sat"), &arguments));
            }
            (UMin | UMax | SMin | SMax | Bswap | BitReverse, ..) => return Some(self.intrinsic(kind, &word, operands)),
            (Abs | Ctlz | Cttz | CtlzZeroUndef | CttzZeroUndef | Ctpop, [x], _) => {
                let arguments = [x.clone(), boolean(word.ends_with("undef"))];
                let count = self.intrinsic(
                    x.kind,
                    word.trim_end_matches("_zero_undef"),
                    &arguments[..if op == Ctpop { 1 } else { 2 }],
                );
                return Some(self.resize(&count, kind));
            }
            (UCmp | SCmp, [x, _], _) => return Some(self.value_of(kind, &Call::new(&word, &[kind, x.kind], operands))),
            (_, [x], _) if word.starts_with("vecreduce_") => {
                let function = word.replace("vecreduce_", "vector.reduce.");
                return Some(self.value_of(kind, &Call::new(&function, &[x.kind], operands)));
            }
            _ => return None,
        };
        Some(self.emit(kind, text))
    }

    fn gather(&mut self, kind: IrType, pieces: &[Value]) -> Value {
        let count = pieces.len() as u32;
        let lane = if kind.format.is_some() {
            kind.with_lanes(1)
        } else {
            IrType::integer(Type::scalar(kind.ty.bits() / count))
        };
        let mut whole = Value { kind: lane.with_lanes(count), text: "poison".into() };
        for (at, piece) in pieces.iter().enumerate() {
            let piece = if piece.kind == lane {
                piece.clone()
            } else {
                self.bitcast(piece, IrType::integer(Type::scalar(piece.kind.ty.bits())))
            };
            let piece = self.resize(&piece, lane);
            whole = self.emit(whole.kind, format!("insertelement {whole}, {piece}, i32 {at}"));
        }
        self.bitcast(&whole, kind)
    }

    fn resize(&mut self, value: &Value, kind: IrType) -> Value {
        let cast = if value.kind.ty.bits() < kind.ty.bits() { "zext" } else { "trunc" };
        if value.kind == kind { value.clone() } else { self.emit(kind, format!("{cast} {value} to {kind}")) }
    }

    fn intrinsic(&mut self, kind: IrType, function: &str, arguments: &[Value]) -> Value {
        self.value_of(kind, &Call::new(function, &[kind], arguments))
    }
}
