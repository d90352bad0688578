//! LLVM's dialect of YAML. `llc` reads each form that is accepted here, and in the same way.

use mirtv_ir::{Error, Function, Module, Target, parse, stated_target};

const IR: &str = "--- |\n  target triple = \"aarch64\"\n\n  define void @f() { ret void }\n";
const BODY: &str = "body: |\n  bb.0:\n    $w0 = COPY $w1\n";

fn read(text: &str) -> Result<Module, Error> {
    parse(text, &Target::default())
}

fn with_keys(keys: &str) -> Function {
    let module = read(&format!("---\nname: f\n{keys}\n{BODY}")).unwrap_or_else(|error| panic!("{keys}: {error:?}"));
    assert_eq!(read(&module.to_string()).as_ref(), Ok(&module));
    module.functions[0].clone()
}

#[test]
fn a_function_follows_the_ir_with_or_without_markers() {
    let usual = read(&format!("{IR}...\n---\nname: f\n{BODY}")).unwrap();
    assert_eq!(usual.ir.as_deref(), Some("target triple = \"aarch64\"\n\ndefine void @f() { ret void }"));
    assert_eq!(usual.functions[0].display_insts(), ["$w0 = COPY $w1"]);
    for text in [
        format!("{IR}name: f\n{BODY}"),
        format!("{IR}# a comment\n{BODY}name: f"),
        format!("{IR}...\nname: f\n{BODY}"),
        format!("%YAML 1.2\n{IR}...\n%YAML 1.2\n---\nname: f\n{BODY}"),
        format!("{}name: f\n{BODY}", IR.replace('|', "!!str |2- # a comment")),
        format!("{}name: f\n{BODY}", IR.replace('|', ">").replace("\n\n", "\n\n\n")),
        format!("{IR}name: f\n{}", BODY.replace('|', "# a|b\n  |")),
    ] {
        assert_eq!(read(&text).as_ref(), Ok(&usual), "{text}");
        assert_eq!(stated_target(&text).triple(), "aarch64");
    }
    assert_eq!(read(&format!("{IR}name: f\n{BODY}")).unwrap().functions[0].blocks[0].insts[0].line, 8);
    assert_eq!(read(&format!("{BODY}name: f")).unwrap().functions[0].name, "f");
}

#[test]
fn text_that_falls_out_of_a_block_is_refused() {
    for (text, line) in [
        (format!("{IR} attributes #0 = {{ }}\n---\nname: f"), 5),
        (format!("{IR}# a comment\n  declare void @g()\n---\nname: f"), 6),
        (format!("{IR}  ; \0\n---\nname: f"), 5),
        (format!("name: f\n{BODY} $w1 = COPY $w2\n"), 5),
        (format!("name: f\n{BODY}# a comment\n    $w1 = COPY $w2\n"), 6),
        (format!("name: f\n{BODY}bb.1:\n  $w1 = COPY $w2\n"), 5),
        (format!("name: f\n{BODY}{BODY}"), 5),
        (format!("name: f\n{BODY}... $w1 = COPY $w2\n"), 5),
    ] {
        assert_eq!(read(&text).map_err(|error| error.line), Err(line), "{text}");
    }
}

#[test]
fn call_sites_hold_dashed_lists_inside_braces() {
    let written = "\
callSites:
  - { bb: 0, offset: 1, fwdArgRegs:
      - { arg: 0, reg: '$w0' } }
  - { bb: 0, offset: 2, fwdArgRegs:
      - { arg: 0, reg: '$w0' }
      - { arg: 1, reg: '$w1' }, calleeTypeIds:
      [ 7 ] }";
    let standard = "\
        callSites: - { bb: 0, offset: 1, fwdArgRegs: [ { arg: 0, reg: '$w0' } ]} \
        - { bb: 0, offset: 2, fwdArgRegs: [ { arg: 0, reg: '$w0' } , { arg: 1, reg: '$w1' }], calleeTypeIds: [ 7 ] }";
    let texts = "a: |\n  { it's\nb: 'it''s [, - ,'\nc: x [ y";
    let kept = with_keys(&format!("{texts}\n{written}")).other_keys;
    assert_eq!(kept[..3], with_keys(texts).other_keys);
    assert_eq!(Vec::from_iter(kept[3].1.split_whitespace()).join(" "), standard);
}

#[test]
fn a_list_means_the_same_however_loosely_it_is_written() {
    let usual = with_keys("stack:\n  - { id: 0, name: '', size: 8, offset: -16 }");
    assert_eq!((usual.stack[0].size, usual.stack[0].offset), (8, -16));
    for keys in [
        "stack: [\n{ id: 0, name: '',\nsize: 8, offset: -16 }\n]",
        "stack:\n  - { id: 0, name: '',\n  size: 8,\n\toffset: -16 }",
        "stack:\n  - { id: 0,, name: ''\n      size: 8, offset: -16, }# a comment",
        "stack:\n  - { id: 0x0, name: '', size: 010, offset: -0b10000 }",
        "fixedStack: null\nstack:\n- { id: 0, name: '', size: 0o10, offset: -0x10 }",
    ] {
        assert_eq!(with_keys(keys), usual, "{keys}");
    }
}

#[test]
fn a_flag_has_many_spellings() {
    for (word, value) in [("yes", true), ("True", true), ("ON", true), ("n", false), ("Off", false)] {
        assert_eq!(with_keys(&format!("legalized: {word}")).properties.legalized, value);
    }
}

#[test]
fn a_key_is_passed_on_however_it_is_written() {
    for text in ["name: f\n\"alignment\": 4", "name: f\n? alignment\n: 4", "{ name: f,\n  alignment: 4,\n}"] {
        assert_eq!(read(text).unwrap().functions[0].other_keys, [("alignment".into(), "alignment: 4".into())]);
    }
}

#[test]
fn a_fault_after_a_loose_form_is_the_one_reported() {
    let error = read("name: f\nstack: [\n{ id: 0 },\n{ id: 1, size: big }\n]").unwrap_err();
    assert_eq!((error.line, &*error.message), (4, "expected a size, found `big`"));
}

#[test]
fn a_printed_list_of_registers_reads_as_any_other_list_does() {
    let lists = [
        "  - { id: 0, class: vgpr_32 }\n  - { id: 1, class: _, preferred-register: '' }\n",
        "  - { id: 7, class: sgpr, preferred-register: '', flags: [  ] }\n\n  - { id: 010, class: _ }\n",
        "  - { id: 0, class: vgpr }\n  - { id: 0, class: sgpr }\n",
        "  - { id: 99999999999, class: vgpr }\n",
        "  - { id: 0, class: vgpr }\nregisters: []\n",
        "  - { id: 0, class: vgpr }\n# a comment\n  - { id: 1, class: vgpr }\n",
    ];
    let mut counts = [0; 2];
    for list in lists {
        let printed = format!("name: f\nalignment: 4\nregisters:\n{list}frameInfo:\n  maxAlignment: 1\n{BODY}");
        assert_eq!(read(&printed), read(&printed.replace("{ id", "{  id")), "{list}");
        assert_eq!(read(&printed), read(&printed.replace('\n', "\r\n")), "{list}");
        counts[usize::from(read(&printed).is_ok())] += 1;
    }
    assert_eq!(counts, [3, 3]);
}
