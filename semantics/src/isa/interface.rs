//! All that the machine asks of an instruction set.

use mirtv_ir::target::{Bank, File};
use mirtv_ir::{Function, HardwareMode, Inst, Operand, RegOperand, Target, Type};

use super::lane_role::LaneRole;
use crate::domain::Lane;
use crate::float::{Hardware, MadeNans};
use crate::machine::Step;
use crate::{Result, Value, Word, unsupported};

/// The place of a row in an instruction set's table.
#[derive(Clone, Copy)]
pub(crate) struct Row(pub usize);

/// An instruction set. A CPU needs only the first two methods. The others are for machines whose instructions run in
/// many lanes, or whose pointers are more than addresses.
pub(crate) trait Isa {
    /// The row of the instruction's opcode, if this CPU has it and the operands are those that the row names.
    /// [`Halt::UnknownOpcode`] if there is no row.
    fn decode(&self, inst: &Inst) -> Result<Row>;

    /// Reads the operands from `step` and gives it the results. The machine refuses whatever is left unread.
    fn execute(&self, row: Row, step: &mut Step) -> Result<()>;

    /// Whether any instruction that a selector emits has a row, and not only generic ones.
    fn has_machine_code(&self) -> bool {
        false
    }

    /// Whether the instruction makes zero all bits of a unit above its first result. `None` is a copy between two files.
    fn clears_above(&self, _inst: Option<&Inst>, _file: File, _bits: u32) -> bool {
        false
    }

    /// For a search for a bit, such as `BSF`. It clears the bits above its result, but leaves the whole register as it was if
    /// what it searches is zero. Gives the operand that is tied to the result, if there is one. What it searches comes next.
    fn may_keep<'i>(&self, _inst: &'i Inst) -> Option<&'i [Operand]> {
        None
    }

    /// How many lanes run each instruction.
    fn lanes(&self) -> u32 {
        1
    }

    /// The bank of a virtual register, given the bank and the width of its class, and the only instruction that writes it.
    fn bank(&self, (bank, _bits): (Bank, Option<u32>), _ty: Option<Type>, _definition: Option<&Inst>) -> Bank {
        bank
    }

    fn lane_role(&self, _inst: &Inst) -> LaneRole {
        LaneRole::Plain
    }

    /// `beside` is any word of the domain. The two lanes have different numbers.
    fn lane_number<'a>(&self, beside: Word<'a>, _lane: Lane) -> Word<'a> {
        beside.number(1, 0)
    }

    /// A lane mask with this lane's `bit`. If they `agree`, so have the other active lanes.
    fn mask_of_bit<'a>(&self, _step: &mut Step<'_, 'a>, bit: Value<'a>, _agree: bool) -> Value<'a> {
        bit
    }

    /// What a register holds that the description lists among `active_lanes`.
    fn active_lanes<'a>(&self, step: &mut Step<'_, 'a>, _name: &str) -> Value<'a> {
        step.number(1, 1).into()
    }

    /// For each window of an address space: whether a pointer lies in it, and the address space and the address there.
    fn windows<'a>(&self, _step: &mut Step<'_, 'a>, _pointer: Word<'a>) -> Option<Vec<(Word<'a>, u32, Word<'a>)>> {
        None
    }

    /// One bit: no access of the source has these bytes, for what the machine keeps there.
    fn is_out_of_reach<'a>(
        &self,
        _step: &mut Step<'_, 'a>,
        _space: u32,
        _pointer: Word<'a>,
        _bytes: u32,
    ) -> Option<Word<'a>> {
        None
    }

    /// One bit: no object has both pointers in it.
    fn lie_apart<'a>(&self, _step: &mut Step<'_, 'a>, _space: u32, _pointers: [Word<'a>; 2]) -> Option<Word<'a>> {
        None
    }

    /// Constant memory that is there while the function runs: its address space, the register that points to it, its size.
    fn argument_segment(&self) -> Option<(u32, &str, u64)> {
        None
    }

    /// What a copy of `value` between two registers gives.
    fn convert_copy<'a>(
        &self,
        _step: &mut Step<'_, 'a>,
        _to: &RegOperand,
        _from: &RegOperand,
        value: Value<'a>,
    ) -> Result<Value<'a>> {
        Ok(value)
    }

    /// This lane's bit of a lane mask, where there are lane masks.
    fn own_bit<'a>(&self, _step: &mut Step<'_, 'a>, _mask: Value<'a>) -> Result<Option<Value<'a>>> {
        Ok(None)
    }

    /// What a register unit holds at the start, given an input that may be anything.
    fn initial<'a>(&self, _unit: &str, input: Word<'a>) -> Word<'a> {
        input
    }

    /// The address in its memory that a pointer of an address space names.
    fn address<'a>(&self, _step: &Step<'_, 'a>, _space: u32, pointer: Word<'a>) -> Result<Word<'a>> {
        Ok(pointer)
    }

    /// `G_ADDRSPACE_CAST`. By default it changes nothing between address spaces that name one memory.
    fn cast<'a>(&self, step: &mut Step<'_, 'a>, from: u32, to: u32, pointer: Word<'a>) -> Result<Word<'a>> {
        let [ours, theirs] = [from, to].map(|number| step.target().description().space(number)?.memory);
        if ours.is_some() && ours == theirs {
            Ok(pointer)
        } else {
            unsupported(format!("from address space {from} to {to}"))
        }
    }

    /// Whether a global of an address space has an address that lowering does not choose.
    fn has_fixed_globals(&self, _space: u32) -> bool {
        true
    }

    /// The address that lowering chooses for a global of any other space, if that can be told.
    fn chosen_address(&self, _name: &str) -> Option<u64> {
        None
    }

    /// Whether a right lowering may well choose others.
    fn guesses_addresses(&self) -> bool {
        false
    }

    /// The global whose address a load through `pointer` gives, if that points to an entry of the GOT.
    fn loaded_symbol<'a>(&self, _step: &Step<'_, 'a>, _pointer: &'a RegOperand) -> Option<Operand> {
        None
    }

    /// How floats are treated in a function whose `machineFunctionInfo` says `stated`, if the machine heeds that.
    fn float_hardware(&self, _stated: HardwareMode) -> Option<Hardware> {
        None
    }

    /// Refuses a pair for what does not show in one instruction.
    fn check_pair(&self, _source: &Function, _target: &Function) -> Result<()> {
        Ok(())
    }

    /// For a call through memory: the address that it loads, and the number of operands that say from where.
    fn load_callee<'a>(&self, _step: &mut Step<'_, 'a>) -> Result<Option<(Value<'a>, usize)>> {
        Ok(None)
    }

    /// What is known of the NaN that an instruction makes.
    fn made_nans(&self) -> MadeNans {
        MadeNans::Unknown
    }

    /// The size of a `va_list`.
    fn list_bytes(&self, _target: &Target) -> Option<u32> {
        None
    }

    /// How many low bits hold the address of a stack slot, if the rest are known to be zero.
    fn slot_address_bits(&self) -> Option<u32> {
        None
    }
}
