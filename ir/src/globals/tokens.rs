//! A piece of LLVM IR as tokens: words, strings with their quotes, and single marks.

/// The text that is still to be read.
#[derive(Clone, Copy)]
pub(super) struct Tokens<'a>(pub &'a str);

impl<'a> Tokens<'a> {
    pub(super) fn peek(mut self) -> Option<&'a str> {
        self.next()
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        self.peek() == Some(token) && self.next().is_some()
    }

    pub(super) fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    pub(super) fn number<T: std::str::FromStr>(&mut self) -> Option<T> {
        self.next()?.parse().ok()
    }

    /// All up to the next comma or closing bracket that no bracket encloses. That mark stays.
    pub(super) fn item(&mut self) -> Tokens<'a> {
        let (start, mut depth) = (self.0, 0_usize);
        while let Some(token) = self.peek() {
            match token {
                "," | ")" | "]" | "}" | ">" if depth == 0 => break,
                "(" | "[" | "{" | "<" => depth += 1,
                ")" | "]" | "}" | ">" => depth -= 1,
                _ => {}
            }
            self.next();
        }
        Tokens(&start[..start.len() - self.0.len()])
    }

    /// The items up to `close`, which is passed as well.
    pub(super) fn items(&mut self, close: &str) -> Option<Vec<Tokens<'a>>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(self.item());
        }
        Some(items)
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    /// A word takes in a string that follows at once, as in `c"text"` and `%"a name"`. A comment ends the line.
    fn next(&mut self) -> Option<&'a str> {
        let text = self.0.trim_start();
        let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'$' | b'_' | b'.' | b'+' | b'-');
        let sigil = usize::from(text.starts_with(['%', '@', '!', '#']));
        let word = sigil + text[sigil..].bytes().take_while(is_in_word).count();
        let length = match text[word..].strip_prefix('"') {
            Some(string) => word + string.find('"')? + 2,
            None if word > 0 => word,
            None => text.chars().next().filter(|&mark| mark != ';')?.len_utf8(),
        };
        let token;
        (token, self.0) = text.split_at(length);
        Some(token)
    }
}
