//! Reading files, and errors that point into them.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use mirtv_frontend::Program;
use mirtv_ir::{Module, Target, limits, parse, verify};
use mirtv_llvm::Llc;
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use crate::memory::InUse;
use crate::text::plain;

/// A file's name, as the user gave it, and its text.
pub(crate) struct Source {
    pub name: String,
    pub text: String,
    _in_use: InUse,
}

impl Source {
    /// `-` is standard input.
    pub(crate) fn read(path: &Path) -> Result<Source> {
        Ok(Source::new(path, bytes(path)?))
    }

    pub(crate) fn new(path: &Path, bytes: Vec<u8>) -> Source {
        let name = path.display().to_string();
        let _in_use = InUse::new(&name);
        // Bytes outside UTF-8 can only be in comments and names, where they do no harm.
        let text = String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
        Source { name, text, _in_use }
    }

    pub(crate) fn is_ir(&self) -> bool {
        Format::of(Path::new(&self.name)) == Some(Format::Ir)
    }

    pub(crate) fn stated_target(&self) -> Target {
        if self.is_ir() { mirtv_ir::ir_target(&self.text) } else { mirtv_ir::stated_target(&self.text) }
    }

    /// LLVM IR that defines at least one function.
    pub(crate) fn program(&self) -> Result<Program> {
        let program =
            Program::read(&self.text).map_err(|error| self.error(error.line, error.column, &error.message))?;
        ensure!(program.definitions().next().is_some(), "{}: the file holds no function", plain(&self.name));
        Ok(program)
    }

    /// At least one function, each well typed and in SSA form.
    pub(crate) fn module(&self, target: &Target) -> Result<Module> {
        let module = self.parse(target)?;
        self.verify(&module)?;
        Ok(module)
    }

    /// Like [`Source::module`], but a `.ll` file goes through `llc`'s IR translator first.
    pub(crate) fn module_or_ir(&self, target: &Target, llc: Option<&Llc>) -> Result<Module> {
        let Some(llc) = llc.filter(|_| self.is_ir()) else { return self.module(target) };
        self.with_functions(llc.translate(&self.text, target).with_context(|| plain(&self.name))?)
    }

    /// At least one function, not yet verified.
    pub(crate) fn parse(&self, target: &Target) -> Result<Module> {
        ensure!(!self.is_ir(), "{}: this is LLVM IR, where MIR is expected", plain(&self.name));
        let module = parse(&self.text, target).map_err(|error| self.error(error.line, error.column, &error.message))?;
        self.with_functions(module)
    }

    fn with_functions(&self, module: Module) -> Result<Module> {
        ensure!(!module.functions.is_empty(), "{}: the file holds no function", plain(&self.name));
        Ok(module)
    }

    /// Acts on `--function`.
    pub(crate) fn keep_only(&self, name: Option<&str>, module: &mut Module) -> Result<()> {
        let Some(name) = name else { return Ok(()) };
        module.functions.retain(|function| function.name == name);
        ensure!(!module.functions.is_empty(), "{} has no function {}", plain(&self.name), plain(name));
        Ok(())
    }

    pub(crate) fn verify(&self, module: &Module) -> Result<()> {
        let fault = module.functions.par_iter().find_map_first(|function| verify(function).err());
        fault.map_or(Ok(()), |error| Err(self.error(error.line, error.column, &error.message)))
    }

    /// A message with its place and the line there. `line` and `column` count from 1, and are 0 where not known.
    pub(crate) fn error(&self, line: u32, column: u32, message: &str) -> anyhow::Error {
        let (name, message) = (plain(&self.name), plain(&abridged(message)));
        let Some(index) = (line as usize).checked_sub(1) else { return anyhow!("{name}: {message}") };
        let text = self.text.trim_start_matches('\u{feff}').lines().nth(index).unwrap_or("");
        let column = if column == 0 { text.len() - text.trim_start().len() + 1 } else { column as usize };
        // A window of the line, since one line may be the whole file.
        let skipped = column.saturating_sub(100);
        let shown = text.chars().skip(skipped).take(160).map(|letter| if letter.is_control() { ' ' } else { letter });
        anyhow!("{name}:{line}:{column}: {message}\n{}\n{:>2$}", shown.collect::<String>(), "^", column - skipped)
    }
}

/// The two ends of a long message, since what it quotes may be the whole file.
fn abridged(message: &str) -> String {
    const KEPT: usize = 400;
    let head = message.char_indices().nth(KEPT);
    match head.zip(message.char_indices().nth_back(KEPT)) {
        Some(((head, _), (tail, _))) if head < tail => format!("{} … {}", &message[..head], &message[tail..]),
        _ => message.to_owned(),
    }
}

/// The given files, and the files of these formats under the given folders, in a fixed order.
pub(crate) fn files(paths: &[PathBuf], formats: &[Format]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let count = files.len();
        if path == Path::new("-") {
            files.push(path.clone());
            continue;
        }
        let metadata = path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        // LLVM keeps what its tests read, but does not run, in folders of this name.
        let is_wanted = |entry: &DirEntry| entry.depth() == 0 || entry.file_name() != "Inputs";
        for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_wanted) {
            let file = entry?.into_path();
            let is_test = Format::of(&file).is_some_and(|format| formats.contains(&format));
            if !metadata.is_dir() || is_test && file.is_file() {
                files.push(file);
            }
        }
        let extensions = Vec::from_iter(formats.iter().map(|format| format.extension()));
        ensure!(files.len() > count, "{} holds no .{} file", path.display(), extensions.join(" or ."));
    }
    Ok(files)
}

/// What a file's name says that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Mir,
    Ir,
    Bitcode,
}

impl Format {
    pub(crate) fn of(path: &Path) -> Option<Format> {
        let extension = path.extension()?;
        [Format::Mir, Format::Ir, Format::Bitcode]
            .into_iter()
            .find(|format| extension.eq_ignore_ascii_case(format.extension()))
    }

    fn extension(self) -> &'static str {
        match self {
            Format::Mir => "mir",
            Format::Ir => "ll",
            Format::Bitcode => "bc",
        }
    }
}

/// A file's content. `-` is standard input.
pub(crate) fn bytes(path: &Path) -> Result<Vec<u8>> {
    let name = path.display().to_string();
    let _in_use = InUse::new(&name);
    read_bytes(path).with_context(|| format!("cannot read {}", plain(&name)))
}

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let limit = limits::FILE_BYTES as u64;
    let (mut reader, size): (Box<dyn Read>, u64) = if path == Path::new("-") {
        (Box::new(io::stdin()), 0)
    } else {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        (Box::new(file), size)
    };
    let (mut bytes, mut step) = (Vec::new(), size + 1);
    loop {
        ensure!(size.max(bytes.len() as u64) <= limit, "it is over the limit of {} MiB", limit >> 20);
        bytes.reserve_exact(step as usize);
        if (reader.by_ref().take(step).read_to_end(&mut bytes)? as u64) < step {
            return Ok(bytes);
        }
        // A pipe has no size. Doubling would leave up to half of the room unused.
        let length = bytes.len() as u64;
        step = (length / 4).max(1 << 16).min(limit + 1 - length);
    }
}
