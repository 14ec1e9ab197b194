//! The options and arguments that take a password in well-known programs.

use super::script::{Argument, Command};
use super::words::words;
use super::{Spans, header, login, value};

/// How an option takes its value.
#[derive(Clone, Copy, PartialEq)]
enum Takes {
    /// `-pVALUE` only; after a space comes something else.
    Attached,
    /// `-k VALUE` only; other options start with the same letter.
    Apart,
    Password,
    /// `user:password`.
    Login,
    Cookies,
}

struct Program {
    options: &'static [(&'static str, Takes)],
    /// The letters of options with no value, which can be bundled in front of one, as in `-sSu`.
    flags: &'static str,
}

impl Program {
    fn named(name: &str) -> Option<Self> {
        use Takes::{Apart, Attached, Cookies, Login, Password};
        let is_family = |start: &str| name.starts_with(start) && !name.contains(char::is_uppercase);
        let (options, flags): (&[_], _) = match name {
            "curl" => (
                &[
                    ("-u", Login),
                    ("--user", Login),
                    ("-U", Login),
                    ("--proxy-user", Login),
                    ("-b", Cookies),
                ],
                "#012346aBfgGiIjJklLnNOpqRsSvZ",
            ),
            "http" | "https" => (&[("-a", Login)], "bfFhjv"),
            "7z" | "7za" => (&[("-p", Attached)], ""),
            "rar" | "unrar" => (&[("-p", Attached), ("-hp", Attached)], ""),
            "openssl" => (&[("-k", Apart), ("-K", Apart)], ""),
            "net" | "poetry" | "rabbitmqctl" => (&[], ""),
            "login" | "sshpass" => (&[("-p", Password)], "v"),
            "sqlcmd" => (&[("-P", Password)], "bCeIN"),
            "zip" | "unzip" => (&[("-P", Password)], "0123456789DejlmnoqrtuvXy"),
            "redis-cli" | "valkey-cli" => (&[("-a", Password)], "c"),
            "ssh-keygen" => (&[("-N", Password), ("-P", Password)], "pqy"),
            "add-generic-password" | "add-internet-password" => (&[("-w", Password)], "AU"),
            "create-keychain" | "unlock-keychain" => (&[("-p", Password)], ""),
            _ if is_family("mysql") || is_family("mariadb") => (&[("-p", Attached)], "ABCEfNrstv"),
            _ if is_family("mongo") => (&[("-p", Password)], "v"),
            _ if is_family("mosquitto_") => (&[("-P", Password)], "drv"),
            _ if is_family("ldap") => (&[("-w", Password)], "cLvxZ"),
            _ => return None,
        };
        Some(Self { options, flags })
    }

    /// If the argument is one of its options, how that takes its value and what is attached to it.
    fn option<'a>(&self, argument: Argument<'a>) -> Option<(Takes, Argument<'a>)> {
        let text = argument.text;
        let letters = text.strip_prefix('-')?.trim_start_matches(|c| self.flags.contains(c));
        self.options.iter().find_map(|&(option, takes)| {
            let rest = if option.starts_with("--") {
                text.strip_prefix(option).filter(|rest| rest.is_empty() || rest.starts_with('='))?
            } else {
                letters
                    .strip_prefix(&option[1..])
                    .filter(|rest| takes != Takes::Apart || rest.is_empty())?
            };
            let rest = rest.strip_prefix('=').filter(|_| takes != Takes::Attached).unwrap_or(rest);
            Some((takes, argument.skip(text.len() - rest.len())))
        })
    }
}

/// If the name is a well-known program's, adds the passwords among the arguments from a place on.
pub(super) fn arguments(text: &str, name: &str, from: usize, spans: &mut Spans) {
    if !text[from..].starts_with(' ') {
        return;
    }
    if name == "htpasswd" {
        return last_argument(&Command::at(text, from), spans);
    }
    let Some(program) = Program::named(name) else { return };
    let arguments = Command::at(text, from).arguments;
    spans.extend(operand(name, &arguments).map(|given| given.unquoted().span()));
    if let Some(given) = by_position(name, &arguments) {
        add(given, spans);
    }
    let mut arguments = arguments.into_iter();
    while let Some(argument) = arguments.next() {
        let Some((takes, attached)) = program.option(argument) else {
            // The rest is another program's.
            if name == "sshpass" && !argument.is_option() {
                return;
            }
            continue;
        };
        let is_apart = attached.text.is_empty() && takes != Takes::Attached;
        let Some(given) = (if is_apart { arguments.next() } else { Some(attached) }) else {
            return;
        };
        match takes {
            Takes::Cookies => _ = header::cookies(text, given.span().start, spans),
            Takes::Login => login(text, given.unquoted(), spans),
            _ if is_apart && given.is_option() || is_ports(given.text) => {}
            Takes::Attached if given.text == "-" => {}
            Takes::Apart | Takes::Attached | Takes::Password => add(given, spans),
        }
    }
}

/// The secret in `vault login …` or `redis-cli AUTH …`.
fn operand<'a>(name: &str, arguments: &[Argument<'a>]) -> Option<Argument<'a>> {
    let given = match arguments {
        [only] if name == "login" => only,
        [.., verb, last] if verb.text.eq_ignore_ascii_case("auth") => last,
        _ => return None,
    };
    let word = given.unquoted().text;
    let is_secret = word.len() >= 10 && !given.is_option() && login::is_password(word);
    (is_secret && !value::is_stand_in(word) && !value::is_location(word)).then_some(*given)
}

/// The password that follows a user's name in `rabbitmqctl add_user`, `poetry config` or `net user`,
/// or a share in `net use`.
fn by_position<'a>(name: &str, arguments: &[Argument<'a>]) -> Option<Argument<'a>> {
    let is_switch = |word: &Argument<'_>| word.text.starts_with('/');
    let operands = arguments.iter().filter(|word| !word.is_option() && !is_switch(word));
    let operands: Vec<_> = operands.take_while(|word| !word.text.starts_with(['<', '>'])).collect();
    let texts: Vec<_> = operands.iter().map(|word| word.unquoted().text).collect();
    // `net use` and `net user` also stand in sentences.
    let is_meant = |word: &str| arguments.iter().any(is_switch) || login::is_password(word);
    let place = match (name, &texts[..]) {
        ("rabbitmqctl", _) => {
            let verbs = words!("add_user authenticate_user change_password");
            texts.iter().position(|word| verbs.has(word))? + 2
        }
        ("poetry", ["config", key, _, _]) if key.starts_with("http-basic.") => 3,
        ("net", ["user", _, word]) if is_meant(word) => 2,
        ("net", ["use", .., share, word]) if share.starts_with('\\') && is_meant(word) => {
            texts.len() - 1
        }
        _ => return None,
    };
    operands.get(place).map(|&&given| given)
}

/// Adds the password of any program that is given a user, whose name starts at a place:
/// `-u ann -p …`, `-u ann:…` or `-U ann%…`. Only its own characters tell it from a port or a
/// package. Returns where the search goes on.
pub(super) fn after_user(text: &str, start: usize, spans: &mut Spans) -> usize {
    let command = Command::at(text, start);
    let user = command.arguments.first().map(|user| user.unquoted());
    let joined =
        user.and_then(|user| [':', '%', ','].into_iter().find_map(|mark| user.after(mark)));
    for given in command.values_of(&["-p", "-P"]).into_iter().chain(joined) {
        let word = given.unquoted().text;
        if login::is_password(word) && !word.contains(['%', '/']) && !value::is_location(word) {
            add(given, spans);
        }
    }
    start
}

/// Adds an argument that is known to be a credential, unless it only stands for one.
pub(super) fn add(argument: Argument<'_>, spans: &mut Spans) {
    let given = argument.unquoted();
    if !value::is_stand_in(given.text) && !given.text.starts_with('`') {
        spans.push(given.span());
    }
}

fn login(text: &str, given: Argument<'_>, spans: &mut Spans) {
    let Some(password) = given.after(':') else { return };
    if password.text.is_empty() {
        // Some APIs take the key as the user's name.
        add(Argument::at(text, given.span().start..given.span().end - 1), spans);
    } else if !password.text.starts_with("//") {
        add(password, spans);
    }
}

/// `htpasswd -b FILE USER PASSWORD`.
fn last_argument(command: &Command<'_>, spans: &mut Spans) {
    let arguments = command.arguments.iter().take_while(|word| !word.text.starts_with('>'));
    let is_batch = arguments.clone().any(|word| word.is_option() && word.text.contains('b'));
    if let Some(&last) = arguments.last().filter(|last| is_batch && !last.is_option()) {
        add(last, spans);
    }
}

fn is_ports(text: &str) -> bool {
    text.contains(':') && !text.contains(char::is_alphabetic)
}
