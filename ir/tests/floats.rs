//! Float constants, types and modes in the text of MIR.

use mirtv_ir::{Denormals, Flags, FloatFormat, FloatOptions, Function, Module, Operand, Target, parse, verify};

fn read(text: &str) -> Function {
    parse(text, &Target::default()).unwrap().functions.remove(0)
}

fn constant(text: &str) -> Operand {
    read(&format!("name: f\nbody: |\n  %0:_(s32) = G_FCONSTANT {text}\n")).blocks[0].insts[0].operands[0].clone()
}

#[test]
fn constants_have_the_bits_that_llvm_gives_them() {
    use FloatFormat::*;
    for (text, format, bits) in [
        ("float 1.000000e+00", Single, 0x3f80_0000),
        ("float -0.0", Single, 0x8000_0000),
        ("float 0x7FF4000000000000", Single, 0x7fa0_0000),
        ("float 0x36A0000000000000", Single, 1),
        ("double 0x7FF0000000000001", Double, 0x7ff0_0000_0000_0001),
        ("double 1.000000e-01", Double, 0x3fb9_9999_9999_999a),
        ("half 0xH3C00", Half, 0x3c00),
        ("half 1.5", Half, 0x3e00),
        ("bfloat 0xR3F80", BFloat, 0x3f80),
        ("fp128 0xL00000000000000013FFF000000000000", Quad, 0x3fff << 112 | 1),
    ] {
        assert_eq!(constant(text), Operand::float(format, bits), "{text}");
    }
    for text in ["float 0.1", "float 0x7FF0000000000001", "float 1", "half 0xR3F80", "x86_fp80 0xK3FFF8000000000000000"]
    {
        assert_eq!(constant(text), Operand::Other(text.into()));
    }
}

#[test]
fn a_printed_constant_reads_the_same() {
    let (function, mut seed) = (Function::default(), 1u128);
    for &format in FloatFormat::ALL {
        for round in 0..2000 {
            seed = seed.wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645).wrapping_add(1);
            let bits = (seed >> (128 - format.bits())) & u128::MAX << (round % format.bits());
            let operand = Operand::float(format, if round % 7 == 0 { bits | format.infinity() } else { bits });
            assert_eq!(constant(&function.display_operand(&operand)), operand);
        }
    }
}

#[test]
fn half_and_bfloat_stay_apart() {
    let function = read("name: f\nbody: |\n  %0:_(<2 x bf16>) = G_IMPLICIT_DEF\n  %1:_(<2 x f16>) = G_BITCAST %0\n");
    verify(&function).unwrap();
    let formats = |function: &Function| Vec::from_iter(function.regs.iter().map(|reg| FloatFormat::of(reg.ty?)));
    assert_eq!(formats(&function), [Some(FloatFormat::BFloat), Some(FloatFormat::Half)]);
    assert_eq!(formats(&read(&function.to_string())), formats(&function));
}

#[test]
fn modes_come_from_attributes_and_from_the_machine() {
    let function = read(concat!(
        "--- |\n  define void @f() #0 { ret void }\n",
        "  attributes #0 = { \"denormal-fp-math-f32\"=\"preserve-sign,dynamic\" \"no-nans-fp-math\"=\"true\" ",
        "\"no-infs-fp-math\"=\"false\" }\n...\n---\nname: f\n",
        "machineFunctionInfo:\n  mode:\n    ieee: false\n    fp32-input-denormals: false\nbody: |\n  bb.0:\n",
    ));
    let (floats, hardware) = (function.properties.floats, function.properties.hardware_mode);
    let single = floats.denormals_of(FloatFormat::Single);
    assert_eq!((single.output, single.input), (Denormals::PreserveSign, Denormals::Dynamic));
    assert_eq!((floats.denormals_of(FloatFormat::Double).input, floats.flags), (Denormals::Ieee, Flags::NNAN));
    assert_eq!((hardware.ieee, hardware.dx10_clamp), (false, true));
    assert_eq!((hardware.single.input, hardware.single.output), (Denormals::PreserveSign, Denormals::Ieee));
    assert_eq!(read(&Module::stating_target(vec![function.clone()]).to_string()).properties, function.properties);
}

#[test]
fn arguments_of_llc_stand_for_attributes() {
    let of = |args: &str| FloatOptions::of_arguments(&Vec::from_iter(args.split(' ').map(String::from)));
    assert_eq!(of("-O0 --enable-no-nans-fp-math -fp-contract fast").flags, Flags::NNAN | Flags::CONTRACT);
    assert_eq!(of("-enable-no-nans-fp-math=false -fp-contract=on"), FloatOptions::default());
    let options = of("-denormal-fp-math-f32=positive-zero");
    assert_eq!((options.denormals, options.denormals_of(FloatFormat::Single).input), (None, Denormals::PositiveZero));
}

#[test]
fn floats_are_shown_as_numbers() {
    let shown =
        [0x8000_0000, 0x3fc0_0000, 0x7f80_0000, 0xffc0_0000, 0x7f80_0001, 1].map(|bits| FloatFormat::Single.show(bits));
    assert_eq!(shown, ["-0.0", "1.5", "inf", "-nan", "snan", "1e-45"]);
    assert_eq!(FloatFormat::Quad.show(0x3fff << 112), "1.0");
}

#[test]
fn attributes_are_read_however_they_are_laid_out() {
    const FLUSH: &str = r#""denormal-fp-math"="preserve-sign,preserve-sign""#;
    let attributes = |ir: &str| {
        let text = format!(
            "--- |\n  {}\n...\n---\nname: f\nbody: |\n  bb.0:\n",
            ir.replace("FLUSH", FLUSH).replace('\n', "\n  ")
        );
        parse(&text, &Target::default()).unwrap().functions[0].properties.floats.attributes().trim().to_owned()
    };
    let flushing = [
        "define void @f() \"denormal-fp-math\" = \"preserve-sign\" { unreachable }",
        "define void @f({ i32 } %a,\n  i32 %b) ; a comment {\n#0 {\nunreachable }\nattributes #0 = {\n  nounwind\n  FLUSH }",
        "define void @f() #0 { unreachable }\nattributes #0 = { \"denormal-fp-math\"=\"ieee\" FLUSH }",
        "define void @f() #0 { unreachable }\nattributes #0 = { memory(none) denormal_fpenv(preservesign) }",
    ];
    flushing.into_iter().for_each(|ir| assert_eq!(attributes(ir), FLUSH, "{ir}"));
    let plain = [
        "define void @f() { ; FLUSH\nunreachable }",
        "define void @f() { call void @f() #0  unreachable }\nattributes #0 = { FLUSH }",
        "define void @f(i32 FLUSH %a) { unreachable }",
    ];
    plain.into_iter().for_each(|ir| assert_eq!(attributes(ir), "", "{ir}"));
    let of_singles = attributes("define void @f() denormal_fpenv(float: positivezero|dynamic) { unreachable }");
    assert_eq!(of_singles, r#""denormal-fp-math-f32"="positive-zero,dynamic""#);
}
