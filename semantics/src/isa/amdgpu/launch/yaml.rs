//! Reading a value from the text of `machineFunctionInfo`.

/// What follows `key:` in YAML: a mapping in braces, the lines below it that are indented further, or one word.
pub(super) fn value_of<'t>(text: &'t str, key: &str) -> Option<&'t str> {
    let is_key = |&(at, _): &(usize, &str)| {
        let line = text[..at].rsplit('\n').next().unwrap_or("");
        !line.ends_with(char::is_alphanumeric) && !line.contains('#') && text[at + key.len()..].starts_with(':')
    };
    let (at, _) = text.match_indices(key).find(is_key)?;
    let rest = text[at + key.len() + 1..].trim_start_matches(' ');
    if let Some(mapping) = rest.strip_prefix('{') {
        return mapping.split('}').next();
    }
    let Some(below) = rest.trim_start_matches('\r').strip_prefix('\n') else {
        return rest.split([',', '}', '\n', ' ', '\r']).next();
    };
    let indent = at - text[..at].rfind('\n').map_or(0, |end| end + 1);
    let inner = below.split_inclusive('\n').take_while(|line| line.len() - line.trim_start().len() > indent);
    Some(&below[..inner.map(str::len).sum()])
}

/// Without its quotes and its `$`.
pub(super) fn register_name(written: &str) -> &str {
    written.trim_matches(['\'', '"', '$'])
}
