//! The attributes of a function in LLVM IR.

/// What stands after a function's name, or in a group.
#[derive(Default)]
pub(super) struct Attributes<'a> {
    /// Each string attribute and its value, without their quotes. Of two with one name, the later counts.
    pub pairs: Vec<(&'a str, String)>,
    /// As in `#0`.
    pub groups: Vec<&'a str>,
}

impl<'a> Attributes<'a> {
    /// Reads up to the first brace that is not in parentheses, as parameters are.
    pub(super) fn read(text: &'a str) -> Self {
        let (mut found, mut tokens) = (Attributes::default(), tokens(text).peekable());
        while let Some(token) = tokens.next().filter(|token| !matches!(*token, "{" | "}")) {
            match token {
                "(" => drop(parenthesized(&mut tokens)),
                "denormal_fpenv" if tokens.next_if_eq(&"(").is_some() => {
                    found.pairs.extend(parenthesized(&mut tokens).split(|token| *token == ",").map(denormal_attribute));
                }
                _ if token.starts_with('#') => found.groups.push(token),
                _ if token.starts_with('"') && tokens.next_if_eq(&"=").is_some() => {
                    let value = tokens.next().unwrap_or_default();
                    found.pairs.push((token.trim_matches('"'), value.trim_matches('"').to_owned()));
                }
                _ => {}
            }
        }
        found
    }
}

/// The tokens up to the parenthesis that closes one that has just been opened.
fn parenthesized<'a>(tokens: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut depth = 1;
    let is_inside = |token: &&str| {
        depth += i32::from(*token == "(") - i32::from(*token == ")");
        depth > 0
    };
    tokens.take_while(is_inside).collect()
}

/// The string attribute that stands for one entry of `denormal_fpenv`: `[float:] OUTPUT[|INPUT]`.
fn denormal_attribute<'a>(entry: &[&str]) -> (&'a str, String) {
    let (name, modes) = match entry {
        ["float", ":", modes @ ..] => ("denormal-fp-math-f32", modes),
        _ => ("denormal-fp-math", entry),
    };
    let spelled = |token: &&str| match *token {
        "|" => ",".to_owned(),
        mode => mode.replace("sign", "-sign").replace("zero", "-zero"),
    };
    (name, modes.iter().map(spelled).collect())
}

/// Strings with their quotes, words, and single marks.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    let is_in_word = |letter: char| letter.is_alphanumeric() || "#_.-".contains(letter);
    std::iter::from_fn(move || {
        text = text.trim_start();
        let length = match text.chars().next()? {
            '"' => text[1..].find('"').map_or(text.len(), |end| end + 2),
            first if is_in_word(first) => text.find(|letter| !is_in_word(letter)).unwrap_or(text.len()),
            mark => mark.len_utf8(),
        };
        let token;
        (token, text) = text.split_at(length);
        Some(token)
    })
}
