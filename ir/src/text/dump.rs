//! MIR without YAML: what `-print-before` and `-print-after` write, and a bare body pasted from a bug report.
//!
//! Neither states a target. Both refer to IR and metadata that they do not hold, so block labels and debug
//! information are dropped, which lets the function be printed for `llc`.

use super::body::{Body, check_length};
use super::lines::Lines;
use crate::{Error, Function, PoolEntry, Properties, StackObject, Target};

/// The name given to a body that has none.
pub const BARE_NAME: &str = "(body)";

const OPENING: &str = "# Machine code for function ";
const CLOSING: &str = "# End machine code for function ";

/// Each function with its first line, or `None` if the text should be YAML.
pub(super) fn read(text: &str, target: &Target) -> Option<Result<Vec<(Function, u32)>, Error>> {
    let lines = Lines::new(text, 1).map(|(line, _)| line.trim());
    let first = lines.clone().find(|line| !line.is_empty() && !line.starts_with(['#', ';', '`']))?;
    if ["---", "name:", "%YAML ", "%TAG "].iter().any(|start| first.starts_with(start)) {
        None
    } else if lines.clone().any(|line| line.starts_with(OPENING)) {
        Some(dumps(text, target))
    } else {
        let is_named = || lines.clone().any(|line| line.starts_with("name:"));
        (starts_body(first) && !is_named()).then(|| bare(text, target).map(|function| vec![(function, 1)]))
    }
}

fn starts_body(line: &str) -> bool {
    let is_lone_body_key = line.strip_prefix("body:").is_some_and(|rest| rest.trim() == "|");
    is_lone_body_key || ["bb.", "%", "$", "liveins: $", "G_"].iter().any(|start| line.starts_with(start))
}

fn bare(text: &str, target: &Target) -> Result<Function, Error> {
    let mut body = Body::new(Function { name: BARE_NAME.into(), target: target.clone(), ..Function::default() });
    let is_wrapping = |line: &str| ["body:", "```", "..."].iter().any(|start| line.trim_start().starts_with(start));
    let mut lines = Lines::new(text, 1).filter(|(line, _)| !is_wrapping(line));
    check_length(lines.clone())?;
    lines.try_for_each(|(line, number)| read_line(&mut body, line, number))?;
    let mut function = finish(body);
    let has_banks = !function.regs.is_empty() && function.regs.iter().all(|info| info.class.is_some());
    let selected = has_banks && !function.insts().any(|inst| inst.opcode.is_generic());
    function.properties =
        Properties { legalized: has_banks, reg_bank_selected: has_banks, selected, ..Properties::default() };
    Ok(function)
}

/// Whatever stands between the dumps, such as `-debug` output or assembly, is passed over.
fn dumps(text: &str, target: &Target) -> Result<Vec<(Function, u32)>, Error> {
    let mut functions = Vec::new();
    let mut lines = Lines::new(text, 1).map(|(line, number)| (without_slot(line), number));
    while let Some((heading, first)) = lines.find_map(|(line, at)| Some((line.trim().strip_prefix(OPENING)?, at))) {
        let mut body = Body::new(opening(heading, target));
        let own_lines = lines.clone().take_while(|(line, _)| !line.trim_start().starts_with(CLOSING));
        check_length(own_lines.skip_while(|(line, _)| !line.trim_start().starts_with("bb.")))?;
        loop {
            let cut_short = || Error::on_line(first, format!("this dump is cut short: it lacks `{CLOSING}…`"));
            let (line, number) = lines.next().ok_or_else(cut_short)?;
            if line.trim_start().starts_with(CLOSING) {
                break;
            } else if line.trim_start().starts_with(OPENING) {
                return Err(cut_short());
            } else if line.trim_start().starts_with("bb.") || !body.function.blocks.is_empty() {
                read_line(&mut body, line, number)?;
            } else {
                let unreadable = || Error::on_line(number, "this frame object or constant cannot be read");
                frame_line(line.trim(), &mut body.function).ok_or_else(unreadable)?;
            }
        }
        // A dump lists every successor. Only in a `.mir` file does a missing list leave them to be guessed.
        for block in &mut body.function.blocks {
            block.successors.get_or_insert_default();
        }
        functions.push((finish(body), first));
    }
    Ok(functions)
}

/// Refuses what YAML could not hold when the function is printed.
fn read_line(body: &mut Body, line: &str, number: u32) -> Result<(), Error> {
    let is_unprintable =
        |letter: char| letter.is_control() && letter != '\t' || "\u{feff}\u{fffe}\u{ffff}".contains(letter);
    match line.chars().position(is_unprintable) {
        Some(at) => {
            Err(Error { line: number, column: at as u32 + 1, message: "found an unprintable character".into() })
        }
        None => body.read_line(line, number),
    }
}

/// `name: IsSSA, TracksLiveness, Legalized`.
fn opening(heading: &str, target: &Target) -> Function {
    let (name, marks) = heading.rsplit_once(':').unwrap_or((heading, ""));
    let has = |mark| marks.split(',').any(|word| word.trim() == mark);
    let properties = Properties {
        legalized: has("Legalized"),
        reg_bank_selected: has("RegBankSelected"),
        selected: has("Selected"),
        failed_isel: has("FailedISel"),
        tracks_reg_liveness: has("TracksLiveness"),
        ..Properties::default()
    };
    Function { name: name.to_owned(), target: target.clone(), properties, ..Function::default() }
}

/// Once slot indices exist, each line starts with one, such as `16B`.
fn without_slot(line: &str) -> &str {
    let rest = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    rest.strip_prefix('B').filter(|_| rest.len() < line.len()).unwrap_or(line)
}

/// `fi#0: size=4, align=4, at location [SP+8]` or `cp#0: i32 1, align=4`. Other lines say nothing of values.
fn frame_line(line: &str, function: &mut Function) -> Option<()> {
    if let Some(rest) = line.strip_prefix("cp#") {
        let (id, rest) = rest.split_once(": ")?;
        let (value, align) = rest.rsplit_once(", align=")?;
        function.pool.push(PoolEntry { id: id.parse().ok()?, value: value.to_owned(), align: Some(alignment(align)?) });
    } else if let Some(rest) = line.strip_prefix("fi#") {
        let (index, rest) = rest.split_once(": ")?;
        let field = |key: &str| rest.split([',', ' ']).find_map(|word| word.strip_prefix(key));
        let fixed = index.starts_with('-');
        // Fixed objects come first, and operands count them from 0 in that order.
        let id = if fixed { function.stack.len() as u32 } else { index.parse().ok()? };
        let offset = field("[SP").map(|offset| offset.trim_end_matches(']')).filter(|offset| !offset.is_empty());
        function.stack.push(StackObject {
            id,
            fixed,
            offset: offset.map_or(Some(0), |offset| offset.parse().ok())?,
            size: field("size=").map_or(Some(0), |size| size.parse().ok())?,
            align: field("align=").map_or(Some(1), alignment)?,
            other: Vec::new(),
        });
    }
    Some(())
}

fn alignment(text: &str) -> Option<u64> {
    text.parse().ok().filter(|align: &u64| align.is_power_of_two())
}

fn finish(body: Body) -> Function {
    let mut function = body.finish();
    function.blocks.iter_mut().for_each(|block| block.label.clear());
    function.strip_debug_info();
    function
}
