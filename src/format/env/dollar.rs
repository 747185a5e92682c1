//! Expands `$KEY` for the shell and dotenv parsers, from the keys that were set earlier. No command
//! is ever run, and the process environment is never read.

use super::cursor::Cursor;
use super::reading::{Assignment, Reading};
use crate::diagnostic::{Diagnostic, Result, did_you_mean};

/// The most bytes that `$KEY` expansion may copy in one file. Without a limit, a few lines of
/// `A=$A$A` would exhaust memory.
const MAX_COPIED: usize = 32 << 20;
const AS_TEXT: &str =
    "if it is plain text, put the value in single quotes, or pass `--env-format systemd`";

/// Expands the `$` expression at the cursor and appends the result to the value. Returns false if
/// the `$` was literal text. A backquote or `$(` is an error.
pub fn expand(cursor: &mut Cursor, reading: &mut Reading, into: &mut Assignment) -> Result<bool> {
    let at = cursor.offset;
    let owner = into.key;
    let refuse = |cause: &str, hint: &str| -> Diagnostic {
        let error = reading.error(at, format!("the value of {owner} {cause}"));
        error.hint(format!("{hint}; {AS_TEXT}"))
    };
    let needs_shell = || {
        let known = "write the literal value, or use `$KEY`, `${KEY}` or `${KEY:-text}`";
        refuse("has a `$` that only a shell could expand", known)
    };
    if cursor.skip("`") || cursor.skip("$(") {
        let cause = "has a command substitution, and kubekiln never runs commands";
        return refuse(cause, "write the command's output in its place").into();
    }
    cursor.skip("$");
    let is_braced = cursor.skip("{");
    let key = cursor.take_key();
    // A shell joins continued lines first, so the variable name may continue on the next line.
    let is_continued = !is_braced && { *cursor }.skip_continuation();
    if key.is_empty() {
        let is_special = |next: char| next.is_ascii_digit() || "@*#?-$![".contains(next);
        if is_braced || is_continued || cursor.rest().starts_with(is_special) {
            return needs_shell().into();
        }
        into.value.push('$');
        return Ok(false);
    }
    let default = (is_braced && cursor.skip(":-"))
        .then(|| cursor.take_while(|next| !"}{$`\\'\"~<>\n".contains(next)));
    if (is_braced && !cursor.skip("}")) || (is_continued && name_continues(*cursor)) {
        return needs_shell().into();
    }
    match (reading.get(key), default) {
        (Some(entry), _) if default.is_none() || !entry.value.is_empty() => {}
        (_, Some(default)) => {
            into.value.push_str(default);
            into.extends |= key == owner;
            return Ok(true);
        }
        // Do not show the variable name: it may be the end of a password that contains a `$`.
        _ if reading.is_secret(owner) => {
            return refuse("reads a key that is not set before it", "set that key first").into();
        }
        _ => {
            let hint = match did_you_mean(key, reading.keys()) {
                Some(question) => format!("{question} Otherwise set it first"),
                None => "set it first, as the process environment is never read".into(),
            };
            return refuse(&format!("reads ${key}, which is not set before it"), &hint).into();
        }
    }
    copy(key, at, reading, into).map(|()| true)
}

fn name_continues(mut cursor: Cursor) -> bool {
    while cursor.skip_continuation() {}
    cursor.peek().is_some_and(|next| next.is_ascii_alphanumeric() || next == '_')
}

/// Appends the current value of `key` to the assignment, if `key` is set.
pub fn copy(key: &str, at: usize, reading: &mut Reading, into: &mut Assignment) -> Result<()> {
    let Some(entry) = reading.get(key) else { return Ok(()) };
    let copied = reading.copied + entry.value.len();
    if copied > MAX_COPIED {
        let message = format!("expanding `$KEY` copies more than {} MiB", MAX_COPIED >> 20);
        return reading.error(at, message).hint("look for lines such as `A=$A$A`").into();
    }
    into.value.push_str(&entry.value);
    into.holds_secret |= entry.secret;
    into.extends |= key == into.key;
    reading.copied = copied;
    Ok(())
}
