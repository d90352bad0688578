; Each form that is read, as people write it and as LLVM prints it.
source_filename = "sample.c"
target datalayout = "e-i64:64-i128:128"

%pair = type { i32, %inner }
%inner = type <{ i8, [2 x i16] }>
%hidden = type opaque
$shared = comdat any

@table = internal constant [3 x i32] [i32 1, i32 2, i32 3], align 4
@"odd name" = global ptr getelementptr (i8, ptr @table, i64 4), comdat($shared)
@text = private constant [3 x i8] c"};\00"

declare signext i8 @callee(i8 signext, ptr nocapture, ...) #0
declare void @llvm.dbg.value(metadata, metadata, metadata)

define dso_local range(i32 0, 100) i32 @arithmetic(i32 noundef %a, i32, <2 x float> %v) #0 !dbg !1 {
  add nuw nsw i32 %a, -1 ; an unnamed result
  %"a b" = sdiv exact i32 %2, %0
  %c = icmp samesign ult i32 %"a b", u0xFF
  %s = select i1 %c, i32 %a, i32 ptrtoint (ptr @table to i32)
  %f = fadd fast <2 x float> %v, <float 1.5, float 0x7FF8000000000000>
  %g = fmul <2 x float> %f, splat (float 2.0e+00)
  %m = shufflevector <2 x float> %g, <2 x float> poison, <3 x i32> <i32 1, i32 poison, i32 0>
  %e = extractelement <3 x float> %m, i2 1
  %h = fptrunc nnan float %e to half
  %k = fcmp uno half %h, 0xH3C00
  call void @llvm.dbg.value(metadata i1 %k, metadata !0, metadata !DIExpression(DW_OP_deref))
    #dbg_value(i1 %k, !0, !DIExpression(), !1)
  %z = freeze i1 %k
  %r = zext nneg i1 %z to i32
  ret i32 %r, !dbg !1
}

define { i32, i1 } @memory(ptr align 8 %p, i64 %n) {
entry:
  %slot = alloca %pair, i32 2, align 8
  call void @llvm.lifetime.start.p0(ptr %slot)
  %field = getelementptr inbounds nuw %pair, ptr %slot, i64 %n, i32 1, i32 1, i64 1
  store volatile i16 7, ptr %field, align 1
  %whole = load %pair, ptr %p, !tbaa !0
  %inner = insertvalue %pair %whole, [2 x i16] [i16 1, i16 undef], 1, 1
  store %pair %inner, ptr %p
  %old = atomicrmw volatile umax ptr %p, i32 1 syncscope("agent") acq_rel, align 4
  %seen = load atomic i32, ptr %p acquire, align 4, !range !2
  fence syncscope("singlethread") seq_cst
  %both = cmpxchg ptr %p, i32 %old, i32 %seen release monotonic
  ret { i32, i1 } %both
}

define i8 @control(i8 %x, ptr %f) {
entry:
  switch i8 %x, label %"the end" [
    i8 0, label %loop
    i8 -1, label %loop
    i8 5, label %dead
  ]
loop:
  %i = phi i8 [ 0, %entry ], [ 0, %entry ], [ %next, %loop ]
  %next = tail call signext i8 (i8, ptr, ...) @callee(i8 signext %i, ptr null, double 1.0) nounwind
  notail call fastcc void %f()
  %more = trunc i8 %next to i1
  br i1 %more, label %loop, label %"the end"
dead:
  unreachable
"the end":
  ret i8 %x
}

define void @throws(ptr %f) personality ptr @callee {
  invoke void %f() to label %done unwind label %caught
done:
  ret void
caught:
  %pad = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %pad
}

attributes #0 = { nounwind memory(read) alignstack=16 "no-nans-fp-math"="true" "key" }
!0 = !{}
!1 = distinct !{!1, !"text"}
!2 = !{i32 0, i32 10}
