//! What a function, or the command that compiles it, says of its floating point.

use super::FloatFormat;
use crate::Flags;

/// What becomes of a denormal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Denormals {
    /// It is kept.
    #[default]
    Ieee,
    PreserveSign,
    PositiveZero,
    /// Any of those, as the caller has set the machine.
    Dynamic,
}

impl Denormals {
    const ALL: [Denormals; 4] = [Denormals::Ieee, Denormals::PreserveSign, Denormals::PositiveZero, Denormals::Dynamic];

    pub const fn name(self) -> &'static str {
        ["ieee", "preserve-sign", "positive-zero", "dynamic"][self as usize]
    }
}

/// The value of a `"denormal-fp-math"` attribute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DenormalMode {
    pub output: Denormals,
    pub input: Denormals,
}

impl DenormalMode {
    /// `OUTPUT,INPUT`, or one name for both. A name that is not known may mean any mode.
    fn read(text: &str) -> DenormalMode {
        let (output, input) = text.split_once(',').unwrap_or((text, text));
        let kind = |name| Denormals::ALL.into_iter().find(|kind| kind.name() == name).unwrap_or(Denormals::Dynamic);
        DenormalMode { output: kind(output), input: kind(input) }
    }
}

/// AMDGPU's mode register: the `mode` of `machineFunctionInfo`. `llc` takes what a file leaves out as true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HardwareMode {
    pub ieee: bool,
    pub dx10_clamp: bool,
    pub single: DenormalMode,
    /// For halves and doubles.
    pub others: DenormalMode,
}

impl Default for HardwareMode {
    fn default() -> Self {
        HardwareMode { ieee: true, dx10_clamp: true, single: DenormalMode::default(), others: DenormalMode::default() }
    }
}

/// The attributes of a function that bear on floats, or the options of `llc` that stand for them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FloatOptions {
    /// `"denormal-fp-math"`.
    pub denormals: Option<DenormalMode>,
    /// `"denormal-fp-math-f32"`.
    pub denormals_of_single: Option<DenormalMode>,
    /// The fast-math flags that every float instruction has without saying so.
    pub flags: Flags,
}

/// Attributes that are `"true"` or not. Each is also an option of `llc`, after `-enable-`.
const SWITCHES: [(&str, Flags); 5] = [
    ("no-nans-fp-math", Flags::NNAN),
    ("no-infs-fp-math", Flags::NINF),
    ("no-signed-zeros-fp-math", Flags::NSZ),
    ("approx-func-fp-math", Flags::AFN),
    ("unsafe-fp-math", Flags::UNSAFE_MATH),
];
const DENORMALS: &str = "denormal-fp-math";
const DENORMALS_OF_SINGLE: &str = "denormal-fp-math-f32";

impl FloatOptions {
    /// `value` gives that of a string attribute, by its name.
    #[doc(hidden)]
    pub fn of_attributes<T: AsRef<str>>(value: impl Fn(&str) -> Option<T>) -> FloatOptions {
        let mode = |name| value(name).map(|text| DenormalMode::read(text.as_ref()));
        let set = SWITCHES.iter().filter(|(name, _)| value(name).is_some_and(|text| text.as_ref() == "true"));
        FloatOptions {
            denormals: mode(DENORMALS),
            denormals_of_single: mode(DENORMALS_OF_SINGLE),
            flags: set.map(|&(_, flags)| flags).collect(),
        }
    }

    /// What these arguments of `llc` say.
    pub fn of_arguments(args: &[String]) -> FloatOptions {
        let value = |name: &str| option_value(args, name);
        let mut options = FloatOptions::of_attributes(value);
        if value("fp-contract") == Some("fast") {
            options.flags |= Flags::CONTRACT;
        }
        options
    }

    /// As they stand after a function's name in LLVM IR, each after a space.
    pub fn attributes(self) -> String {
        let modes = [(DENORMALS, self.denormals), (DENORMALS_OF_SINGLE, self.denormals_of_single)];
        let modes = modes.into_iter().filter_map(|(name, mode)| {
            mode.map(|mode| format!(" \"{name}\"=\"{},{}\"", mode.output.name(), mode.input.name()))
        });
        let switches = SWITCHES.iter().filter(|(_, flags)| self.flags.contains(*flags));
        modes.chain(switches.map(|(name, _)| format!(" \"{name}\"=\"true\""))).collect()
    }

    /// These, with what they leave open taken from `other`.
    #[must_use]
    pub fn or(self, other: FloatOptions) -> FloatOptions {
        FloatOptions {
            denormals: self.denormals.or(other.denormals),
            denormals_of_single: self.denormals_of_single.or(other.denormals_of_single),
            flags: self.flags | other.flags,
        }
    }

    pub fn denormals_of(self, format: FloatFormat) -> DenormalMode {
        self.denormals_of_single.filter(|_| format == FloatFormat::Single).or(self.denormals).unwrap_or_default()
    }
}

/// The last value that `args` give an option: `-NAME=VALUE` or `-NAME VALUE`, or `true` for `-enable-NAME`.
fn option_value<'a>(args: &'a [String], name: &str) -> Option<&'a str> {
    args.iter().enumerate().rev().find_map(|(index, arg)| {
        let arg = arg.strip_prefix('-')?.trim_start_matches('-');
        let switch = arg.strip_prefix("enable-");
        match switch.unwrap_or(arg).strip_prefix(name)? {
            "" | "=1" if switch.is_some() => Some("true"),
            "" => args.get(index + 1).map(String::as_str),
            rest => rest.strip_prefix('='),
        }
    })
}
