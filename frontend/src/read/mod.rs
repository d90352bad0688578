//! The text of LLVM IR, from release 16 to 22, with opaque pointers.
//!
//! A function that holds something which is valid and has no form here keeps its text, and does not spoil the others.

mod function;
mod inst;
mod keywords;
mod lexer;
mod types;
mod values;

use lexer::Lexer;
use mirtv_ir::{Error, Name, global_name};
use rustc_hash::{FxHashMap, FxHashSet};
use types::starts_type;

use crate::limits;
use crate::syntax::{Attribute, Attributes, Module, Type};

/// Why reading cannot go on.
enum Stop {
    Invalid(Error),
    /// Names what has no form here.
    Unread(String),
}

type Result<T> = std::result::Result<T, Stop>;

struct Reader<'a> {
    at: Lexer<'a>,
    /// Where each `%name = type` goes on. It is taken out when first read, so a type that holds itself is refused.
    type_texts: FxHashMap<Name, Lexer<'a>>,
    /// Each with the levels that it has.
    types: FxHashMap<Name, (Type, usize)>,
    /// How many types or constants enclose this place.
    depth: usize,
    /// The greatest depth inside the named type that is being read.
    deepest: usize,
}

/// The module as data. A fault of types or of names may show only when a function is translated.
pub fn parse(text: &str) -> std::result::Result<Module, Error> {
    mirtv_ir::check_text(text)?;
    let at = Lexer::new(text.strip_prefix('\u{feff}').unwrap_or(text));
    let reader = Reader { at, type_texts: FxHashMap::default(), types: FxHashMap::default(), depth: 0, deepest: 0 };
    reader.module().map_err(|stop| match stop {
        Stop::Invalid(error) => error,
        Stop::Unread(what) => Error::on_line(0, format!("{what} cannot be read")),
    })
}

impl<'a> Reader<'a> {
    fn module(mut self) -> Result<Module> {
        self.find_types();
        let mut module = Module::default();
        let mut names = FxHashSet::default();
        let mut after_last_function = self.at;
        loop {
            let start = self.at;
            match start.peek() {
                "" | "define" | "declare" => {
                    module.rest.extend([start.since(after_last_function), "\n"]);
                    if start.peek().is_empty() {
                        return Ok(module);
                    }
                    let function = self.function()?;
                    if !names.insert(function.name.clone()) {
                        return Err(start.error(format!("function {} is defined twice", function.name)));
                    }
                    module.functions.push(function);
                    after_last_function = self.at;
                }
                "attributes" => {
                    self.at.next();
                    let name = self.at.next().into();
                    self.at.expect("=")?;
                    self.at.expect("{")?;
                    module.groups.insert(name, self.attributes(|at| at.peek() != "}")?);
                    self.at.expect("}")?;
                }
                _ if starts_entity(start) => {
                    self.at.next();
                    while !starts_entity(self.at) {
                        self.at.skip()?;
                    }
                }
                _ => return Err(start.expected("a function, a global, a type or metadata")),
            }
        }
    }

    /// A type may be used before it is defined.
    fn find_types(&mut self) {
        let mut at = self.at;
        while !at.peek().is_empty() {
            if let Some(name) = at.next().strip_prefix('%')
                && at.eat("=")
                && at.eat("type")
            {
                self.type_texts.insert(global_name(name), at);
            }
        }
    }

    /// Reads attributes for as long as `is_one` says that one follows.
    fn attributes(&mut self, is_one: impl Fn(Lexer) -> bool) -> Result<Attributes> {
        let mut found = Vec::new();
        while is_one(self.at) {
            let start = self.at;
            self.at.skip()?;
            let takes_number = matches!(start.peek(), "align" | "cc") && self.at.peek().parse::<u64>().is_ok();
            let is_list = start.peek() == "!" && self.at.peek() == "{";
            if takes_number || is_list || self.at.peek() == "(" || self.at.eat("=") {
                self.at.skip()?;
            } else if matches!(start.peek(), "prefix" | "prologue") {
                // Either the type or the constant may have braces, which are not those of the body.
                self.ty()?;
                self.at.skip()?;
            }
            let text = self.at.since(start);
            if start.peek() == "range" && text.split([',', ' ']).any(|word| word.len() > limits::DIGITS) {
                return Err(start.too_many_digits());
            }
            found.push(Attribute(text.into()));
        }
        Ok(Attributes(exact(found)))
    }

    /// The items up to `close`, which is passed as well.
    fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.at.eat(close) {
            if !items.is_empty() && !self.at.eat(",") {
                return Err(self.at.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A name that starts with `sigil`, in one spelling.
    fn name(&mut self, sigil: char, what: &str) -> Result<Name> {
        let name = self.at.peek().strip_prefix(sigil).filter(|name| !name.is_empty());
        let name = name.map(global_name).ok_or_else(|| self.at.expected(what))?;
        self.at.next();
        Ok(name)
    }

    /// A name that starts with `%`, if one follows.
    fn optional_local(&mut self) -> Result<Option<Name>> {
        if self.at.peek().starts_with('%') { self.name('%', "a name").map(Some) } else { Ok(None) }
    }

    /// The words before the type of a function's result.
    fn prefix(&mut self) -> Result<Attributes> {
        self.attributes(|at| !starts_type(at.peek()) && !at.peek().starts_with('@'))
    }

    /// Does `work` so many levels further down.
    fn nested<T>(&mut self, levels: usize, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth + levels > limits::DEPTH {
            return Err(self.at.error(format!("types or constants are nested over the limit of {}", limits::DEPTH)));
        }
        self.depth += levels;
        self.deepest = self.deepest.max(self.depth);
        let result = work(self);
        self.depth -= levels;
        result
    }
}

/// Whether the next token starts something at the top level of a module, or the module ends.
fn starts_entity(at: Lexer) -> bool {
    match at.peek() {
        "" | "define" | "declare" | "attributes" | "source_filename" | "module" => true,
        "uselistorder" | "uselistorder_bb" => true,
        "target" => at.peek_second() != "(",
        token => token.starts_with(['%', '@', '!', '$', '^']) && at.peek_second() == "=",
    }
}

/// With no room to spare, which would be most of the memory of a module of small functions.
fn exact<T>(mut items: Vec<T>) -> Vec<T> {
    items.shrink_to_fit();
    items
}
