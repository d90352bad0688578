; LLVM IR goes through llc's translator first.
target triple = "amdgcn-amd-amdpal"

define amdgpu_ps float @swap_halves(i32 %x, i32 inreg %mask) {
  %low = shl i32 %x, 16
  %high = lshr i32 %x, 16
  %swapped = or i32 %low, %high
  %masked = and i32 %swapped, %mask
  %r = bitcast i32 %masked to float
  ret float %r
}
