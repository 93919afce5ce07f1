//! Puts a script together from its file, its includes, its code files and the global files, as its directives say.

use std::collections::HashMap;
use std::rc::Rc;

use super::nuggets::{self, Directive, Part};
use crate::compile::expand::Files;
use crate::compile::project::{MOST_FILE_BYTES, extension};
use crate::diagnostic::{Code, FileId, Sources, Span, Spanned};
use crate::script::tree::{Language, Name, Piece, PieceKind, Type, Unit};
use crate::script::{self, Outcome, Stop, Template, Value};

const MOST_INCLUDE_DEPTH: usize = 64;
const MOST_PARTS: usize = 1_000_000;

pub struct Script {
    unit: Rc<Unit>,
    code: Vec<Rc<Unit>>,
    /// The required ones first.
    properties: Vec<Property>,
    is_explicit: bool,
}

struct Property {
    name: Name,
    kind: Type,
    is_required: bool,
}

impl Script {
    /// `output` is what it sees as `CustomOutput`.
    pub fn with(&self, arguments: &[Value], output: Value, place: Span) -> Outcome<Template> {
        let refused = |message: String| Err(Stop::error(Code::Template, message).at(place));
        if let Some(missing) = self.properties.get(arguments.len()).filter(|property| property.is_required) {
            return refused(format!("the called script needs a value for its property `{}`", missing.name));
        }
        if arguments.len() > self.properties.len() {
            return refused(format!("the called script takes {} arguments, not {}", self.properties.len(), arguments.len()));
        }
        let bound =
            |(at, property): (usize, &Property)| (property.name.clone(), property.kind.clone(), arguments.get(at).cloned());
        let any = Type {
            span: place,
            name: "Object".into(),
            arguments: Vec::new(),
            is_nullable: false,
            ranks: Vec::new(),
            label: None,
        };
        let variables =
            self.properties.iter().enumerate().map(bound).chain([("CustomOutput".into(), any, Some(output))]).collect();
        Ok(Template { unit: self.unit.clone(), code: self.code.clone(), variables, is_explicit: self.is_explicit })
    }
}

/// A file with its includes in their places.
#[derive(Default)]
struct Flat {
    pieces: Vec<(PieceKind, Span)>,
    directives: Vec<Directive>,
    parts: usize,
    bytes: usize,
}

impl Flat {
    fn all<'f>(&'f self, name: &'f str) -> impl Iterator<Item = &'f Directive> {
        self.directives.iter().filter(move |directive| directive.name == name)
    }

    /// The `template` directive that gives an attribute: the file's own, or else an included one.
    fn template(&self, file: FileId, attribute: &str) -> Option<&Directive> {
        self.all("template").filter(|it| it.get(attribute).is_some()).min_by_key(|it| it.span.file != file)
    }

    fn language(&self, file: FileId) -> Outcome<Language> {
        let Some(name) = self.template(file, "language").and_then(|it| it.get("language")) else { return Ok(Language::CSharp) };
        match name.trim().to_ascii_lowercase() {
            lower if lower.starts_with("c#") || lower == "csharp" || lower == "cs" => Ok(Language::CSharp),
            lower if lower.starts_with("vb") || lower.starts_with("visual") => Ok(Language::VisualBasic),
            _ => Err(Stop::error(Code::InvalidValue, format!("`language` is `C#` or `VB`, not `{}`", name.value)).at(name.span)),
        }
    }
}

/// Every file is split and parsed once.
pub struct Scripts<'a> {
    files: &'a Files<'a>,
    parts: HashMap<FileId, Rc<[Part]>>,
    scripts: HashMap<(FileId, bool), Rc<Script>>,
    code: HashMap<FileId, Rc<Unit>>,
    /// The `global` directives that are active.
    globals: Vec<Directive>,
}

impl<'a> Scripts<'a> {
    pub fn new(files: &'a Files<'a>) -> Self {
        Self { files, parts: HashMap::new(), scripts: HashMap::new(), code: HashMap::new(), globals: Vec::new() }
    }

    fn parts(&mut self, file: FileId, sources: &Sources) -> Outcome<Rc<[Part]>> {
        if let Some(parts) = self.parts.get(&file) {
            return Ok(parts.clone());
        }
        let parts: Rc<[Part]> = nuggets::split(file, sources.text(file))?.into();
        self.parts.insert(file, parts.clone());
        Ok(parts)
    }

    /// A file's own directive of this name. A file that cannot be split has none, and is reported when it is run.
    pub fn directive(&mut self, file: FileId, name: &str, sources: &Sources) -> Option<Directive> {
        self.parts(file, sources).ok()?.iter().find_map(|part| match part {
            Part::Directive(directive) if directive.name == name => Some(directive.clone()),
            _ => None,
        })
    }

    pub fn add_global(&mut self, global: Directive) {
        if !global.says("active", "false") {
            self.globals.push(global);
            self.globals.sort_by_key(|global| global.integer("order").ok().flatten().unwrap_or(0));
        }
    }

    /// Notes which files a script includes or calls by name, and which those do.
    pub fn note_uses(&mut self, file: FileId, sources: &mut Sources) {
        let mut users = vec![file];
        while let Some(user) = users.pop() {
            let (Ok(parts), text) = (self.parts(user, sources), sources.text(user).clone()) else { continue };
            let named = parts.iter().flat_map(|part| match part {
                Part::Directive(it) if it.name == "include" => {
                    it.get("file").map(|path| path.value.clone()).into_iter().collect()
                }
                Part::Piece(kind, span) if *kind != PieceKind::Text => nuggets::called_paths(&text[span.range()]),
                _ => Vec::new(),
            });
            for path in named {
                let Ok(used) = self.open(&Spanned { value: path, span: Span::new(user, 0..0) }, sources) else { continue };
                if !self.parts.contains_key(&used) {
                    users.push(used);
                }
            }
        }
    }

    /// Loads the file that a path names, from the file in which the path stands.
    pub fn open(&self, path: &Spanned<String>, sources: &mut Sources) -> Outcome<FileId> {
        let user = self.files.name(path.span.file).unwrap_or_default();
        let mut open = || {
            let name = self.files.find(&user, path)?;
            self.files.load(&name, sources).inspect(|_| self.files.note_use(&user, &name))
        };
        open().map_err(|error| Stop::error(Code::File, error.message).at(path.span))
    }

    fn flatten(&mut self, open: &mut Vec<FileId>, file: FileId, flat: &mut Flat, sources: &mut Sources) -> Outcome<()> {
        open.push(file);
        let parts = self.parts(file, sources)?;
        (flat.parts, flat.bytes) = (flat.parts + parts.len() + 1, flat.bytes + sources.text(file).len());
        for part in parts.iter() {
            match part {
                Part::Piece(kind, span) => flat.pieces.push((*kind, *span)),
                Part::Directive(include) if include.name == "include" => {
                    let path = include.require("file")?;
                    let included = self.open(path, sources)?;
                    if open.contains(&included) {
                        return Err(Stop::error(Code::Cycle, format!("`{}` includes itself", path.value)).at(path.span));
                    }
                    if open.len() > MOST_INCLUDE_DEPTH || flat.parts > MOST_PARTS || flat.bytes as u64 > MOST_FILE_BYTES {
                        let (depth, size) = (MOST_INCLUDE_DEPTH, MOST_FILE_BYTES >> 20);
                        let message = format!("includes may nest {depth} deep, and add up to {MOST_PARTS} nuggets and {size} MB");
                        return Err(Stop::error(Code::Limit, message).at(path.span));
                    }
                    self.flatten(open, included, flat, sources)?;
                }
                Part::Directive(directive) => flat.directives.push(known(directive)?.clone()),
            }
        }
        open.pop();
        Ok(())
    }

    fn flat(&mut self, file: FileId, sources: &mut Sources) -> Outcome<Flat> {
        let mut flat = Flat::default();
        self.flatten(&mut Vec::new(), file, &mut flat, sources).map(|()| flat)
    }

    pub fn tier(&mut self, file: FileId, sources: &mut Sources) -> Outcome<i64> {
        let flat = self.flat(file, sources)?;
        Ok(flat.template(file, "tier").map(|template| template.integer("tier")).transpose()?.flatten().unwrap_or(1))
    }

    pub fn script(&mut self, file: FileId, is_called: bool, sources: &mut Sources) -> Outcome<Rc<Script>> {
        if let Some(script) = self.scripts.get(&(file, is_called)) {
            return Ok(script.clone());
        }
        let mut flat = self.flat(file, sources)?;
        let language = flat.language(file)?;
        let is_explicit = !flat.template(file, "optionexplicit").is_some_and(|it| it.says("optionexplicit", "false"));
        self.add_globals(&mut flat, language, is_called, sources)?;
        let mut code: Vec<Rc<Unit>> = Vec::new();
        for directive in flat.all("code") {
            let unit = self.code(directive.require("file")?, sources)?;
            if !code.iter().any(|known| Rc::ptr_eq(known, &unit)) {
                code.push(unit);
            }
        }
        let piece = |kind, span: Span| Piece { kind, span, text: &sources.text(span.file)[span.range()] };
        let mut properties = Vec::new();
        for directive in flat.all("property") {
            let kind = script::parse_type(language, piece(PieceKind::Print, directive.require("type")?.span))?;
            let name = directive.require("name")?.trim().into();
            properties.push(Property { name, kind, is_required: !directive.says("required", "false") });
        }
        properties.sort_by_key(|property| !property.is_required);
        let mut unit = script::parse(language, &flat.pieces.iter().map(|&(kind, span)| piece(kind, span)).collect::<Vec<_>>())?;
        if language == Language::VisualBasic {
            let imported = flat.all("import").filter_map(|import| import.get("namespace"));
            unit.imports
                .extend(imported.filter_map(|name| script::parse_type(language, piece(PieceKind::Print, name.span)).ok()));
        }
        let script = Rc::new(Script { unit: unit.into(), code, properties, is_explicit });
        self.scripts.insert((file, is_called), script.clone());
        Ok(script)
    }

    /// A global file lends its nuggets only to scripts in its own language.
    fn add_globals(&mut self, flat: &mut Flat, language: Language, is_called: bool, sources: &mut Sources) -> Outcome<()> {
        let mut top = Vec::new();
        for global in self.globals.clone().iter().filter(|global| !(is_called && global.says("applytocallbimlscript", "false"))) {
            let mut more = self.flat(global.span.file, sources)?;
            if more.language(global.span.file)? == language {
                more.pieces
                    .retain(|&(kind, span)| kind != PieceKind::Text || !sources.text(span.file)[span.range()].trim().is_empty());
                if global.says("location", "bottom") { &mut flat.pieces } else { &mut top }.extend(more.pieces);
            }
            flat.directives.extend(more.directives);
        }
        flat.pieces.splice(0..0, top);
        Ok(())
    }

    fn code(&mut self, path: &Spanned<String>, sources: &mut Sources) -> Outcome<Rc<Unit>> {
        let file = self.open(path, sources)?;
        if let Some(unit) = self.code.get(&file) {
            return Ok(unit.clone());
        }
        let (language, text) =
            (if extension(path) == "vb" { Language::VisualBasic } else { Language::CSharp }, sources.text(file));
        let unit =
            Rc::new(script::parse(language, &[Piece { kind: PieceKind::File, span: Span::new(file, 0..text.len()), text }])?);
        self.code.insert(file, unit.clone());
        Ok(unit)
    }
}

fn known(directive: &Directive) -> Outcome<&Directive> {
    let stop = match directive.name.as_str() {
        "template" | "import" | "property" | "code" | "assembly" | "global" | "annotation" | "output" => return Ok(directive),
        "target" => Stop::unsupported("transformers, which the `target` directive declares"),
        name @ ("dependency" | "extension" | "parameter") => Stop::unsupported(format!("the `{name}` directive")),
        name => Stop::error(Code::Syntax, format!("there is no directive `{name}`")),
    };
    Err(stop.at(directive.span))
}
