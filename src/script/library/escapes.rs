//! Escaping for XML, HTML and URLs.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::script::class::static_method;
use crate::script::{Call, Class, Outcome, Stop, Value};

pub const CLASSES: &[&Class] = &[&SECURITY_ELEMENT, &WEB_UTILITY, &URI];

static SECURITY_ELEMENT: Class = Class {
    name: "SecurityElement",
    also: &[],
    base: None,
    members: &[static_method("Escape", |call| change(call, |text| Ok(quick_xml::escape::escape(text).replace("&#13;", "\r"))))],
};

static WEB_UTILITY: Class = Class {
    name: "WebUtility",
    also: &["HttpUtility"],
    base: None,
    members: &[
        static_method("HtmlEncode", |call| change(call, |text| Ok(encode_html(text)))),
        static_method("HtmlDecode", |call| change(call, decode_html)),
        static_method("UrlDecode", |call| change(call, |text| decode_url(&text.replace('+', " ")))),
    ],
};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

static URI: Class = Class {
    name: "Uri",
    also: &[],
    base: None,
    members: &[
        static_method("EscapeDataString", |call| change(call, |text| Ok(utf8_percent_encode(text, RESERVED).to_string()))),
        static_method("UnescapeDataString", |call| change(call, decode_url)),
    ],
};

/// Null stays null.
fn change(call: &mut Call, changed: fn(&str) -> Outcome<String>) -> Outcome<Value> {
    let value = call.at_most(1)?.argument(0)?;
    if matches!(value, Value::Null) {
        return Ok(value);
    }
    let text = call.runtime.text(&value)?;
    call.runtime.spend(0, text.len() * 2)?;
    call.made(changed(&text)?)
}

fn decode_url(text: &str) -> Outcome<String> {
    percent_decode_str(text).decode_utf8().map(Into::into).map_err(|_| Stop::unsupported("a URL whose escapes are not UTF-8"))
}

fn encode_html(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '&' => out += "&amp;",
            '"' => out += "&quot;",
            '\'' | '\u{a0}'..='\u{ff}' | '\u{10000}'.. => out += &format!("&#{};", u32::from(character)),
            _ => out.push(character),
        }
    }
    out
}

fn decode_html(text: &str) -> Outcome<String> {
    let mut parts = text.split('&');
    let mut out = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|next| next.is_ascii_alphanumeric() || next == '#');
        match part.split_once(';').filter(|(name, _)| is_name(name)) {
            None => out.extend(["&", part]),
            Some(("nbsp", rest)) => out.extend(["\u{a0}", rest]),
            Some((name, rest)) => {
                let entity = format!("&{name};");
                let decoded =
                    quick_xml::escape::unescape(&entity).map_err(|_| Stop::unsupported(format!("the entity `{entity}`")))?;
                out.extend([&*decoded, rest]);
            }
        }
    }
    Ok(out)
}
