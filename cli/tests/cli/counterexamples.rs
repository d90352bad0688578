//! What the text says of a miscompile and of what is not modelled.

use crate::harness::{Folder, Ran, function};

fn check(before: &str, after: &str) -> Ran {
    let folder = Folder::new();
    folder.write("a.mir", function("f", before)).write("b.mir", function("f", after)).run("check a.mir b.mir")
}

#[test]
fn the_first_wrong_line_is_marked() {
    const SOURCE: &str =
        "%a:_(s32) = G_XOR %x, %y;%b:_(s32) = G_SUB %a, %y;%c:_(s32) = G_ADD %b, %x;%r:_(s32) = COPY %c";
    const STORE: &str =
        "%p:_(p3) = G_INTTOPTR %x;%r:_(s32) = G_SUB %x, %y;G_STORE %r, %p :: (store (s32), addrspace 3)";
    for (before, old, new, marked) in [
        (SOURCE, "G_XOR", "G_OR", "G_OR"),
        (SOURCE, "G_SUB %a, %y", "G_SUB %y, %a", "G_SUB"),
        (SOURCE, "G_ADD %b, %x", "G_ADD %b, %b", "G_ADD"),
        (SOURCE, "G_SUB", "nuw G_SUB", "nuw G_SUB"),
        (SOURCE, "%b:_(s32) =", "%q:_(s32) = G_UDIV %x, %y;%b:_(s32) =", "G_UDIV"),
        (STORE, "G_INTTOPTR %x", "G_INTTOPTR %y", "G_STORE"),
        (STORE, "G_STORE %r", "%w:_(s32) = G_MUL %x, %y;G_STORE %w", "G_MUL"),
    ] {
        let ran = check(before, &before.replace(old, new)).exits(1);
        let lines: Vec<&str> = ran.stdout.lines().filter(|line| line.ends_with("<-- first goes wrong here")).collect();
        assert!(matches!(lines[..], [line] if line.contains(marked)), "{new}:\n{}", ran.stdout);
    }
}

#[test]
fn a_broken_rule_is_told_as_one() {
    let ran = check("%r:_(s32) = COPY %x", "%q:_(s32) = G_UDIV %x, %y;%r:_(s32) = COPY %x").exits(1);
    assert!(!ran.says("violates    the rule \"no undefined behaviour\"").stdout.contains("broken"));
}

#[test]
fn each_wrong_place_is_named_once() {
    let places = |body: &str| {
        let ran = check(body, &body.replace("G_SUB", "G_ADD")).exits(1);
        let rows = ran.stdout.lines().filter_map(|line| line.strip_prefix("  expected    ")?.split(" = ").next());
        Vec::from_iter(rows.map(str::to_owned))
    };
    let wide = "%w:_(s32) = G_SUB %x, %y;%v:_(s64) = G_MERGE_VALUES %w, %w;$vgpr2_vgpr3 = COPY %v;$vgpr2 = COPY %w;%r:_(s32) = COPY %x";
    assert_eq!(places(wide), ["$vgpr2_vgpr3"]);
    let store = "G_STORE %w, %p :: (store (s32), addrspace 3)";
    let narrow = store.replace("s32", "s16");
    assert_eq!(
        places(&format!("%w:_(s32) = G_SUB %x, %y;%p:_(p3) = G_INTTOPTR %x;{narrow};{store};%r:_(s32) = COPY %x")),
        ["p3[0x0]"]
    );
    let sinks = "%w:_(s32) = G_SUB %x, %y;S_NOP 0, implicit %w;S_NOP 0, implicit %w;%r:_(s32) = COPY %x";
    assert_eq!(places(sinks), ["S_NOP operand 1", "S_NOP operand 1 (2)"]);
}

#[test]
fn what_is_not_modelled_is_named() {
    for (body, words) in [
        ("%r:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.ds.swizzle), %x", "the intrinsic llvm.amdgcn.ds.swizzle"),
        ("%r:_(s32) = G_ADD %x, %y, implicit $m0", "operand 2, `implicit $m0`"),
    ] {
        check(body, body).exits(3).says(words);
    }
    let folder = Folder::new();
    folder.write("a.mir", "%0:gpr32 = COPY $a0\n%1:gpr32 = ADDu %0, %0\n$v0 = COPY %1\n");
    let ran = folder.run("check a.mir a.mir --triple mipsel").exits(3);
    ran.says("ADDu: this opcode is not modelled; on this target, stop before instruction-select");
}
