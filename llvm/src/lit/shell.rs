//! A line of a test's script, split into commands and words as a shell would.

/// Splits at pipes and at `&&`, `||` and `;`, and sets each redirection off as a word that starts with `<` or `>`.
/// `None` if a quote is left open.
pub(super) fn commands(script: &str) -> Option<Vec<Vec<String>>> {
    let mut commands = Vec::new();
    let mut text = String::new();
    let mut quote = None;
    let mut letters = script.chars().peekable();
    while let Some(letter) = letters.next() {
        match (quote, letter) {
            (None | Some('"'), '\\') => text.extend([letter].into_iter().chain(letters.next())),
            (Some(open), _) => {
                text.push(letter);
                quote = quote.filter(|_| letter != open);
            }
            (None, '\'' | '"') => {
                text.push(letter);
                quote = Some(letter);
            }
            (None, '|' | '&' | ';') => commands.push(std::mem::take(&mut text)),
            (None, '<' | '>') => {
                // The number of the stream is no argument.
                if text.ends_with(" 1") || text.ends_with(" 2") {
                    text.pop();
                }
                while letters.next_if(|next| matches!(next, '>' | '&') || next.is_whitespace()).is_some() {}
                text.extend([' ', letter]);
            }
            (None, _) => text.push(letter),
        }
    }
    commands.iter().chain([&text]).map(|command| shlex::split(command)).collect()
}

/// The program that a command runs, past what only wraps it, and its arguments.
pub(super) fn program(words: &[String]) -> Option<(&str, &[String])> {
    let start =
        words.iter().position(|word| !matches!(word.as_str(), "not" | "--crash" | "env") && !word.contains('='))?;
    Some((&words[start], &words[start + 1..]))
}
