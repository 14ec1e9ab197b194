//! The request that an HTTP client's command line sends, and whether it changes something.

use super::{Outward, is_container, names_target, subject};

const CHANGING: [&str; 4] = ["DELETE", "PATCH", "POST", "PUT"];

/// The last parts of addresses that take a POST only to answer it.
const QUESTIONS: [&str; 8] =
    ["_search", "completions", "embeddings", "login", "markdown", "query", "search", "token"];

/// `curl`'s short options that take a value.
const CURL_VALUED: &str = "ACDEFHKTXbcdemoruwxz";

#[derive(Default)]
pub(super) struct Request<'a> {
    method: Option<&'a str>,
    address: Option<&'a str>,
    /// Each field or body that it sends.
    data: Vec<&'a str>,
}

impl<'a> Request<'a> {
    /// `None` if the program is no HTTP client.
    pub fn of(program: &str, arguments: &[&'a str]) -> Option<Self> {
        match (program, arguments) {
            ("gh" | "glab", ["api", rest @ ..]) => Some(Self::of_api(rest)),
            ("curl" | "wget", _) => Some(Self::of_curl(arguments, program == "curl")),
            ("http" | "https" | "xh", _) => Some(Self::of_httpie(arguments)),
            ("invoke-restmethod" | "invoke-webrequest" | "irm" | "iwr", _) => {
                Some(Self::of_powershell(arguments))
            }
            _ => None,
        }
    }

    fn of_api(arguments: &[&'a str]) -> Self {
        let mut request = Self::default();
        let mut rest = arguments.iter().copied();
        while let Some(word) = rest.next() {
            let (option, attached) = split_option(word, "FHXfpqt");
            let mut value = || attached.or_else(|| rest.next());
            match option {
                "X" | "--method" => request.method = value(),
                "f" | "F" | "--field" | "--raw-field" | "--input" => request.data.extend(value()),
                "H" | "p" | "q" | "t" | "--header" | "--hostname" | "--jq" | "--template" => {
                    value();
                }
                _ if !word.starts_with('-') => request.address = request.address.or(Some(word)),
                _ => {}
            }
        }
        request
    }

    fn of_curl(arguments: &[&'a str], has_short_options: bool) -> Self {
        let mut request = Self::default();
        let valued = if has_short_options { CURL_VALUED } else { "O" };
        let mut rest = arguments.iter().copied();
        while let Some(word) = rest.next() {
            let (option, attached) = split_option(word, valued);
            let mut value = || attached.or_else(|| rest.next());
            let is_data = ["--data", "--form", "--json", "--post-", "--body-"]
                .iter()
                .any(|start| option.starts_with(start));
            match option {
                "X" | "--request" | "--method" => request.method = value(),
                "--url" => request.address = value(),
                "d" | "F" => request.data.extend(value()),
                _ if is_data => request.data.extend(value()),
                "--header" | "--user" | "--output" | "--write-out" => _ = value(),
                short if short.len() == 1 && word.starts_with('-') => _ = value(),
                "--get" => request.method = Some("GET"),
                _ if !word.starts_with("--") && word.starts_with('-') && word.contains('G') => {
                    request.method = Some("GET");
                }
                _ if is_address(word) => request.address = request.address.or(Some(word)),
                _ => {}
            }
        }
        request
    }

    fn of_httpie(arguments: &[&'a str]) -> Self {
        let mut operands =
            arguments.iter().copied().filter(|word| !word.starts_with('-')).peekable();
        let method = operands.next_if(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic()));
        let address = operands.next();
        // `name==value` is a part of the query.
        let data = operands.filter(|item| item.contains('=') && !item.contains("==")).collect();
        Self { method, address, data }
    }

    fn of_powershell(arguments: &[&'a str]) -> Self {
        let value = |name: &str| {
            arguments.iter().copied().skip_while(|word| !word.eq_ignore_ascii_case(name)).nth(1)
        };
        Self {
            method: value("-method").or(Some("GET")),
            address: value("-uri").or_else(|| arguments.first().copied()),
            data: Vec::from_iter(value("-body")),
        }
    }

    /// `whole` stands for all its arguments.
    pub fn change(&self, whole: &str) -> Option<Outward> {
        let usual = if self.data.is_empty() { "GET" } else { "POST" };
        let method = self.method.unwrap_or(usual).to_ascii_uppercase();
        let place = place(self.address?);
        let last = place.rsplit('/').next().unwrap_or(place);
        let is_question = QUESTIONS.contains(&last)
            || last == "graphql" && !self.data.iter().any(|data| data.contains("mutation"));
        let is_local = if place.starts_with('$') { whole } else { place.split('/').next()? };
        if !CHANGING.contains(&method.as_str()) || is_question || names_this_machine(is_local) {
            return None;
        }
        let title = format!("{method} {place}");
        let fields: Vec<_> = self.data.iter().flat_map(|data| fields(data)).collect();
        if let Some((_, id)) = fields.iter().find(|(name, value)| names_target(name, value)) {
            let title = [Some(&*title), self.mutation(), Some(id)].into_iter().flatten();
            return Some(Outward::to_id(title.collect::<Vec<_>>().join(" "), id));
        }
        if let Some(id) = last_id(place) {
            return Some(Outward::to_id(title, id));
        }
        Some(Outward::by_arguments(title, whole, subject(&fields).unwrap_or(place)))
    }

    /// The name of what a GraphQL mutation does.
    fn mutation(&self) -> Option<&'a str> {
        let (_, query) = self.data.iter().find_map(|data| data.split_once("mutation"))?;
        let (_, body) = query.split_once('{')?;
        Some(body.split_once('(')?.0.trim())
    }
}

/// An option's name and any value that is attached to it. Of bundled short options, such as `-sSX`,
/// the name is the letter of the one that takes a value.
fn split_option<'w>(word: &'w str, valued: &str) -> (&'w str, Option<&'w str>) {
    if word.starts_with("--") {
        return word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
    }
    match word.find(|letter| valued.contains(letter)) {
        Some(at) if word.starts_with('-') => {
            let value = &word[at + 1..];
            (&word[at..=at], (!value.is_empty()).then_some(value))
        }
        _ if word.starts_with('-') => (word, None),
        _ => ("", None),
    }
}

fn is_address(word: &str) -> bool {
    !word.starts_with(['-', '/', '.', '%']) && !word.contains(' ') && word.contains(['/', '$'])
}

/// An address without its scheme, login and query.
fn place(address: &str) -> &str {
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    let address = address.split(['?', '#']).next().unwrap_or(address);
    let host = address.split('/').next().unwrap_or(address);
    address[host.rfind('@').map_or(0, |at| at + 1)..].trim_matches('/')
}

fn names_this_machine(text: &str) -> bool {
    let hosts = ["localhost", "127.0.0.1", "0.0.0.0", "[::1]"];
    text.starts_with(':') || hosts.iter().any(|host| text.contains(host))
}

/// The last part of a path that is an id, unless it is a container's or a variable follows.
fn last_id(place: &str) -> Option<&str> {
    let parts: Vec<_> = place.split('/').collect();
    let has_digit = |part: &str| part.bytes().any(|byte| byte.is_ascii_digit());
    let pair = parts.windows(2).rfind(|pair| has_digit(pair[1]) || pair[1].contains('$'))?;
    let is_collection = pair[0].ends_with('s') && !pair[0].contains('.');
    let holds_many = is_container(pair[0]) || ["apps", "repos", "services"].contains(&pair[0]);
    let is_one_thing = is_collection && !holds_many || pair[0] == "issue";
    (is_one_thing && !pair[1].contains('$')).then_some(pair[1])
}

/// The named values in `name=value`, in JSON and in a GraphQL query.
fn fields(data: &str) -> Vec<(&str, &str)> {
    if let Some((name, value)) = data.split_once('=')
        && name != "query"
        && !name.contains(['{', ' '])
    {
        return vec![(name, value)];
    }
    let pairs = data.split([',', '{', '}', '(', ')']).filter_map(|pair| pair.split_once(':'));
    let bare = |text| str::trim_matches(text, |c: char| c.is_whitespace() || "\"\\".contains(c));
    pairs.map(|(name, value)| (bare(name), bare(value))).collect()
}
