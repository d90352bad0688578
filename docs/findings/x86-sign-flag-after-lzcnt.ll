; RUN: llc -mtriple=x86_64 -mattr=+lzcnt %s -o -
; Input: any.
; Expected %b, got %a or %b. The one processor that was tried gives %b.
; `cmovnsl %edx, %eax` reads the sign flag, which `lzcntl` leaves undefined.
define i32 @x86_sign_flag_after_lzcnt(i32 %x, i32 %a, i32 %b) {
  %n = call i32 @llvm.ctlz.i32(i32 %x, i1 false)
  %negative = icmp slt i32 %n, 0
  %r = select i1 %negative, i32 %a, i32 %b
  ret i32 %r
}
