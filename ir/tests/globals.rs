//! What is read of a module's IR: constants, signatures and metadata.

use mirtv_ir::target::ByteOrder;
use mirtv_ir::{Globals, MemOperand, PoolEntry};

const AARCH64: &str = "target datalayout = \"e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128\"\n";

/// Two digits a byte, and `??` for one that is not known.
fn shown(bytes: &[Option<u8>]) -> String {
    bytes.iter().map(|byte| byte.map_or("??".into(), |byte| format!("{byte:02x}"))).collect()
}

fn content(ir: &str, order: ByteOrder) -> Option<String> {
    Globals::of(ir).content("a").map(|content| shown(content.bytes(order)))
}

/// The known bytes are those that `llc-22` emits for AArch64.
#[test]
fn constants_are_laid_out_by_the_data_layout() {
    for (constant, little, big) in [
        ("i32 -2, align 4", "feffffff", "fffffffe"),
        ("[2 x i1] [i1 true, i1 false]", "0100", "0100"),
        ("[2 x i24] [i24 1, i24 2]", "010000??020000??", "000001??000002??"),
        (r#"[5 x i8] c"a,\\;\00""#, "612c5c3b00", "612c5c3b00"),
        ("<2 x half> <half 0xH3C00, half undef>", "003c????", "3c00????"),
        ("<3 x i16> splat (i16 1)", "010001000100????", "000100010001????"),
        ("%pair { i8 1, float 1.0 }", "01??????0000803f", "01??????3f800000"),
        ("<{ i8, i16 }> <{ i8 1, i16 2 }>", "010200", "010002"),
        ("[1 x %pair] zeroinitializer", "0000000000000000", "0000000000000000"),
        ("{ i32, i16 } { i32 ptrtoint (ptr @a to i32), i16 7 }", "????????0700????", "????????0007????"),
        ("[1 x ptr] zeroinitializer", "????????????????", "????????????????"),
    ] {
        let ir = format!("{AARCH64}@a = constant {constant}\n%pair = type {{ i8, float }}");
        assert_eq!(content(&ir, ByteOrder::Little).as_deref(), Some(little), "{constant}");
        assert_eq!(content(&ir, ByteOrder::Big).as_deref(), Some(big), "{constant}");
        assert_eq!(Globals::of(&ir).get("a").unwrap().size, Some(little.len() as u64 / 2));
    }
}

#[test]
fn what_may_be_replaced_or_laid_out_otherwise_is_unknown() {
    for ir in [
        "@a = global i8 1",
        "@a = weak constant i8 1",
        "@a = external constant i8",
        "@a = externally_initialized constant i8 1",
        "@a = constant i8 1\n!0 = !{i32 1, !\"SemanticInterposition\", i32 1}",
        "@a = constant { i32, i64 } { i32 1, i64 2 }",
        "@a = constant i8* null",
        "@a = constant [4294967296 x [4294967296 x i8]] zeroinitializer",
        "@a = constant [1000000000 x i8] zeroinitializer",
        "%t = type { %t }\n@a = constant %t zeroinitializer",
        &format!("@a = constant {}", "[1 x ".repeat(100_000)),
    ] {
        assert_eq!(content(ir, ByteOrder::Little), None, "{ir}");
    }
    assert_eq!(content("@a = weak_odr constant { i8, i8 } { i8 1, i8 2 }", ByteOrder::Big).unwrap(), "0102");
}

#[test]
fn no_beginning_of_a_line_makes_the_reader_panic() {
    let lines = [
        r#"@"é" = constant <{ [2 x i8], <2 x i8> }> <{ [2 x i8] c"é", <2 x i8> splat (i8 1) }>, align 1 ; é"#,
        "define range(i8 0, 2) i8 @f(ptr align(8) byval({ i8 }) %0, ...) {",
        "!0 = distinct !{!0, i8 1, !\"é\", !{}}",
    ];
    for line in lines {
        line.char_indices().for_each(|(end, _)| drop(Globals::of(&line[..end])));
    }
}

#[test]
fn a_declaration_means_the_same_on_several_lines() {
    let whole = Globals::of(
        r#"@a = constant [2 x i8] [ i8 1, i8 2 ], align 16
           @b = constant [4 x i8] c"/*;a"
           define { i8 } @f(ptr noalias %p, { i8 } %s, ptr noalias %q) #0 {
           attributes #0 = { "key"="value" }
           !0 = !{i8 0, i8 2}"#,
    );
    let broken = Globals::of(
        r#"@a = constant [2 x i8] [ ; align 64, "
             i8 1, /* i8 3, */

             i8 2 ], align 16
           @b = constant [4 x i8] c"/*;a"
           /*
           @b = constant i8 0
           */
           define { i8 }
           @f(ptr noalias %p,
              { i8 } %s,
              ptr noalias %q) #0
           {
           declare:
             call void @b()
           }
           attributes #0 = {
             "key"="value" }
           !0 = !{i8 0,
                  i8 2}"#,
    );
    assert_eq!(broken, whole);
    assert!(whole.signature("f").unwrap().parameters[2].promises.noalias);
    assert_eq!(shown(whole.content("b").unwrap().bytes(ByteOrder::Little)), "2f2a3b61");
}

#[test]
fn a_pool_constant_has_bytes() {
    let entry = PoolEntry { value: "<3 x float> <float 1.0, float -2.0, float 0.0>".into(), ..PoolEntry::default() };
    assert_eq!(shown(entry.content().unwrap().bytes(ByteOrder::Little)), "0000803f000000c000000000");
}

#[test]
fn a_signature_has_the_attributes_of_each_value() {
    let globals = Globals::of(
        "%s = type { i64, i64 }
         define internal signext range(i32 -1, 64) i32 @f(ptr noalias sret(%s) align 8 %out, %s %1, ptr noundef \
         nonnull initializes((0, 32)) dereferenceable(12) %\"a b\", i8 zeroext %3) align 16 #0 {
         declare void @g(%s, ptr byval(%unknown), ...)",
    );
    let (f, g) = (globals.signature("f").unwrap(), globals.signature("g").unwrap());
    assert!(f.result.signext && f.result.align.is_none() && !f.is_variadic);
    assert_eq!(f.result.range.as_ref().unwrap().intervals, [(u32::MAX.into(), 64.into())]);
    let names: Vec<_> = f.parameters.iter().map(|parameter| parameter.name.as_deref().unwrap()).collect();
    assert_eq!(names, ["out", "1", "\"a b\"", "3"]);
    let [out, plain, pointer, byte] = [0, 1, 2, 3].map(|index| &f.parameters[index].promises);
    assert_eq!((out.noalias, out.sret.unwrap().size, out.align), (true, Some(16), Some(8)));
    assert_eq!(*plain, Default::default());
    assert_eq!((pointer.noundef, pointer.nonnull, pointer.dereferenceable), (true, true, Some(12)));
    assert!(byte.zeroext && g.is_variadic && g.parameters[0].name.is_none());
    assert_eq!(g.parameters[1].promises.byval.unwrap().size, None);
}

fn marked(metadata: &str) -> MemOperand {
    MemOperand { metadata: metadata.split(", ").map(Into::into).collect(), ..MemOperand::default() }
}

#[test]
fn ranges_are_pairs_of_one_width() {
    let globals =
        Globals::of("!0 = !{i8 0, i8 2, i8 -3, i8 -1}\n!1 = !{i8 0, i16 2}\n!2 = !{i8 1, i8 1}\n!3 = !{i8 1}");
    let ranges = |number| globals.metadata().ranges(&marked(&format!("!range !{number}")));
    assert_eq!(ranges(0).unwrap().intervals, [(0.into(), 2.into()), (253.into(), 255.into())]);
    assert!((1..5).all(|number| ranges(number).is_none()));
    assert_ne!(globals.metadata().digest(), Globals::of("!0 = !{i8 0, i8 2}").metadata().digest());
}

/// The answers are those of `opt-22 -passes=aa-eval -evaluate-aa-metadata`.
#[test]
fn accesses_are_apart_by_type_or_by_scope() {
    let globals = Globals::of(
        r#"!0 = !{!"root"}
           !1 = !{!"char", !0, i64 0}
           !2 = !{!"int", !1, i64 0}
           !3 = !{!"float", !1, i64 0}
           !4 = !{!"pair", !2, i64 0, !2, i64 4}
           !10 = !{!1, !1, i64 0}
           !11 = !{!2, !2, i64 0}
           !12 = !{!3, !3, i64 0}
           !13 = !{!4, !2, i64 0}
           !14 = !{!4, !2, i64 4}
           !20 = distinct !{!20}
           !21 = distinct !{!21, !20}
           !22 = distinct !{!22, !20}
           !23 = !{!21}
           !24 = !{!21, !22}"#,
    );
    let by_type =
        |a, b| globals.metadata().are_apart_by_type(&marked(&format!("!tbaa !{a}")), &marked(&format!("!tbaa !{b}")));
    let pairs = [(10, 11), (11, 14), (14, 10), (11, 12), (13, 14), (12, 13)];
    assert_eq!(pairs.map(|(a, b)| by_type(a, b).unwrap()), [false, false, false, true, true, true]);
    assert_eq!(by_type(11, 99), None);
    let by_scope = |a, b| globals.metadata().are_apart_by_scope(&marked(a), &marked(b));
    assert_eq!(by_scope("!alias.scope !23", "!noalias !24"), Some(true));
    assert_eq!(by_scope("!noalias !23", "!alias.scope !24"), Some(false));
}

#[test]
fn an_entity_ends_where_the_next_starts_whatever_the_lines() {
    let globals =
        Globals::of("@a = external global i8 @b = global i32 0, align 8\n@c = global [3 x i8] c\"a\nb\", align 2");
    assert_eq!(["a", "b", "c"].map(|name| globals.get(name).unwrap().align), [1, 8, 2]);
}

#[test]
fn a_packed_struct_gets_the_preferred_alignment_of_structs() {
    let globals = Globals::of(&format!("{AARCH64}@a = global <{{ i8, i32 }}> zeroinitializer"));
    assert_eq!(globals.get("a").unwrap().align, 8);
}

#[test]
fn a_function_has_the_attributes_that_llvm_reads_and_none_from_comments() {
    for (ir, value) in [
        ("define void @f() #0{ ret void } attributes #0={\"k\"=\"1\"}", Some("1")),
        ("define void@f() \"k\" = \"1\" { ret void }", Some("1")),
        ("define void @f() #0 { ret void }\nattributes #0 = { \"k\"=\"1\" } ; was \"k\"=\"2\"", Some("1")),
        ("define void @f() #0 { ret void }\nattributes #0 = { nounwind } ; \"k\"=\"2\"", None),
        ("define void @f() { call void @g() #0 ret void }\nattributes #0 = { \"k\"=\"2\" }", None),
    ] {
        assert_eq!(Globals::of(ir).signature("f").unwrap().attribute("k"), value, "{ir}");
    }
}
