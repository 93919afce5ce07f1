//! What can be read from a template's tags without running it.

use std::ops::Range;

/// Text, and the statement that follows it, if a `{% %}` does.
struct Piece<'t> {
    text: Range<usize>,
    statement: &'t str,
}

fn pieces(template: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (at, _) in template.match_indices('{') {
        let closer = match template.as_bytes().get(at + 1) {
            _ if at < start => continue,
            Some(b'{') => "}}",
            Some(b'%') => "%}",
            Some(b'#') => "#}",
            _ => continue,
        };
        let Some((inside, _)) = template[at + 2..].split_once(closer) else { break };
        let statement = if closer == "%}" { inside.trim_matches(['-', '+']).trim() } else { "" };
        pieces.push(Piece { text: start..at, statement });
        start = at + inside.len() + 4;
    }
    pieces
}

fn keyword(statement: &str) -> &str {
    statement.split(|c: char| !c.is_alphabetic()).next().unwrap_or("")
}

/// The paths that are written out in `include`, `import`, `from` and `extends`.
pub fn named_files(template: &str) -> impl Iterator<Item = &str> {
    let statements = pieces(template).into_iter().map(|piece| piece.statement);
    statements
        .filter(|statement| ["include", "import", "from", "extends"].contains(&keyword(statement)))
        .filter_map(|statement| statement.split(['"', '\'']).nth(1))
}

/// The text of each block whose output is captured before it is printed, such as a macro.
pub fn captured_blocks(template: &str) -> Vec<Vec<Range<usize>>> {
    let (mut open, mut blocks) = (Vec::<Vec<Range<usize>>>::new(), Vec::new());
    for Piece { text, statement } in pieces(template) {
        open.last_mut().into_iter().for_each(|block| block.push(text.clone()));
        match keyword(statement) {
            "macro" | "call" | "filter" => open.push(Vec::new()),
            "set" if !statement.contains('=') => open.push(Vec::new()),
            "endmacro" | "endcall" | "endfilter" | "endset" => blocks.extend(open.pop()),
            _ => {}
        }
    }
    blocks
}
