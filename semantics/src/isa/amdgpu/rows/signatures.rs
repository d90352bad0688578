//! The types of results and sources that many operations share.

use mirtv_ir::FloatFormat::{Double, Half, Single};

use super::operation::Signature;
use crate::isa::amdgpu::encoding::operands::Ty::{self, B16, B32, I64, U64};

pub(super) const UNARY_16: Signature = (&[B16], &[B16]);
pub(super) const BINARY_16: Signature = (&[B16], &[B16, B16]);
pub(super) const TERNARY_16: Signature = (&[B16], &[B16, B16, B16]);
pub(super) const UNARY: Signature = (&[B32], &[B32]);
pub(super) const BINARY: Signature = (&[B32], &[B32, B32]);
pub(super) const TERNARY: Signature = (&[B32], &[B32, B32, B32]);
pub(super) const UNARY_64: Signature = (&[U64], &[U64]);
pub(super) const BINARY_64: Signature = (&[U64], &[U64, U64]);
pub(super) const SHIFT_U64: Signature = (&[U64], &[U64, B32]);
pub(super) const SHIFT_I64: Signature = (&[I64], &[I64, B32]);

pub(super) const F16: Ty = Ty::Float(Half);
pub(super) const F32: Ty = Ty::Float(Single);
pub(super) const F64: Ty = Ty::Float(Double);
pub(super) const UNARY_F16: Signature = (&[F16], &[F16]);
pub(super) const BINARY_F16: Signature = (&[F16], &[F16, F16]);
pub(super) const TERNARY_F16: Signature = (&[F16], &[F16, F16, F16]);
pub(super) const UNARY_F32: Signature = (&[F32], &[F32]);
pub(super) const BINARY_F32: Signature = (&[F32], &[F32, F32]);
pub(super) const TERNARY_F32: Signature = (&[F32], &[F32, F32, F32]);
pub(super) const UNARY_F64: Signature = (&[F64], &[F64]);
pub(super) const BINARY_F64: Signature = (&[F64], &[F64, F64]);
pub(super) const TERNARY_F64: Signature = (&[F64], &[F64, F64, F64]);
