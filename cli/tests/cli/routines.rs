//! The routines of the runtime library, against the host's libgcc and C library.

#![cfg(all(target_arch = "x86_64", target_env = "gnu"))]

use std::fmt::Write;

use mirtv_ir::FloatFormat::{self, Double, Half, Quad, Single};

use crate::harness::{Folder, Ran, has_optional};

/// Names, and their prototype: the result, the arguments, and after `>` a result that is stored through a pointer.
/// `i`, `l` and `t` are integers of 32, 64 and 128 bits, `h`, `f`, `d` and `q` floats, and `c` an `int` of a comparison.
const ROUTINES: &[(&str, &str)] = &[
    ("__multi3 __divti3 __udivti3 __modti3 __umodti3", "t tt"),
    ("__ashlti3 __lshrti3 __ashrti3", "t ti"),
    ("__clzdi2 __ctzdi2 __popcountdi2", "i l"),
    ("__addtf3 __subtf3 __multf3 __divtf3 fmodf128", "q qq"),
    ("__eqtf2 __netf2 __lttf2 __letf2 __gttf2 __getf2 __unordtf2", "c qq"),
    ("__extendsftf2", "q f"),
    ("__extendhfsf2", "f h"),
    ("__trunctfdf2", "d q"),
    ("__truncdfhf2", "h d"),
    ("__fixtfsi __fixunstfsi", "i q"),
    ("__fixdfti __fixunsdfti", "t d"),
    ("__floatsitf __floatunsitf", "q i"),
    ("__floattisf __floatuntisf", "f t"),
    ("sqrtf ceilf floorf rintf nearbyintf truncf roundf roundevenf", "f f"),
    ("sqrtf128 floorf128", "q q"),
    ("exp exp2 exp10 log log2 log10 sin cos tan asin acos atan sinh cosh tanh", "d d"),
    ("fmod pow atan2 copysign fmin fmax", "d dd"),
    ("fmaf", "f fff"),
    ("ldexp", "d di"),
    ("lround lrint llround llrint", "l d"),
    ("frexp", "d d>i"),
    ("modff", "f f>f"),
];

fn format_of(kind: char) -> Option<FloatFormat> {
    [('h', Half), ('f', Single), ('d', Double), ('q', Quad)].into_iter().find(|it| it.0 == kind).map(|it| it.1)
}

/// The width, and the type in C.
fn type_of(kind: char) -> (u32, &'static str) {
    match kind {
        'i' | 'c' => (32, "int"),
        'l' => (64, "long"),
        't' => (128, "__int128"),
        'h' => (16, "_Float16"),
        'f' => (32, "float"),
        'd' => (64, "double"),
        _ => (128, "__float128"),
    }
}

fn edges(kind: char) -> Vec<u128> {
    let mask = u128::MAX >> (128 - type_of(kind).0);
    match format_of(kind) {
        Some(format) => [0.0, 0.7, -2.5, 3.5, f64::INFINITY, f64::NAN].map(|value| format.nearest(value)).into(),
        None => vec![0, 3, 70, mask - 6, mask / 3],
    }
}

struct Call {
    name: &'static str,
    result: char,
    arguments: Vec<(char, u128)>,
    stored: Option<char>,
}

fn calls() -> Vec<Call> {
    let mut calls = Vec::new();
    for (names, prototype) in ROUTINES {
        let (kinds, stored) = prototype[2..].split_once('>').unwrap_or((&prototype[2..], ""));
        let lists = kinds.chars().fold(vec![Vec::new()], |lists, kind| {
            let longer = |list: &Vec<_>, bits| [&list[..], &[(kind, bits)]].concat();
            lists.iter().flat_map(|list| edges(kind).into_iter().map(|bits| longer(list, bits))).collect()
        });
        let (result, stored) = (prototype.chars().next().unwrap(), stored.chars().next());
        for name in names.split(' ') {
            calls.extend(lists.iter().map(|arguments| Call { name, result, arguments: arguments.clone(), stored }));
        }
    }
    calls
}

impl Call {
    /// A function that leaves the result in `$xmm8`, and what is stored in `$xmm9`.
    fn mir(&self, number: usize) -> String {
        let (mut integers, mut floats) = (["rdi", "rsi", "rdx", "rcx"].iter(), ["xmm0", "xmm1", "xmm2"].iter());
        let (mut lines, mut uses) = (Vec::new(), String::new());
        let mut pass = |lines: &mut Vec<String>, register: &str, value: String| {
            lines.extend([format!("%{register}:_{value}"), format!("${register} = COPY %{register}")]);
            write!(uses, ", implicit ${register}").unwrap();
        };
        for &(kind, bits) in &self.arguments {
            if format_of(kind).is_some() {
                pass(&mut lines, floats.next().unwrap(), format!("(s128) = G_CONSTANT i128 {bits}"));
            } else {
                for half in [bits as u64, (bits >> 64) as u64].iter().take(type_of(kind).0.div_ceil(64) as usize) {
                    pass(&mut lines, integers.next().unwrap(), format!("(s64) = G_CONSTANT i64 {half}"));
                }
            }
        }
        if self.stored.is_some() {
            pass(&mut lines, "rdi", "(p0) = G_FRAME_INDEX %stack.0".into());
        }
        let defs = "implicit-def $rax, implicit-def $rdx, implicit-def $xmm0";
        lines.push(format!("CALL64pcrel32 &{}, csr_64{uses}, {defs}", self.name));
        match format_of(self.result) {
            Some(_) => lines.push("%whole:_(s128) = COPY $xmm0".into()),
            None => {
                lines.push("%a:_(s64) = COPY $rax;%d:_(s64) = COPY $rdx;%whole:_(s128) = G_MERGE_VALUES %a, %d".into())
            }
        }
        let mask = u128::MAX >> (128 - type_of(self.result).0);
        lines.push(format!("%mask:_(s128) = G_CONSTANT i128 {mask};%r:_(s128) = G_AND %whole, %mask;$xmm8 = COPY %r"));
        if self.stored.is_some() {
            lines.push("%stored:_(s128) = G_ZEXTLOAD %rdi :: (load (s32));$xmm9 = COPY %stored".into());
        }
        let body = lines.join(";").replace(';', "\n    ");
        format!(
            "---\nname: f{number}\nstack:\n  - {{ id: 0, size: 4, alignment: 4 }}\nbody: |\n  bb.0:\n    {body}\n...\n"
        )
    }

    /// A block that prints the same two.
    fn c(&self) -> String {
        let [mut types, mut values] = [Vec::new(), Vec::new()];
        for &(kind, bits) in &self.arguments {
            let ty = type_of(kind).1;
            types.push(ty.to_owned());
            values.push(format!("AS({ty}, {:#x}ul, {:#x}ul)", bits >> 64, bits as u64));
        }
        types.extend(self.stored.map(|_| "void *".to_owned()));
        values.extend(self.stored.map(|_| "&stored".to_owned()));
        let (name, result, types, values) = (self.name, type_of(self.result).1, types.join(", "), values.join(", "));
        format!("{{ {result} {name}({types}); unsigned stored = 0; SHOW({result}, {name}({values}), stored); }}\n")
    }

    /// Where C specifies no one value, whether both have a right one.
    fn agrees(&self, ours: u128, host: u128) -> bool {
        let signs = [ours, host].map(|bits| (bits as i32).signum());
        let same_side = |test: fn(i32) -> bool| test(signs[0]) == test(signs[1]);
        match (format_of(self.result), &self.name[2..]) {
            (Some(format), _) if format.is_nan(host) => format.is_nan(ours),
            // The libraries' accuracy differs.
            (Some(Double), _) if self.arguments.len() == 1 && self.stored.is_none() || self.name == "pow" => {
                ours.abs_diff(host) <= if self.name.starts_with("__") { 0 } else { 4 }
            }
            (None, "lttf2" | "getf2") => same_side(|sign| sign < 0),
            (None, "letf2" | "gttf2") => same_side(|sign| sign > 0),
            (None, _) if self.result == 'c' => same_side(|sign| sign == 0),
            // Out of range, rounding gives any value.
            (None, _) if self.result == 'l' && host == 1 << 63 => true,
            _ => ours == host,
        }
    }
}

const PRELUDE: &str = r#"
int printf(const char *, ...);
#define AS(type, high, low) ((union { unsigned long halves[2]; type value; }){{low, high}}).value
#define SHOW(type, call, stored) union { unsigned long halves[2]; type value; } r = {0}; r.value = call; \
  printf("%lx%016lx %x\n", r.halves[1], r.halves[0], stored)
"#;

#[test]
fn each_routine_gives_what_the_hosts_does() {
    let Some(folder) = has_optional("cc").then(Folder::new) else { return };
    let calls = calls();
    folder.write("a.mir", calls.iter().enumerate().map(|(number, call)| call.mir(number)).collect::<String>());
    let runs = folder.run("run a.mir --triple x86_64-linux-gnu --json").json();
    assert_eq!(runs.len(), calls.len());
    let number = |text: &str| u128::from_str_radix(text.trim_start_matches("0x"), 16).ok();
    let output = |run: &serde_json::Value, register| number(run["outputs"][register].as_str()?);
    // The others are undefined, or give poison.
    let defined: Vec<_> = calls.iter().zip(&runs).filter(|(_, run)| output(run, "$xmm8").is_some()).collect();
    let untried = calls.iter().find(|call| defined.iter().all(|(other, _)| other.name != call.name));
    assert_eq!(untried.map(|call| call.name), None);

    let blocks: String = defined.iter().map(|(call, _)| call.c()).collect();
    folder.write("a.c", format!("{PRELUDE}int main(void) {{\n{blocks}}}\n"));
    let built = Ran::of(folder.command("cc").args(["-w", "-fno-builtin", "a.c", "-lm"]));
    // Older compilers have no halves.
    if built.status != 0 && built.stderr.contains("_Float16") {
        return;
    }
    built.exits(0);
    let printed = Ran::of(&mut folder.command(folder.path("a.out").to_str().unwrap())).exits(0).stdout;
    assert_eq!(printed.lines().count(), defined.len());
    let mut wrong = Vec::new();
    for ((call, run), line) in defined.into_iter().zip(printed.lines()) {
        let (result, stored) = line.split_once(' ').unwrap();
        let (ours, host) = (output(run, "$xmm8").unwrap(), number(result).unwrap());
        // Beside an infinity or a NaN, what is stored is not specified, or is a NaN.
        let is_finite = format_of(call.result).is_some_and(|it| host & it.infinity() != it.infinity());
        let stores_alike = call.stored.is_none() || !is_finite || output(run, "$xmm9") == number(stored);
        if !call.agrees(ours, host) || !stores_alike {
            wrong.push(format!("{} {:x?}: {} and {line}", call.name, call.arguments, run["outputs"]));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
