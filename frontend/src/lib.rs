//! LLVM IR as data.
mod limits;
mod read;
#[doc(hidden)]
pub mod syntax;

#[doc(hidden)]
pub fn parse(text: &str) -> Result<syntax::Module, mirtv_ir::Error> {
    read::module(text)
}
