//! `mirtv run`: interprets functions on one input.

use std::path::PathBuf;

use anyhow::{Result, bail};
use mirtv_hunt::pipeline::{Floats, Numbers};
use mirtv_ir::Function;
use mirtv_semantics::{Execution, Inputs, Unsupported};
use serde_json::{Value, json};

use crate::exit::Status;
use crate::input::Source;
use crate::options::TargetOptions;
use crate::output;
use crate::text::plain;
use crate::verdicts::Listing;

const EXAMPLES: &str = "\
Examples:
  mirtv run test.mir --function f --input '$vgpr0=0x1' --input '$vgpr1=-1' --trace
  mirtv run load.mir --input '$vgpr0_vgpr1=0x1000' --input 'p1[0x1000]=78 56 34 12'
  mirtv run round.mir --input '$vgpr0=-0.25'

A value with a point or an exponent is a float, as are inf and nan.
In a value, ? is a digit with an undef bit and ! one with a poison bit.";

/// Interpret each function, or one, and print what can be observed of it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// MIR, generic or selected; - is standard input
    file: PathBuf,
    /// Run only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// A register's or memory's initial value, as a counterexample lists it. The rest is zero
    #[arg(long, value_name = "NAME=VALUE")]
    input: Vec<String>,
    /// Show each instruction's results
    #[arg(long)]
    trace: bool,
    /// Print one JSON object for each function
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: TargetOptions,
}

pub(crate) fn run(args: Args) -> Result<Status> {
    let file = Source::read(&args.file)?;
    let mut module = file.parse(&args.target.target())?;
    file.keep_only(args.function.as_deref(), &mut module)?;
    file.verify(&module)?;
    let mut status = Status::Success;
    for function in &module.functions {
        let mut inputs = Inputs::default();
        for text in &args.input {
            inputs.assign(&function.target, &in_bits(function, text)?)?;
        }
        let result = mirtv_semantics::run(function, &inputs);
        if !result.as_ref().is_ok_and(|execution| execution.finished) {
            status = Status::NotProved;
        }
        if args.json {
            output::println(as_json(&file.name, function, &result, args.trace));
        } else {
            output::print(as_text(function, &result, args.trace));
        }
    }
    Ok(status)
}

/// An input, with a float such as `$vgpr0=-0.25` put as its bits.
fn in_bits(function: &Function, text: &str) -> Result<String> {
    let (name, value) = text.rsplit_once('=').map_or(("", ""), |(name, value)| (name.trim(), value.trim()));
    let is_integer = !value.contains(|letter: char| letter == '.' || letter.is_ascii_alphabetic());
    let Some(number) = value.parse::<f64>().ok().filter(|_| name.starts_with('$') && !is_integer) else {
        return Ok(text.to_owned());
    };
    let Some(format) = Floats::of(function, None).input_format(name) else {
        bail!("{} does not read {} as one float, so give its bits", plain(&function.name), plain(name));
    };
    Ok(format!("{name}={:#x}", format.nearest(number)))
}

fn state(result: &Result<Execution, Unsupported>) -> &'static str {
    match result {
        Err(_) => "unsupported",
        Ok(execution) if execution.undefined_behaviour => "ub",
        Ok(execution) if !execution.finished => "unfinished",
        Ok(_) => "returned",
    }
}

fn as_json(file: &str, function: &Function, result: &Result<Execution, Unsupported>, trace: bool) -> Value {
    let mut object = json!({"file": file, "function": function.name, "status": state(result)});
    match result {
        Err(why) => object["reason"] = json!(why.0),
        Ok(execution) => {
            if state(result) == "returned" {
                object["outputs"] = execution.outputs.iter().cloned().collect();
                let floats = Floats::of(function, None);
                for (place, value) in &execution.outputs {
                    if let Some(number) = floats.output(place, value) {
                        object["floats"]["outputs"][place] = json!(number);
                    }
                }
            }
            if trace {
                let steps = function.display_insts().into_iter().zip(&execution.trace);
                object["trace"] = steps.map(|(text, values)| json!({"instruction": text, "values": values})).collect();
            }
        }
    }
    object
}

fn as_text(function: &Function, result: &Result<Execution, Unsupported>, trace: bool) -> String {
    let mut text = format!("{}:", plain(&function.name));
    let execution = match result {
        Ok(execution) => execution,
        Err(why) => return text + &format!("\n  unsupported: {}\n", plain(&why.0)),
    };
    let floats = Floats::of(function, None);
    let output = |(place, value): &(String, String)| {
        format!("  {} = {}\n", plain(place), Numbers::beside(value, floats.output(place, value).as_ref()))
    };
    if trace {
        text += &Listing::whole(function, &floats.source_trace(&execution.trace), None).text();
    }
    text += "\n";
    match state(result) {
        "ub" => text += "  undefined behaviour\n",
        "unfinished" => text += "  a loop has not ended\n",
        _ => text.extend(execution.outputs.iter().map(output)),
    }
    text
}
