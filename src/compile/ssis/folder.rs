//! The files of one SSIS project: a folder on disk, or an `.ispac`, which is read in place and never unpacked.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode;
use zip::ZipArchive;

use crate::compile::project::{MOST_FILE_BYTES, extension, read_text};
use crate::compile::syntax::xml::{self, Xml};
use crate::diagnostic::{Code, Context, Error, Report, Result};

/// Both far above any real project.
const MOST_ENTRIES: usize = 50_000;
const MOST_UNPACKED_BYTES: u64 = 1 << 30;

pub struct Folder {
    path: PathBuf,
    archive: Option<ZipArchive<BufReader<File>>>,
    /// By their names in lower case, as Windows finds them: each as it is spelt, and its position in the archive.
    files: BTreeMap<String, (String, usize)>,
}

/// What follows the last `/` or `\`.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub fn stem(file: &str) -> &str {
    file.rsplit_once('.').map_or(file, |(stem, _)| stem)
}

impl Folder {
    pub fn on_disk(path: &Path) -> Result<Self> {
        let (listed, mut files) = (Path::new(".").join(path), BTreeMap::new());
        for entry in std::fs::read_dir(&listed).at(path.display())? {
            let entry = entry.at(path.display())?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if entry.path().is_file() {
                files.insert(name.to_lowercase(), (name, 0));
            }
        }
        Ok(Self { path: path.into(), archive: None, files })
    }

    pub fn in_archive(path: &Path) -> Result<Self> {
        let refusal = |cause: String| Error::usage(format!("{}: {cause}", path.display()));
        let damaged = |error| refusal(format!("this is no .ispac, or it is damaged ({error})"));
        let mut archive = ZipArchive::new(BufReader::new(File::open(path).at(path.display())?)).map_err(damaged)?;
        if archive.len() > MOST_ENTRIES {
            return Err(refusal(format!("an .ispac may hold {MOST_ENTRIES} files")));
        }
        let (mut files, mut total) = (BTreeMap::new(), 0);
        for at in 0..archive.len() {
            let entry = archive.by_index_raw(at).map_err(damaged)?;
            let name = percent_decode(entry.name_raw()).decode_utf8_lossy().into_owned();
            if name.contains(['/', '\\']) {
                return Err(refusal(format!("the entry `{name}` is refused, since a name in an .ispac holds no `/` or `\\`")));
            }
            if entry.size() > MOST_FILE_BYTES {
                return Err(refusal(format!("the entry `{name}` is too large; one may hold {} MB", MOST_FILE_BYTES >> 20)));
            }
            total += entry.size();
            if total > MOST_UNPACKED_BYTES {
                return Err(refusal(format!("an .ispac may unpack to {} MB", MOST_UNPACKED_BYTES >> 20)));
            }
            if let Some((name, _)) = files.insert(name.to_lowercase(), (name, at)) {
                return Err(refusal(format!("it holds `{name}` twice")));
            }
        }
        Ok(Self { path: path.into(), archive: Some(archive), files })
    }

    /// A file's name as it is spelt here.
    pub fn find(&self, file: &str) -> Option<&str> {
        self.files.get(&file.to_lowercase()).map(|(name, _)| name.as_str())
    }

    pub fn with_extension(&self, wanted: &str) -> Vec<String> {
        self.files.values().map(|(name, _)| name).filter(|name| extension(name) == wanted).cloned().collect()
    }

    pub fn shown(&self, file: &str) -> String {
        self.path.join(file).display().to_string()
    }

    /// A file's root element, or none after an error.
    pub fn parse(&mut self, file: &str, report: &mut Report) -> Option<Xml> {
        let text = self.text(file).map_err(|error| _ = report.error(Code::File, None, error.message)).ok()?;
        let file = report.sources.add(self.shown(file), text);
        xml::parse(file, report)
    }

    fn text(&mut self, file: &str) -> Result<String> {
        let shown = self.shown(file);
        let (name, at) = self.files.get(&file.to_lowercase()).ok_or_else(|| Error::usage(format!("there is no `{shown}`")))?;
        let Some(archive) = &mut self.archive else { return read_text(File::open(self.path.join(name)).at(&shown)?, &shown) };
        let entry = archive.by_index(*at).map_err(|error| Error::usage(format!("{shown}: it is damaged ({error})")))?;
        // An entry that holds more than it declares is cut short, and then fails to parse.
        let most = entry.size() + 1;
        read_text(std::io::Read::take(entry, most), &shown)
    }
}
