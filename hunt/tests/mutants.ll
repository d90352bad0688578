; What a C compiler might make of a few small functions: branches, a loop, a slot that escapes, calls and a global.
target triple = "aarch64-unknown-linux-gnu"

@total = global i64 0, align 8

declare i32 @fill(ptr, i32)
declare void @give_up(i32) noreturn

define i32 @clamp(i32 %value, i32 %least, i32 %most) {
entry:
  %is_low = icmp slt i32 %value, %least
  br i1 %is_low, label %done, label %high
high:
  %is_high = icmp sgt i32 %value, %most
  %bounded = select i1 %is_high, i32 %most, i32 %value
  br label %done
done:
  %result = phi i32 [ %least, %entry ], [ %bounded, %high ]
  ret i32 %result
}

define i64 @length(ptr %text) {
entry:
  br label %loop
loop:
  %count = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i8, ptr %text, i64 %count
  %letter = load i8, ptr %at, align 1
  %next = add i64 %count, 1
  %is_end = icmp eq i8 %letter, 0
  br i1 %is_end, label %done, label %loop
done:
  ret i64 %count
}

define void @swap_and_count(ptr %pair) {
  %second = getelementptr i8, ptr %pair, i64 4
  %a = load i32, ptr %pair, align 4
  %b = load i32, ptr %second, align 4
  store i32 %b, ptr %pair, align 4
  store i32 %a, ptr %second, align 4
  %old = load i64, ptr @total, align 8
  %wide = sext i32 %a to i64
  %new = sub i64 %old, %wide
  store i64 %new, ptr @total, align 8
  ret void
}

define i32 @read_or_give_up(i32 %key) {
entry:
  %slot = alloca i32, align 4
  store i32 7, ptr %slot, align 4
  %status = call i32 @fill(ptr %slot, i32 %key)
  %has_failed = icmp ugt i32 %status, 16
  br i1 %has_failed, label %fail, label %done
fail:
  call void @give_up(i32 %status)
  unreachable
done:
  %value = load i32, ptr %slot, align 4
  %result = lshr i32 %value, 3
  ret i32 %result
}
