; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 %s -o -
; Input: %x = 2, in a wave in which another lane has %x = 1; %p is valid.
; Expected 1, got 2.
; `s_mov_b32 s6, 2` runs for the whole wave, and `v_mov_b32_e32 v0, s6` gives that to every lane.
define i32 @scalar_phi_at_divergent_join(i32 %x, ptr addrspace(1) %p) {
entry:
  %small = icmp ult i32 %x, 2
  br i1 %small, label %then, label %join
then:
  store i32 %x, ptr addrspace(1) %p
  br label %join
join:
  %r = phi i32 [ 1, %entry ], [ 2, %then ]
  ret i32 %r
}
