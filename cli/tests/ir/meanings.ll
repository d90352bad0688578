; Each function is run on edge values by our interpreter and by lli. Between them they have each kind of instruction, and each
; intrinsic whose translation is more than a change of its name.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"

%record = type { i8, i32, [3 x i16], <{ i8, i64 }>, i128, <3 x i8> }

define i64 @flags(i64 %a, i64 %b) {
  %s = add nsw i64 %a, %b
  %t = shl nuw i64 %s, 1
  %u = or disjoint i64 %t, 1
  %v = sdiv exact i64 %u, %b
  ret i64 %v
}

define i64 @odd_widths(i64 %a, i64 %b) {
  %x = trunc i64 %a to i7
  %y = sext i7 %x to i100
  %z = zext i64 %b to i100
  %p = mul i100 %y, %z
  %q = ashr i100 %p, 41
  %r = trunc i100 %q to i64
  ret i64 %r
}

define i64 @offsets(i64 %a, i64 %b) {
  %i = trunc i64 %a to i8
  %w = sext i64 %b to i128
  %p = getelementptr %record, ptr null, i8 %i, i32 2, i128 %w
  %q = getelementptr %record, ptr %p, i1 true, i32 3, i32 1
  %s = getelementptr %record, ptr %q, i32 3, i32 5, i32 2
  %r = ptrtoint ptr %s to i64
  %k = add i64 %r, ptrtoint (ptr getelementptr (%record, ptr null, i32 1, i32 4) to i64)
  ret i64 %k
}

define i64 @vector_of_addresses(i64 %a, i64 %b) {
  %base = inttoptr i64 %a to ptr
  %indices = bitcast i64 %b to <2 x i32>
  %p = getelementptr { i16, i64 }, ptr %base, <2 x i32> %indices, i32 1
  %n = ptrtoint <2 x ptr> %p to <2 x i64>
  %r = call i64 @llvm.vector.reduce.xor.v2i64(<2 x i64> %n)
  ret i64 %r
}

define i64 @aggregates(i64 %a, i64 %b) {
  %slot = alloca %record
  %narrow = trunc i64 %b to i16
  %one = insertvalue %record zeroinitializer, i64 %a, 3, 1
  %two = insertvalue %record %one, [3 x i16] [i16 1, i16 2, i16 3], 2
  %three = insertvalue %record %two, i16 %narrow, 2, 1
  %c = icmp slt i64 %a, %b
  %chosen = select i1 %c, %record %three, %record %two
  store %record %chosen, ptr %slot
  %at = getelementptr i8, ptr %slot, i64 8
  %x = load i32, ptr %at
  %packed = getelementptr i8, ptr %slot, i64 14
  %inner = load <{ i8, i64 }>, ptr %packed, align 1
  %y = extractvalue <{ i8, i64 }> %inner, 1
  %wide = zext i32 %x to i64
  %r = xor i64 %wide, %y
  ret i64 %r
}

define i64 @lanes(i64 %a, i64 %b) {
  %x = bitcast i64 %a to <4 x i16>
  %y = bitcast i64 %b to <4 x i16>
  %m = shufflevector <4 x i16> %x, <4 x i16> %y, <5 x i32> <i32 7, i32 poison, i32 0, i32 4, i32 2>
  %i = trunc i64 %b to i2
  %n = insertelement <5 x i16> %m, i16 9, i8 1
  %e = extractelement <5 x i16> %n, i2 %i
  %single = insertelement <1 x i16> poison, i16 %e, i32 0
  %all = shufflevector <1 x i16> %single, <1 x i16> poison, <4 x i32> zeroinitializer
  %c = icmp ult <4 x i16> %all, %x
  %s = select <4 x i1> %c, <4 x i16> %all, <4 x i16> splat (i16 -3)
  %r = bitcast <4 x i16> %s to i64
  ret i64 %r
}

define i64 @mask_as_number(i64 %a, i64 %b) {
  %x = bitcast i64 %a to <8 x i8>
  %y = bitcast i64 %b to <8 x i8>
  %c = icmp sgt <8 x i8> %x, %y
  %n = bitcast <8 x i1> %c to i8
  %r = zext i8 %n to i64
  ret i64 %r
}

define i64 @loop_with_switch(i64 %a, i64 %b) {
entry:
  br label %head
end:
  ret i64 %sum
head:
  %n = phi i64 [ 0, %entry ], [ %next, %tail ]
  %x = phi i64 [ %a, %entry ], [ %y, %tail ]
  %y = phi i64 [ %b, %entry ], [ %sum, %tail ]
  %low = trunc i64 %x to i3
  switch i3 %low, label %other [
    i3 0, label %tail
    i3 -1, label %tail
    i3 2, label %two
  ]
two:
  br label %tail
other:
  br label %tail
tail:
  %step = phi i64 [ 5, %head ], [ 5, %head ], [ %y, %two ], [ -7, %other ]
  %sum = add i64 %x, %step
  %next = add i64 %n, 1
  %more = icmp ult i64 %next, 3
  br i1 %more, label %head, label %end
}

define i64 @counts(i64 %a, i64 %b) {
  %l = call i64 @llvm.ctlz.i64(i64 %a, i1 false)
  %t = call i64 @llvm.cttz.i64(i64 %b, i1 true)
  %m = call i64 @llvm.abs.i64(i64 %a, i1 true)
  %n = call i64 @llvm.abs.i64(i64 %b, i1 false)
  %f = call i64 @llvm.fshl.i64(i64 %m, i64 %n, i64 %l)
  %e = call i64 @llvm.expect.i64(i64 %t, i64 3)
  %r = add i64 %f, %e
  ret i64 %r
}

define i64 @overflow(i64 %a, i64 %b) {
  %both = call { i64, i1 } @llvm.smul.with.overflow.i64(i64 %a, i64 %b)
  %product = extractvalue { i64, i1 } %both, 0
  %overflows = extractvalue { i64, i1 } %both, 1
  %scaled = call i64 @llvm.umul.fix.sat.i64(i64 %a, i64 %b, i32 0)
  %r = select i1 %overflows, i64 %scaled, i64 %product
  ret i64 %r
}

define i64 @blocks(i64 %a, i64 %b) {
  %from = alloca [2 x i64]
  %to = alloca i8, i32 16, align 8
  call void @llvm.lifetime.start.p0(ptr %from)
  %byte = trunc i64 %b to i8
  call void @llvm.memset.p0.i64(ptr %from, i8 %byte, i64 16, i1 false)
  store i64 %a, ptr %from
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr %from, i64 16, i1 false)
  call void @llvm.lifetime.end.p0(ptr %from)
  %third = getelementptr inbounds i8, ptr %to, i64 3
  call void @llvm.memmove.p0.p0.i32(ptr %to, ptr %third, i32 9, i1 false)
  %r = load i64, ptr %to
  ret i64 %r
}

define i64 @floats(i64 %a, i64 %b) {
  %x = sitofp i64 %a to double
  %y = uitofp i64 %b to float
  %z = fpext float %y to double
  %p = fmul double %x, 0x3FD5555555555555
  %q = call double @llvm.fma.f64(double %p, double 1.5e-3, double %z)
  %n = fneg double %q
  %c = fcmp ole double %n, %x
  %s = select i1 %c, double %n, double %p
  %r = bitcast double %s to i64
  ret i64 %r
}

define i64 @short_floats(i64 %a, i64 %b) {
  %x = trunc i64 %a to i16
  %y = trunc i64 %b to i16
  %brain = bitcast i16 %x to bfloat
  %half = bitcast i16 %y to half
  %wide = fpext bfloat %brain to float
  %is = call i1 @llvm.is.fpclass.f16(half %half, i32 608)
  %n = call i64 @llvm.fptosi.sat.i64.f32(float %wide)
  %r = select i1 %is, i64 %n, i64 77
  ret i64 %r
}

define range(i64 -4, 3) i64 @promises(i64 range(i64 -1, 2) %a, i64 %b) {
  %slot = alloca i64
  store i64 %b, ptr %slot
  %x = load i64, ptr %slot, !range !0
  %c = icmp ne i64 %x, 1
  call void @llvm.assume(i1 %c)
  %r = add i64 %a, %x
  ret i64 %r
}

!0 = !{i64 -3, i64 -1, i64 0, i64 3}
