//! Shorthands for floats. All work lane by lane on vectors.
//!
//! A register's type does not say that it holds a float, so integer instructions may work on a float's bits directly.

use mirtv_ir::{DenormalMode, Denormals, Flags, FloatFormat, FloatPred, Op, Operand, Properties, Type, VReg};

use super::{Builder, Source};
use crate::cpu::S1;

impl Source for f64 {
    fn into_reg(self, b: &Builder, ty: Type) -> VReg {
        b.fconstant(ty, self)
    }
}

impl Builder<'_> {
    /// How a float instruction reads `x`.
    ///
    /// # Panics
    /// If no format has the width of its lanes.
    pub fn format_of(&self, x: VReg) -> FloatFormat {
        format(self.type_of(x))
    }

    /// The float that is nearest to `value`, in each lane.
    ///
    /// # Panics
    /// If no format has the width of the lanes.
    pub fn fconstant(&self, ty: Type, value: f64) -> VReg {
        let lane = self.emit_with(Op::FConstant, ty.element(), [Operand::float(format(ty), format(ty).nearest(value))]);
        self.join_lanes(ty, &vec![lane; ty.lanes() as usize])
    }

    /// `G_FCMP`, with a result of s1.
    pub fn fcmp(&self, pred: FloatPred, x: VReg, y: impl Source) -> VReg {
        let ty = self.type_of(x);
        let operands = [Operand::FloatPred(pred), x.into(), y.into_reg(self, ty).into()];
        self.emit_with(Op::FCmp, ty.with_element(S1), operands)
    }

    /// Whether the machine flushes denormals of a format in this function, unless that is left to its caller.
    pub fn flushes_denormals(&self, format: FloatFormat) -> Option<bool> {
        let Properties { floats, hardware_mode, .. } = self.state.properties;
        let stated = floats.denormals_of(format);
        let mode = if format == FloatFormat::Single { hardware_mode.single } else { hardware_mode.others };
        (![stated.input, stated.output].contains(&Denormals::Dynamic)).then(|| mode != DenormalMode::default())
    }

    /// Whether the machine is in its IEEE mode, without which it need not make a signalling NaN quiet.
    pub(crate) fn quiets_nans(&self) -> bool {
        self.state.properties.hardware_mode.ieee
    }

    /// The instruction's flags for the same bits in another type, where those of fast math would speak of other floats.
    pub(crate) fn integer_flags(&self) -> Flags {
        self.inst.flags - Flags::FAST_MATH
    }

    /// The format of the first result.
    pub(crate) fn format(&self) -> FloatFormat {
        format(self.ty())
    }

    pub(crate) fn float_pred(&self) -> FloatPred {
        match self.inst.operands[0] {
            Operand::FloatPred(pred) => pred,
            _ => unreachable!("only comparisons of floats are asked for their predicate"),
        }
    }

    /// The scalar `x` in another format: extended, rounded or as it is.
    pub(crate) fn convert(&self, x: VReg, to: FloatFormat) -> VReg {
        let op = if self.bits_of(x) < to.bits() { Op::FpExt } else { Op::FpTrunc };
        if self.type_of(x) == to.ty() { x } else { self.emit(op, to.ty(), &[x]) }
    }
}

fn format(ty: Type) -> FloatFormat {
    FloatFormat::of(ty).expect("the rule asks for the format of a type that holds no float")
}
