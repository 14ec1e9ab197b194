//! File paths, told from prose, arithmetic, globs and templates that also have slashes.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::credential::is_base64;
use super::root::has_drive;
use super::word::{Kinds, Shape, Word, is_word_char};

const LONGEST: usize = 4096;

static EXTENSIONS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
    "adoc asm astro avro bak bash bat bazel bin bmp bz2 bzl c cc cfg cjs clj cmake cmd conf cpp crt \
     cs csproj css csv cts cu cue cxx dart db diff dll doc docx dylib ejs el elm env erb erl ex exe \
     exs fish fs gif gleam go golden gql gradle graphql groovy gz h hbs hcl hh hpp hs htm html ico \
     ini ipynb j2 jar java jinja jl jpeg jpg js json json5 jsonc jsonl jsx kt kts less lock log lua \
     m md mdc mdx mjs mk ml mm mod mov mp3 mp4 mts ndjson nim nix npy ogg onnx otf out parquet patch \
     pb pdf pem php pkl pl plist png pptx prisma properties proto ps1 pt py pyc pyi rb rs rst sass \
     sbt scala scss sh sln snap so sock sol sql sqlite sqlite3 sum svelte svg swift tar tex tf tfvars \
     tgz tmp tmpl toml tpl ts tsv tsx ttf txt vim vue wasm wav webm webp whl woff woff2 xaml xls xlsx \
     xml xz yaml yml zig zip zsh zst"
        .split(' ')
        .collect()
});

const FILE_NAMES: [&str; 8] = [
    "CODEOWNERS",
    "Dockerfile",
    "Gemfile",
    "Justfile",
    "LICENSE",
    "Makefile",
    "Procfile",
    "README",
];

/// Products that are spelled like files, and that prose pairs with another by a slash.
const PRODUCTS: [&str; 5] = ["Express.js", "Next.js", "Node.js", "Nuxt.js", "Vue.js"];

/// Folders that prose never pairs with another word by a slash.
pub(super) const SOURCE_FOLDERS: [&str; 7] =
    ["cmd", "crates", "internal", "node_modules", "packages", "pkg", "src"];

/// Folders that start a path when more than one other name follows.
const COMMON_FOLDERS: [&str; 12] = [
    "app", "apps", "assets", "docs", "examples", "lib", "modules", "scripts", "services", "target",
    "tests", "vendor",
];

/// The name in a path after its last separator.
pub(crate) fn base_name(path: &str) -> &str {
    memchr::memrchr2(b'/', b'\\', path.as_bytes()).map_or(path, |at| &path[at + 1..])
}

pub(super) fn is_separator(byte: &u8) -> bool {
    matches!(byte, b'/' | b'\\')
}

/// What stands on either side of a name's last dot.
pub(crate) fn split_extension(name: &str) -> Option<(&str, &str)> {
    name.bytes().rposition(|byte| byte == b'.').map(|at| (&name[..at], &name[at + 1..]))
}

/// Whether a word is spelled as files are: `pool.go`, `.gitignore` or `Makefile`.
pub(super) fn is_file_name(name: &str) -> bool {
    match split_extension(name) {
        Some(("", hidden)) => {
            hidden.len() > 2 && hidden.starts_with(|c: char| c.is_ascii_alphabetic())
        }
        Some((_, extension)) if extension.bytes().all(|byte| byte.is_ascii_uppercase()) => {
            extension.len() > 1 && EXTENSIONS.contains(&*extension.to_ascii_lowercase())
        }
        Some((_, extension)) => EXTENSIONS.contains(extension),
        None => FILE_NAMES.contains(&name),
    }
}

/// A path's spelling without the doubled backslashes that JSON and source code give it.
pub(super) fn spelling(path: &str, shape: Shape) -> Cow<'_, str> {
    let doubled =
        shape.doubles(Kinds::BACKSLASH) && path.get(1..).is_some_and(|rest| rest.contains(r"\\"));
    if doubled { Cow::Owned(path.replace(r"\\", r"\")) } else { Cow::Borrowed(path) }
}

/// Takes in the parts of a path that are not word bytes: a drive, `[slug]`, `(group)` and letters
/// outside ASCII. It never reaches back past `floor`.
pub(super) fn widen(mut word: Word<'_>, floor: usize) -> Word<'_> {
    let bytes = word.text.as_bytes();
    let (before, after) = (bytes[..word.start].last(), bytes.get(word.end));
    if !matches!(before, Some(b':' | 0x80..)) && !matches!(after, Some(b'[' | b'(' | 0x80..)) {
        return word;
    }
    if has_drive(word) && word.start >= floor + 2 {
        word.start -= 2;
    } else if word.before().ends_with(is_spaced_letter) {
        let near = word.line_before(word.start.saturating_sub(floor).min(LONGEST));
        word.start -=
            near.len() - near.trim_end_matches(|c| is_word_char(c) || is_spaced_letter(c)).len();
    }
    while word.get().len() < LONGEST
        && let Some(more) = bracketed(word).or_else(|| lettered(word))
    {
        let rest = &word.after()[more..];
        word.end += more + rest.find(|c| !is_word_char(c)).unwrap_or(rest.len());
    }
    word
}

/// A letter or accent of a script that puts spaces between words, so that it cannot be mere prose
/// touching the path.
fn is_spaced_letter(c: char) -> bool {
    c.len_utf8() == 2 && (c.is_alphabetic() || ('\u{300}'..='\u{36f}').contains(&c))
}

/// The length of a route segment such as `[slug]`, `[[...all]]` or `(auth)` after a slash.
fn bracketed(word: Word<'_>) -> Option<usize> {
    let after = word.after();
    if !word.get().ends_with('/') || !after.starts_with(['[', '(']) {
        return None;
    }
    let name = after.trim_start_matches(['[', '(', '.']);
    let close =
        name.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    let rest = close.trim_start_matches([']', ')']);
    let fits = close.len() < name.len() && rest.len() < close.len() && rest.starts_with(['/', '.']);
    fits.then(|| after.len() - rest.len())
}

/// The length of the letters outside ASCII that go on from the word, if they belong to the path.
fn lettered(word: Word<'_>) -> Option<usize> {
    let after = word.after();
    let rest = after
        .trim_start_matches(|c: char| !c.is_ascii() && (c.is_alphabetic() || is_spaced_letter(c)));
    let length = Some(after.len() - rest.len()).filter(|&length| length > 0)?;
    let next = rest.split(|c| !is_word_char(c)).next().unwrap_or_default().trim_end_matches('.');
    let goes_on = next.starts_with('/') || next.contains('.') && !next.contains('/');
    let finished = is_file_name(base_name(word.get()));
    (!finished && (goes_on || after.starts_with(is_spaced_letter))).then_some(length)
}

/// The path in a widened word of that shape, without its decoration.
pub(super) fn within(word: Word<'_>, shape: Shape) -> Option<Word<'_>> {
    let path = undecorated(word, shape);
    let folder = path.bytes().last().is_some_and(is_separator);
    let trimmed = path.trim_end(b"/\\");
    let text = trimmed.get();
    let finished = || !folder && is_file_name(base_name(text));
    let elided = || {
        shape.doubles(Kinds::DOT) && text.replace("[...", "").contains("...")
            || path.cut_before()
            || path.cut_after() && !finished()
    };
    let has_empty_name = shape.doubles(Kinds::SLASH) && text.contains("//");
    let fits = text.len() <= LONGEST
        && !has_empty_name
        && is_path(text, folder)
        && !elided()
        && !is_template(word, shape);
    fits.then_some(trimmed)
}

fn undecorated(word: Word<'_>, shape: Shape) -> Word<'_> {
    let mut path = word.trim_start(b"+-").trim_end(b".");
    if matches!(path.bytes(), [b'_'] | [b'_', .., b'_']) {
        path = path.trim_start(b"_").trim_end(b"_");
    }
    // grep marks a line of context as `file-12-text`.
    let text = path.get();
    let is_line = |&at: &usize| {
        let rest = text[at + 1..].trim_start_matches(|c: char| c.is_ascii_digit());
        let numbered = rest.len() < text.len() - at - 1 && rest.starts_with('-');
        numbered && is_file_name(base_name(&text[..at]))
    };
    if shape.has(Kinds::DASH)
        && shape.has(Kinds::DIGIT)
        && let Some(at) = memchr::memchr_iter(b'-', text.as_bytes()).find(is_line)
    {
        path = path.part(0..at);
    }
    let in_diff =
        || ["diff --git ", "--- ", "+++ "].iter().any(|mark| word.line_before(400).contains(mark));
    match path.bytes() {
        [b'a' | b'b', b'/', ..] if in_diff() => path.start += 2,
        [b'@', next, ..] if *next != b'/' && is_file_name(base_name(path.get())) => path.start += 1,
        _ => {}
    }
    path
}

/// Whether the word is only the fixed part of a glob, a template or a tag.
fn is_template(word: Word<'_>, shape: Shape) -> bool {
    let (before, after, text) = (word.before(), word.after(), word.get());
    let emphasised = before.ends_with('*')
        && after
            .trim_start_matches(|c: char| c == ':' || c == '-' || c.is_ascii_digit())
            .starts_with('*');
    let open_ended = text.ends_with(['/', '\\', '-', '_', '.']);
    let placeholder_follows = match after.as_bytes() {
        [b'<', b'/', ..] => false,
        [b'*', b'*', ..] => {
            open_ended && !text.ends_with('.') && !emphasised && !is_file_name(base_name(text))
        }
        [b'*', ..] => !emphasised,
        [b'<' | b'{' | b'$' | b'[', ..] => open_ended,
        _ => false,
    };
    let placeholder_precedes = match before.as_bytes() {
        [.., b'$'] => true,
        [.., b'<'] => text.starts_with('/') && !text[1..].contains('/'),
        [.., b'*'] => text.starts_with(['/', '.', '_', '-']) && !emphasised,
        [.., tag, b'>'] if tag.is_ascii_alphanumeric() => {
            text.starts_with(['/', '.', '-', '_'])
                && !after.starts_with("</")
                && !tag.is_ascii_digit()
        }
        [.., b'}' | b')' | b']'] => text.starts_with(['/', '.', '-', '_']),
        _ => false,
    };
    let formatted = shape.has(Kinds::PERCENT) && (text.contains("%s") || text.contains("%d"));
    placeholder_follows || placeholder_precedes || formatted
}

fn is_path(text: &str, folder: bool) -> bool {
    let Some(at) = text.as_bytes().iter().position(is_separator) else { return false };
    let ((first, rest), last) = (text.split_at(at), base_name(text));
    let names = LazyCell::new(|| {
        let parts = rest.as_bytes().split(is_separator);
        // No rule tells three names from more.
        parts.filter(|part| !matches!(*part, b"" | b"." | b"..")).take(3).count()
    });
    let lettered = |part: &str| part.chars().any(char::is_alphabetic);
    let file = is_file_name(last);
    if !file && (*names == 0 || !lettered(text)) {
        return false;
    }
    match first {
        "" if text.starts_with("/dev/") || text.starts_with('\\') && !text.starts_with(r"\\") => {
            false
        }
        // One name is a command or a tag; `/word/gi` is a regular expression.
        "" => {
            let flags = || {
                *names == 2 && last.len() <= 2 && last.bytes().all(|flag| b"gimsu".contains(&flag))
            };
            file && !last.starts_with('.') || *names > 1 && !flags() && !is_base64(text)
        }
        "~" | "." | ".." => lettered(rest),
        drive if drive.ends_with(':') => true,
        // `a.md/b.md` offers a choice.
        _ if !first.starts_with('.') && is_file_name(first) => false,
        _ if file => !PRODUCTS.contains(&last) || *names > 1,
        _ => {
            let plain = *names > 2 || !text.bytes().any(|b| b.is_ascii_uppercase() || b == b'@');
            let hidden = first.starts_with('.') && is_file_name(first);
            let known =
                SOURCE_FOLDERS.contains(&first) || *names > 1 && COMMON_FOLDERS.contains(&first);
            let extension = split_extension(last).is_some_and(|(_, extension)| {
                (2..=8).contains(&extension.len())
                    && extension.bytes().all(|byte| byte.is_ascii_lowercase())
            });
            let nested = (folder || extension && (*names > 1 || COMMON_FOLDERS.contains(&first)))
                && !first.contains('.');
            hidden || plain && (known || nested) && !is_base64(text)
        }
    }
}

/// The path relative to the working directory, if it lies there.
pub(crate) fn from_cwd<'a>(path: &'a str, cwd: Option<&str>) -> &'a str {
    let inside = cwd.and_then(|cwd| path.strip_prefix(cwd.trim_end_matches(['/', '\\'])));
    let rest = inside.filter(|rest| rest.len() < path.len());
    rest.and_then(|rest| rest.strip_prefix(['/', '\\']))
        .filter(|own| !own.is_empty())
        .unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use crate::identifier::Class;
    use crate::identifier::table::{no, yes};

    #[test]
    fn paths_are_found_in_every_form() {
        let cases = [
            "/srv/app/a.rs",
            "/etc/hosts",
            "src/db/pool.go",
            "src/db",
            "/api/orders",
            "./kitchen_cli",
            "../lib/Makefile",
            "~/.app/x.json",
            ".github/workflows",
            "DOCS/NOTES.TXT",
            r"C:\app\a.cs",
            r"C:\new\temp",
            "D:/work/a.cs",
            r"\\server\share\a.cs",
            r"src\db\pool.go",
            r"~\.app\notes.md",
            r".\src\db",
            r"app\.config\a.json",
            "app/[slug]/page.tsx",
            "app/(auth)/[...rest]/page.tsx",
            "docs/résumé.md",
            "études/plan.md",
            "docs/設計書.md",
            "/var/log/9c41d7e2-5b0a-4f3c-8e17-d2a6b94c07f5.jsonl",
        ];
        yes(Class::Path, &cases.map(|path| (path, path)));
    }

    #[test]
    fn decoration_is_not_part_of_a_path() {
        let cases = [
            "**`src/a.go`**",
            "**src/a.go**",
            "_src/a.go_",
            "'src/a.go',",
            "(src/a.go).",
            "src/a.go:12:3",
            "src/a.go#L4",
            "src/a.go::test_x",
            "src/a.go:Open",
            "src/a.go-12-func",
            "src/a.go-12-// note",
            "@src/a.go",
            "--file=src/a.go",
            "--- a/src/a.go",
            "+src/a.go",
            "请查看src/a.go文件",
            r"done\nsrc/a.go\n",
            "[the file](src/a.go)",
            "reading src/a.go...",
        ];
        yes(Class::Path, &cases.map(|text| (text, "src/a.go")));
        yes(
            Class::Path,
            &[
                ("<path>/srv/a.rs</path>", "/srv/a.rs"),
                ("**/srv/a.rs**", "/srv/a.rs"),
                ("在/srv/a.rs里", "/srv/a.rs"),
                ("under notes/daily/", "notes/daily"),
                (r#""C:\\app\\a.cs""#, r"C:\app\a.cs"),
            ],
        );
    }

    #[test]
    fn prose_globs_and_templates_are_not_paths() {
        no(&[
            "and/or",
            "read/write/execute",
            "3/4",
            "25/12/2026",
            "text/plain",
            "application/json",
            "Next.js",
            "Node.js/Next.js",
            "React/Next.js",
            "a.md/b.md",
            "</tag>",
            "<br/>",
            "// note",
            "/* note */",
            "/compact",
            "/word/gi",
            "w/o",
            "N/A",
            "width/size.x",
            "@scope/package",
            "2>/dev/null",
            "packages/*",
            "docs/*.md",
            "src/**/a.rs",
            "logs/<id>.json",
            "<root>/a/b.rs",
            "${dir}/a/b.rs",
            "$HOME/.app/x.json",
            "./...",
            "src/.../a.rs",
            "web/src/compo...",
            r"one\ntwo.txt",
            r"\d+\.js",
            r"flag\.Parse\(",
            r"oven\.Heat\|oven\.Cool",
            r"src/db/pool\.go",
            r"example\.com/acme/pool.go",
            r"func\s+main.go",
            r"/^\/api\/users.json/",
            "/9j/4AAQSkZJRgABAQ/AAABAAEAAD2wBDAAgGBgcGBQ/gHBwcJCQgKDBQNDAsLDBkSEw8",
        ]);
    }
}
