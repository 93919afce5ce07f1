//! Names that must differ: of packages and connections from several projects, and of the files that they are written to.

use std::collections::HashSet;

/// What Windows refuses as a file's name, whatever its ending.
const DEVICES: &str = "con prn aux nul com1 com2 com3 com4 com5 com6 com7 com8 com9 lpt1 lpt2 lpt3 lpt4 lpt5 lpt6 lpt7 lpt8 lpt9";
const MOST_STEM_BYTES: usize = 150;

/// The names that are taken, ignoring case.
#[derive(Default)]
pub struct Names(HashSet<String>);

impl Names {
    /// Takes `wanted`, or else `wanted (owner)`, numbered if need be.
    pub fn take(&mut self, wanted: &str, owner: &str) -> String {
        let numbered = (2..).map(|number| format!("{wanted} ({owner} {number})"));
        let mut names = [wanted.into(), format!("{wanted} ({owner})")].into_iter().chain(numbered);
        names.find(|name| self.0.insert(name.to_lowercase())).unwrap_or_default()
    }

    /// Takes the stem of a file that is directly in the output folder, and that a project does not pass over.
    pub fn take_stem(&mut self, name: &str) -> String {
        let plain = name.replace(|c: char| !c.is_alphanumeric() && !" -_.()".contains(c), "-");
        let plain = plain[..plain.floor_char_boundary(MOST_STEM_BYTES)].trim_matches(['.', '_', ' ']);
        let start = plain.split('.').next().unwrap_or("").trim();
        let is_reserved = plain.is_empty() || DEVICES.split(' ').any(|device| device.eq_ignore_ascii_case(start));
        self.take(&if is_reserved { format!("package-{plain}") } else { plain.into() }, "package")
    }
}

#[cfg(test)]
mod tests {
    use super::Names;

    #[test]
    fn a_stem_is_one_plain_name_that_no_other_has() {
        let mut names = Names::default();
        let stems = ["Load", "load", "../..\\up", "_hidden", "NUL.x", "..", "C:x"].map(|name| names.take_stem(name));
        assert_eq!(stems, ["Load", "load (package)", "-..-up", "hidden", "package-NUL.x", "package-", "C-x"]);
    }
}
