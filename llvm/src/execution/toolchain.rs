//! The programs that compile, link and run code for one architecture.

use std::env;
use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use mirtv_ir::Target;
use mirtv_process::{Limits, Output};
use object::{Architecture, Object as _, ObjectSymbol};

use super::driver::{DATA, ENTRY, Machine};
use super::launcher::{Emulator, Launcher};
use super::{Program, RESERVED};
use crate::{Error, Llc, process};

const TOOL_LIMITS: Limits = process::limits(Duration::from_secs(60), Some(4 << 30));
/// For a QEMU before 8.2, which has no CPU `max` for RISC-V.
const OLD_RISCV_EXTENSIONS: &str = "zba=true,zbb=true,zbc=true,zbs=true,zbkb=true,zbkx=true,Zfh=true,v=true";
/// The bits of a RISC-V vector register.
const VLEN: u32 = 256;
/// Flags of an ELF header.
const EF_RISCV_FLOAT_ABI: u32 = 0x6;
const EF_RISCV_FLOAT_ABI_SINGLE: u32 = 0x2;
const EF_RISCV_FLOAT_ABI_DOUBLE: u32 = 0x4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// As text or as bitcode.
    Ir,
    Mir,
}

/// An ELF object file.
pub struct Object {
    bytes: Vec<u8>,
    undefined: Vec<String>,
    riscv_flags: Option<u32>,
}

impl Object {
    fn read(bytes: Vec<u8>) -> Result<Object, Error> {
        let file = object::File::parse(&*bytes).map_err(|_| Error::new("only code in ELF objects can be run"))?;
        let undefined = file.symbols().filter(ObjectSymbol::is_undefined).filter_map(|symbol| symbol.name().ok());
        let undefined = undefined.filter(|name| !name.is_empty()).map(str::to_owned).collect();
        let riscv_flags = match (file.architecture(), file.flags()) {
            (Architecture::Riscv32 | Architecture::Riscv64, object::FileFlags::Elf { e_flags, .. }) => Some(e_flags.0),
            _ => None,
        };
        Ok(Object { bytes, undefined, riscv_flags })
    }

    /// The symbols that [`Toolchain::link`] needs an address for.
    pub fn undefined_symbols(&self) -> &[String] {
        &self.undefined
    }
}

/// An `llc` with an assembler, a linker and, unless the host can run the code, QEMU.
#[derive(Clone, Debug)]
pub struct Toolchain {
    llc: Llc,
    machine: Machine,
    assembler: PathBuf,
    linker: PathBuf,
    emulator: Option<Emulator>,
}

impl Toolchain {
    /// Takes `llvm-mc` and `ld.lld` from beside `llc` or with its suffix, or else any on the `PATH`.
    pub fn find(llc: &Llc, target: &Target) -> Result<Toolchain, Error> {
        let Some(machine) = Machine::of(target) else {
            return Err(Error::new(format!("code for {} cannot be run here", target.triple())));
        };
        let (assembler, linker) = (companion(llc, "llvm-mc")?, companion(llc, "ld.lld")?);
        let toolchain = Toolchain { llc: llc.clone(), machine, assembler, linker, emulator: None };
        if is_host(machine) { Ok(toolchain) } else { toolchain.emulated() }
    }

    /// Runs the code under QEMU, even on a host of its architecture.
    pub fn emulated(self) -> Result<Toolchain, Error> {
        let name = format!("qemu-{}", self.machine.name());
        let program = on_path(&name).ok_or_else(|| missing(&name))?;
        let cpu = match self.machine {
            Machine::AArch64 | Machine::X86_64 => "max".to_owned(),
            Machine::RiscV32 | Machine::RiscV64 => {
                let cpus = mirtv_process::run(Command::new(&program).args(["-cpu", "help"]), b"", TOOL_LIMITS);
                let cpus = cpus.map_err(|error| Error::new(format!("cannot run `{name}`: {error}")))?.into_text();
                if cpus.stdout.split_whitespace().any(|cpu| cpu == "max") {
                    format!("max,vlen={VLEN}")
                } else {
                    format!("rv{},{OLD_RISCV_EXTENSIONS},vlen={VLEN}", 8 * self.machine.word_bytes())
                }
            }
        };
        Ok(Toolchain { emulator: Some(Emulator { program, cpu }), ..self })
    }

    /// Runs `llc` to the end, with its own arguments and then `args`. It gets ten times its time for one function.
    pub fn compile(&self, input: &[u8], language: Language, target: &Target, args: &[&str]) -> Result<Object, Error> {
        let args = [args, &["-filetype=obj"]].concat();
        Object::read(self.run_llc(input, language, target, &args)?.stdout)
    }

    pub(super) fn run_llc(
        &self,
        input: &[u8],
        language: Language,
        target: &Target,
        args: &[&str],
    ) -> Result<Output<Vec<u8>>, Error> {
        let llc = self.llc.clone().with_args(args.iter().map(|&arg| arg.to_owned()));
        let mut command = llc.command(target);
        command.args(["-x", if language == Language::Mir { "mir" } else { "ir" }]);
        let output = llc.run_binary(&mut command, input, llc.patience().saturating_mul(10))?;
        llc.check_cpu(&output, target)?;
        match llc.failure(&output) {
            Some(why) => Err(Error::in_input(why, &output.stderr)),
            None => Ok(output),
        }
    }

    /// Adds the driver. `symbols` gives the address of each that the object leaves undefined.
    pub fn link(&self, object: &Object, symbols: &[(&str, u64)]) -> Result<Program, Error> {
        let unwritable = |error| Error::new(format!("cannot write a temporary file: {error}"));
        let folder = tempfile::tempdir().map_err(unwritable)?;
        fs::write(folder.path().join("code.o"), &object.bytes).map_err(unwritable)?;

        // As assembly, since the linker's `--defsym` takes only plain names.
        let mut assembly = self.machine.assembly();
        for (name, address) in symbols {
            if name.contains(|letter: char| letter.is_control() || matches!(letter, '"' | '\\')) {
                return Err(Error::new(format!("the symbol {name:?} cannot be defined")));
            }
            assembly += &format!(".globl \"{name}\"\n.set \"{name}\", {address:#x}\n");
        }
        let mut assemble = Command::new(&self.assembler);
        assemble.arg(format!("-triple={}", self.machine.name())).args(["-filetype=obj", "-o", "driver.o"]);
        if let Some(flags) = object.riscv_flags {
            assemble.args(["-mattr=+d", &format!("-target-abi={}", riscv_abi(self.machine, flags))]);
        }
        run_tool(assemble.current_dir(&folder), assembly.as_bytes())?;

        let mut link = Command::new(&self.linker);
        link.args(["--threads=1", "--no-relax", "--discard-none", "-e", ENTRY]);
        link.args(["driver.o", "code.o", "-o", Program::FILE, "-T", "layout"]);
        fs::write(folder.path().join("layout"), layout()).map_err(unwritable)?;
        run_tool(link.current_dir(&folder), b"")?;
        Program::open(Launcher { machine: self.machine, emulator: self.emulator.clone() }, folder)
    }
}

/// The linker's script. Code, constants and variables get pages of their own, of any size that a system may have.
fn layout() -> String {
    let start = RESERVED.start;
    format!(
        "SECTIONS {{
            .text {start:#x} : {{ *(.text .text.*) }}
            .rodata ALIGN(0x10000) : {{ *(.rodata .rodata.* .srodata .srodata.* .data.rel.ro .data.rel.ro.*) }}
            .data ALIGN(0x10000) : {{ *(.data .data.* .sdata .sdata.* .got .got.*) }}
            .bss : {{ *(.bss .bss.* .sbss .sbss.* COMMON) }}
            .mirtv {DATA:#x} : {{ *(.mirtv) }}
            /DISCARD/ : {{ *(.eh_frame) }}
        }}"
    )
}

/// The linker refuses objects whose headers state different ways to pass floats.
fn riscv_abi(machine: Machine, flags: u32) -> String {
    let integers = if machine == Machine::RiscV32 { "ilp32" } else { "lp64" };
    let floats = match flags & EF_RISCV_FLOAT_ABI {
        EF_RISCV_FLOAT_ABI_SINGLE => "f",
        EF_RISCV_FLOAT_ABI_DOUBLE => "d",
        _ => "",
    };
    format!("{integers}{floats}")
}

/// Whether the host can run such code itself. The driver for X86 needs AVX.
fn is_host(machine: Machine) -> bool {
    #[cfg(target_arch = "x86_64")]
    if !std::arch::is_x86_feature_detected!("avx2") {
        return false;
    }
    machine.name() == env::consts::ARCH
}

fn run_tool(command: &mut Command, input: &[u8]) -> Result<(), Error> {
    let program = Path::new(command.get_program()).display().to_string();
    let output = mirtv_process::run(command, input, TOOL_LIMITS);
    let output = output.map_err(|error| Error::new(format!("cannot run `{program}`: {error}")))?;
    match output.status {
        Some(status) if status.success() => Ok(()),
        Some(_) => {
            let cause = output.stderr.lines().find_map(|line| Some(line.split_once("error: ")?.1));
            Err(Error::new(format!("`{program}` failed: {}", cause.unwrap_or(output.stderr.trim()))))
        }
        None => Err(Error::new(format!("`{program}` gave no answer"))),
    }
}

/// The program `name` of the same LLVM as `llc`, or else of any.
fn companion(llc: &Llc, name: &str) -> Result<PathBuf, Error> {
    let file = llc.program().file_name().and_then(|file| file.to_str());
    let suffix = file.and_then(|file| file.strip_prefix("llc")).unwrap_or("");
    let of_release = llc.release().map(|release| format!("{name}-{release}"));
    let names: Vec<String> =
        [Some(format!("{name}{suffix}")), of_release, Some(name.to_owned())].into_iter().flatten().collect();
    let folder = llc.program().parent().filter(|folder| !folder.as_os_str().is_empty());
    let beside = || names.iter().find_map(|name| existing(&folder?.join(name)));
    let numbered = || (14..=40).rev().find_map(|release| on_path(&format!("{name}-{release}")));
    beside().or_else(|| names.iter().find_map(|name| on_path(name))).or_else(numbered).ok_or_else(|| missing(name))
}

fn on_path(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).find_map(|folder| existing(&folder.join(name)))
}

/// As an absolute path, since tools run in a folder of their own.
fn existing(file: &Path) -> Option<PathBuf> {
    path::absolute(file).ok().filter(|file| file.is_file())
}

fn missing(name: &str) -> Error {
    Error::new(format!("there is no {name}"))
}
