define i64 @f(i64 %x, i8 %b) {
  %kept = and i64 %x, 4294967040
  %byte = zext i8 %b to i64
  %r = or i64 %kept, %byte
  ret i64 %r
}
