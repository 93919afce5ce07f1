//! The names of the parameters of members that are written in Rust, which take their arguments by position alone.

use crate::script::tree::Name;
use crate::script::{Outcome, Stop};

/// A member or a constructor, and its parameters. Any overload with fewer has the first of them.
const SIGNATURES: &[(&str, &str)] = &[
    ("AddDays", "value"),
    ("Compare", "strA strB ignoreCase"),
    ("Copy", "sourceFileName destFileName overwrite"),
    ("CopyTo", "destFileName overwrite"),
    ("DateTime", "year month day hour minute second millisecond"),
    ("Delete", "path recursive"),
    ("FireError", "errorCode subComponent description helpFile helpContext"),
    ("FireInformation", "informationCode subComponent description helpFile helpContext fireAgain"),
    ("FireWarning", "warningCode subComponent description helpFile helpContext"),
    ("GetFiles", "path searchPattern searchOption"),
    ("Join", "separator values"),
    ("Move", "sourceFileName destFileName"),
    ("PadLeft", "totalWidth paddingChar"),
    ("PadRight", "totalWidth paddingChar"),
    ("Parse", "enumType value ignoreCase"),
    ("Replace", "oldValue newValue"),
    ("StreamWriter", "path append encoding"),
    ("Substring", "startIndex length"),
    ("WriteAllText", "path contents encoding"),
];

/// Refuses named arguments, unless each is known to stand where it would without its name.
pub fn check_positions(member: &str, names: &[Option<Name>]) -> Outcome<()> {
    let parameters = SIGNATURES.iter().find(|(known, _)| known.eq_ignore_ascii_case(member)).map_or("", |(_, names)| names);
    let mut parameters = parameters.split(' ');
    for name in names {
        let parameter = parameters.next().unwrap_or_default();
        if let Some(name) = name.as_ref().filter(|name| !name.eq_ignore_ascii_case(parameter)) {
            return Err(Stop::unsupported(format!("`{member}` with the named argument `{name}` here; give it by position")));
        }
    }
    Ok(())
}
