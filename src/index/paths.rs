//! One spelling for all the ways to write a path in a session.

use std::borrow::Cow;

use compaudit_parsers::Session;

use crate::identifier::path::base_name;

/// What shells call the home folder. PowerShell and `cmd` take theirs in any letter case.
const HOMES: [&str; 8] = [
    "~",
    "$HOME",
    "${HOME}",
    "$env:HOME",
    "$env:USERPROFILE",
    "${env:USERPROFILE}",
    "$USERPROFILE",
    "%USERPROFILE%",
];

pub(crate) const SEPARATORS: [char; 2] = ['/', '\\'];

/// A session's working directory and home folder. Nothing here looks at a file system: transcripts
/// come from other machines.
#[derive(Debug)]
pub(crate) struct Paths {
    cwd: Option<String>,
    home: Option<String>,
}

impl Paths {
    pub fn of(session: &Session) -> Self {
        Self::new(session.cwd.as_deref(), session.home.as_deref())
    }

    fn new(cwd: Option<&str>, home: Option<&str>) -> Self {
        let cwd = cwd.map(tidy);
        let home = home.map(tidy).or_else(|| cwd.as_deref().and_then(home_of).map(str::to_owned));
        Self { cwd, home }
    }

    /// The path from the root where that can be told, with `/` and without `.` and `..`. If it is
    /// under a home folder that is unknown, it starts with `~`.
    pub fn whole(&self, path: &str) -> String {
        let (base, rest) = match (under_home(path), path.as_bytes(), &self.cwd) {
            (Some(rest), ..) => (self.home.as_deref().unwrap_or("~"), rest),
            // Git Bash writes `D:\` as `/d/`.
            (_, [b'/', drive, b'/', ..], _) if drive.is_ascii_alphabetic() && self.is_windows() => {
                return tidy(&[&path[1..2], ":", &path[2..]].concat());
            }
            (_, _, Some(cwd)) if !is_rooted(path) => (cwd.as_str(), path),
            _ => return tidy(path),
        };
        let joined = [base, "/", rest].concat();
        if is_tidy(&joined) { joined } else { tidy(&joined) }
    }

    /// The same for all spellings of one file. It is for comparing, not for showing.
    pub fn key<'a>(&self, path: &'a str) -> Cow<'a, str> {
        if path.starts_with('/') && !self.is_windows() && is_tidy(path) {
            return Cow::Borrowed(path);
        }
        Cow::Owned(self.folded(self.whole(path)))
    }

    /// The text in lower case, if the session's file system ignores case.
    pub fn folded(&self, mut text: String) -> String {
        if self.is_windows() {
            text.make_ascii_lowercase();
        }
        text
    }

    fn is_windows(&self) -> bool {
        self.cwd.as_deref().or(self.home.as_deref()).is_some_and(has_drive)
    }

    /// Whether a [`whole`](Self::whole) path or a key is under the working directory, or may be.
    pub fn is_local(&self, whole: &str) -> bool {
        let folder = |cwd: &str| self.folded([cwd.trim_end_matches('/'), "/"].concat());
        self.cwd.as_deref().is_none_or(|cwd| self.folded(whole.into()).starts_with(&folder(cwd)))
    }

    /// Whether the working directory is that folder or lies in it. A relative folder fits wherever
    /// its names stand together.
    pub fn works_in(&self, folder: &str) -> bool {
        let enclosed =
            |path: &str| self.folded(format!("/{}/", path.trim_matches('/')).replace("//", "/"));
        self.cwd.as_deref().map(enclosed).is_some_and(|cwd| match is_rooted(folder) {
            true => cwd.starts_with(&enclosed(&self.whole(folder))),
            false => cwd.contains(&enclosed(&tidy(folder))),
        })
    }
}

/// A command that ran in another folder has only the end of its file's path.
pub(crate) fn as_written<'a>(path: &'a str, command: &str) -> &'a str {
    let ends = path.match_indices(SEPARATORS).map(|(at, _)| &path[at + 1..]);
    [path].into_iter().chain(ends).find(|end| command.contains(end)).unwrap_or(path)
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

pub(crate) fn is_rooted(path: &str) -> bool {
    path.starts_with(['/', '\\', '~']) || has_drive(path) || under_home(path).is_some()
}

/// What follows a name for the home folder at the start of a text, from its separator on.
pub(crate) fn under_home(text: &str) -> Option<&str> {
    if !text.starts_with(['~', '$', '%']) {
        return None;
    }
    HOMES.iter().find_map(|home| {
        let (start, rest) = text.split_at_checked(home.len())?;
        (rest.starts_with(SEPARATORS) && start.eq_ignore_ascii_case(home)).then_some(rest)
    })
}

/// How a path ends, from a separator on, if it does not say where it starts.
pub(crate) fn tail_of(path: &str) -> Option<String> {
    let relative = under_home(path).or((!is_rooted(path)).then_some(path))?;
    Some(["/", tidy(relative).trim_start_matches(['/']).trim_start_matches("../")].concat())
}

/// The path with `/` for every separator, and without `.` and `..` where they can be resolved.
/// A drive's letter is in upper case.
pub(crate) fn tidy(path: &str) -> String {
    let path = path.strip_prefix(r"\\?\").unwrap_or(path);
    if is_tidy(path) {
        return path.to_owned();
    }
    let mut tidy = String::with_capacity(path.len());
    if path.starts_with(['/', '\\']) {
        tidy.push('/');
    }
    let root = tidy.len();
    for name in path.split(['/', '\\']) {
        match name {
            "" | "." => {}
            ".." if !matches!(base_name(&tidy), "" | "..") => {
                tidy.truncate(tidy.rfind('/').unwrap_or(0).max(root));
            }
            name if tidy.len() == root => tidy.push_str(name),
            name => tidy.extend(["/", name]),
        }
    }
    if has_drive(&tidy) {
        tidy[..1].make_ascii_uppercase();
    }
    tidy
}

/// Whether [`tidy`] plainly has nothing to do, as for most paths.
fn is_tidy(path: &str) -> bool {
    let bytes = path.as_bytes();
    // With no early exit, this loop is vectorised.
    let pairs = bytes.iter().zip(bytes.iter().skip(1));
    let odd = pairs.fold(false, |odd, (&a, &b)| {
        odd | (a == b'\\') | (b == b'/') & ((a == b'/') | (a == b'.'))
    });
    !odd && !path.ends_with(['/', '\\', '.']) && !has_drive(path)
}

/// Few stores record the home folder, but a working directory under it gives it away.
fn home_of(cwd: &str) -> Option<&str> {
    let rest = cwd.get(1..).and_then(|rest| rest.strip_prefix(':')).unwrap_or(cwd);
    let below = ["/home/", "/Users/"].iter().find_map(|homes| rest.strip_prefix(homes));
    let below = below
        .or_else(|| rest.strip_prefix('/').filter(|rest| rest.split('/').next() == Some("root")))?;
    Some(&cwd[..cwd.len() - below.len() + below.find('/').unwrap_or(below.len())])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_windows_file_has_one_key() {
        let paths = Paths::new(Some(r"\\?\C:\Users\ann\shop"), None);
        for spelling in [
            r"src\Cart.cs",
            r".\src/Cart.cs",
            r"c:\users\ann\shop\src\Cart.cs",
            "/c/Users/ann/shop/src/Cart.cs",
            r"~\shop\src\Cart.cs",
            "$HOME/shop/src/Cart.cs",
            r"$Env:UserProfile\shop\src\Cart.cs",
            r"%USERPROFILE%\shop\lib\..\src\Cart.cs",
        ] {
            assert_eq!(paths.key(spelling), "c:/users/ann/shop/src/cart.cs", "{spelling}");
        }
    }

    #[test]
    fn letter_case_and_one_letter_folders_matter_elsewhere() {
        let paths = Paths::new(Some("/srv/shop"), None);
        assert_eq!(paths.key("/c/Cart.cs"), "/c/Cart.cs");
        assert_eq!(paths.key("$HOME/a.md"), "~/a.md");
        assert_eq!(paths.key("$HOMEPAGE/a.md"), "/srv/shop/$HOMEPAGE/a.md");
    }

    #[test]
    fn a_recorded_home_folder_is_used() {
        let paths = Paths::new(Some(r"E:\shop"), Some(r"C:\Users\ann"));
        assert_eq!(paths.whole(r"~\Notes.md"), "C:/Users/ann/Notes.md");
    }

    #[test]
    fn a_project_is_found_in_any_spelling_but_not_by_part_of_a_name() {
        let paths = Paths::new(Some(r"C:\Users\ann\shop\api"), None);
        for folder in ["c:/users/ann/shop/", r"C:\", "~/shop", "/c/Users", r"Shop\api", "/"] {
            assert!(paths.works_in(folder), "{folder}");
        }
        for folder in [r"D:\Users", r"C:\Users\ann\sho", "/shop", "hop"] {
            assert!(!paths.works_in(folder), "{folder}");
        }
    }
}
