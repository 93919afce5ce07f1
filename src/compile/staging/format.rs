//! A table's `format`, over that of its source.

use super::entries::Entry;
use crate::compile::syntax::Node;
use crate::diagnostic::{Code, Report};
use crate::plan::Format;
use crate::types::DateOrder;

pub fn format(entry: &Entry, report: &mut Report) -> Format {
    let inherited = entry.source.child("Format").filter(|_| entry.of("Format").has("Format"));
    let layers: Vec<&Node> = entry.own.and_then(|own| own.child("Format")).into_iter().chain(inherited).collect();
    let of = |setting: &str| layers.iter().copied().find(|layer| layer.has(setting));
    let text = |setting: &str| of(setting)?.text(setting);
    let list = |setting: &str| of(setting).map_or(&[][..], |layer| layer.list(setting));
    let format = Format {
        delimiter: text("Delimiter").map(unescape),
        row_delimiter: text("RowDelimiter").map(unescape),
        quote: text("Quote").map(Into::into),
        header: text("Header").map(|header| header == "true"),
        skip: of("Skip").and_then(|layer| layer.bounded("Skip", report)),
        encoding: text("Encoding").map(|label| encoding(label).map_or(label, |known| known.name()).to_ascii_lowercase()),
        null_values: list("NullValues").iter().map(|value| value.value.clone()).collect(),
        date_order: text("DateOrder").map(|order| if order == "Mdy" { DateOrder::Mdy } else { DateOrder::Dmy }),
        two_digit_year_max: of("TwoDigitYearMax").and_then(|layer| layer.bounded("TwoDigitYearMax", report)),
        decimal: text("Decimal").and_then(|mark| mark.chars().next()),
        widths: list("Widths").iter().map(|width| width.trim().parse().unwrap_or(u32::MAX)).collect(),
        sheet: text("Sheet").map(Into::into),
        range: text("Range").map(Into::into),
    };
    let (delimiter, quote) = (format.delimiter.as_deref(), format.quote.as_deref().unwrap_or("\""));
    let problems = [
        ("Delimiter", delimiter == Some(""), "cannot be empty"),
        ("Delimiter", delimiter.is_some() && !format.widths.is_empty(), "cannot go with `widths`"),
        (
            "Delimiter",
            !quote.is_empty() && delimiter.is_some_and(|delimiter| delimiter.starts_with(quote)),
            "cannot start with the quote",
        ),
        (
            "RowDelimiter",
            format.row_delimiter.as_deref() == Some("") && format.widths.is_empty(),
            "can be empty only with `widths`",
        ),
        ("RowDelimiter", delimiter.is_some() && format.row_delimiter.as_deref() == delimiter, "must differ from the delimiter"),
        ("Quote", quote.chars().count() > 1, "is one character, or empty for none"),
        (
            "Encoding",
            text("Encoding").is_some_and(|label| encoding(label).is_none()),
            "is not a known one, such as `windows-1252` or `utf-16`",
        ),
        (
            "TwoDigitYearMax",
            format.two_digit_year_max.is_some_and(|year| !(100..=9999).contains(&year)),
            "is a whole year, such as 2049",
        ),
        (
            "Widths",
            format.widths.contains(&u32::MAX) || format.widths.iter().rev().skip(1).any(|&width| width == 0),
            "are whole numbers; only the last may be 0, for the rest of the line",
        ),
    ];
    for (setting, _, problem) in problems.into_iter().filter(|problem| problem.1) {
        if let Some(layer) = of(setting) {
            report.error(Code::InvalidValue, layer.span_of(setting), format!("`{}` {problem}", layer.spelt(setting)));
        }
    }
    format
}

/// By label or by Windows code page.
pub fn encoding(label: &str) -> Option<&'static encoding_rs::Encoding> {
    let by_number = || codepage::to_encoding_no_replacement(label.trim().parse().ok()?);
    encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).or_else(by_number)
}

/// XML and single-quoted YAML have no escapes, yet `\t` is what people write.
pub fn unescape(delimiter: &str) -> String {
    if delimiter.eq_ignore_ascii_case("tab") {
        "\t".into()
    } else {
        delimiter.replace("\\t", "\t").replace("\\r", "\r").replace("\\n", "\n")
    }
}
