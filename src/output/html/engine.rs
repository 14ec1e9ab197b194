//! The templates, the filters that they may use, and the escaping of all that they print.

use std::fmt::{self, Write};

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, Error, UndefinedBehavior, Value};

use crate::inert;
use crate::output::words;
use crate::report::Ratio;

const TEMPLATES: [(&str, &str); 12] = [
    ("page.html", include_str!("templates/page.html")),
    ("threshold.html", include_str!("templates/threshold.html")),
    ("parts.html", include_str!("templates/parts.html")),
    ("opening.html", include_str!("templates/opening.html")),
    ("answers.html", include_str!("templates/answers.html")),
    ("overview.html", include_str!("templates/overview.html")),
    ("session.html", include_str!("templates/session.html")),
    ("boundary.html", include_str!("templates/boundary.html")),
    ("findings.html", include_str!("templates/findings.html")),
    ("story.html", include_str!("templates/story.html")),
    ("files.html", include_str!("templates/files.html")),
    ("identifiers.html", include_str!("templates/identifiers.html")),
];

pub(super) fn render(template: &str, context: Value) -> Result<String, Error> {
    let mut engine = Environment::new();
    engine.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    engine.set_undefined_behavior(UndefinedBehavior::Strict);
    engine.set_formatter(|out, _, value| {
        let text = value.to_string();
        Ok(if value.is_safe() { out.write_str(&text) } else { escape(out, &text) }?)
    });
    engine.add_filter("grouped", words::grouped);
    engine.add_filter("tokens", words::tokens);
    engine.add_filter("counted", |number: usize, noun: &str| words::count(number, noun));
    engine.add_filter("share", |own: &Value| ratio(own).map(words::share));
    engine.add_filter("percent", |own: &Value| ratio(own).map(words::percent));
    for (name, source) in TEMPLATES {
        engine.add_template(name, source)?;
    }
    engine.get_template(template)?.render(context)
}

fn ratio(value: &Value) -> Result<Ratio, Error> {
    let part = |name| value.get_attr(name).and_then(usize::try_from);
    Ok(Ratio::new(part("count")?, part("of")?))
}

/// Makes text safe in an element or a quoted attribute, and spells out what could hide in it or
/// reorder it. A CI runner's commands are broken by a character reference, which a browser reads
/// back, so that `t.py::test_x` can still be copied.
fn escape(out: &mut impl Write, text: &str) -> fmt::Result {
    text.char_indices().try_for_each(|(at, c)| {
        let rest = &text[at..];
        match c {
            '<' => out.write_str("&lt;"),
            '>' => out.write_str("&gt;"),
            '&' => out.write_str("&amp;"),
            '"' => out.write_str("&quot;"),
            '\'' => out.write_str("&#39;"),
            ':' if rest.starts_with("::") => out.write_str("&#58;"),
            '#' if inert::starts_log_command(rest) => out.write_str("&#35;"),
            '\r' if rest.starts_with("\r\n") => Ok(()),
            '\n' | '\t' => out.write_char(c),
            c if inert::is_active(c) => write!(out, "{}", c.escape_unicode()),
            c => out.write_char(c),
        }
    })
}
