//! Finds the passwords in SQL Server's connection URLs, whose escaping the general readers do not know.

use super::Secret;

/// Finds the secrets in a text that is given in lower case. A URL is taken to reach to the end of its line.
pub(super) fn find(text: &str) -> Vec<Secret> {
    let (mut found, mut done) = (Vec::new(), 0);
    for (at, separator) in text.match_indices("://") {
        let scheme =
            text[..at].rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '+').next().unwrap_or_default();
        if at < done || !(scheme == "sqlserver" || scheme.starts_with("mssql")) {
            continue;
        }
        let start = at + separator.len();
        let line = text[start..].lines().next().unwrap_or_default();
        let quote = open_quote(text[done..at].rsplit('\n').next().unwrap_or_default());
        done = start + line.len();
        let mut take =
            |from: usize, length: usize| found.push(Secret::text(start + from..start + from + length));

        // A password that was not encoded may hold `/`, `?` or a quote.
        let word = address_of(line);
        if let (Some(colon), Some(host)) = (word.find(':'), word.rfind('@'))
            && colon < host
            && !word[..colon].contains([';', '?', '['])
            && !is_port(&word[colon + 1..])
        {
            let login_end = word[colon..].find('@').map_or(host, |first| colon + first);
            let query = word[login_end..].find('=').map_or(word.len(), |sign| login_end + sign);
            take(colon + 1, word[colon + 1..query].rfind('@').unwrap_or_default());
        }
        // SQLAlchemy nests a whole ODBC string, percent-encoded.
        if let Some((before, nested)) = word.split_once("odbc_connect=") {
            take(before.len() + "odbc_connect=".len(), nested.find(['&', '\'', '"']).unwrap_or(nested.len()));
        }
        let mut from = 0;
        for (at, _) in line.match_indices(';') {
            let Some(key) =
                [";password=", ";pwd="].iter().find(|key| at >= from && line[at..].starts_with(**key))
            else {
                continue;
            };
            from = at + key.len();
            let length = braced_length(&line[from..], quote);
            // The general reader knows a value that is wholly in braces, and keeps them.
            if !line[from..].starts_with('{') || !line[..from + length].ends_with('}') {
                take(from, length);
            }
            from += length;
        }
    }
    found
}

/// Returns a URL's first word or, if that may end within a password that has spaces, the words up to the host's.
fn address_of(line: &str) -> &str {
    let word_end = |from: usize| line[from..].find(char::is_whitespace).map_or(line.len(), |end| from + end);
    let word = &line[..word_end(0)];
    let Some((user, password)) = word.split_once(':') else { return word };
    let after_digits = password.trim_start_matches(|c: char| c.is_ascii_digit());
    let has_port = after_digits.len() < password.len() && !after_digits.starts_with(char::is_alphabetic);
    let has_ended =
        password.rsplit_once('@').is_some_and(|(_, host)| host.contains(['/', ';', '?', ':', '\'', '"']));
    // The `@` of a variable follows a space or an operator.
    let mut signs = line.match_indices('@').map(|(at, _)| at);
    match signs.find(|&at| at > word.len() && !line[..at].ends_with([' ', '\t', '(', ',', '=', '+', '@'])) {
        Some(at) if !has_port && !has_ended && !user.contains([';', '?', '[', '/']) => &line[..word_end(at)],
        _ => word,
    }
}

/// Returns the quote that is open at the end of a text, if any is.
fn open_quote(text: &str) -> Option<char> {
    let quotes = text.chars().filter(|c| matches!(c, '\'' | '"')).collect::<Vec<_>>();
    let is_open = |quote: &&char| quotes.iter().filter(|other| other == quote).count() % 2 == 1;
    quotes.last().filter(is_open).or(['"', '\''].iter().find(is_open)).copied()
}

/// Returns whether the text after a colon is a port with a path or properties, and so no password.
fn is_port(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.len() < text.len()
        && rest.starts_with([';', '/', '?'])
        && rest.split('@').next().is_some_and(|it| it.contains('='))
}

/// Returns the length of a property's value. It ends at a `;` or at the `quote` that holds the URL, but not between braces.
fn braced_length(text: &str, quote: Option<char>) -> usize {
    let (mut is_inside, mut has_just_closed) = (false, false);
    let mut characters = text.char_indices().peekable();
    while let Some((at, c)) = characters.next() {
        // A doubled `}` stands for itself.
        let was_inside = is_inside;
        is_inside = if c == '}' { has_just_closed } else { c == '{' || is_inside };
        has_just_closed = c == '}' && was_inside;
        let is_escape =
            (c == '\\' || Some(c) == quote) && characters.next_if(|&(_, next)| Some(next) == quote).is_some();
        if !is_inside && !is_escape && (c == ';' || Some(c) == quote) {
            return at;
        }
    }
    text.len()
}
