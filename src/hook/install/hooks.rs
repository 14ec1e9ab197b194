//! The command hooks that a harness needs, and how its settings spell one.

use serde_json::{Value, json};

use super::program::{HookCommand, Shell};

/// How many seconds the harness gives a hook.
const TIMEOUT: u32 = 30;

/// The key of the events in a settings file, and of the handlers in a group.
pub(super) const HOOKS: &str = "hooks";

pub(crate) struct Hooks {
    pub events: &'static [Event],
    pub layout: Layout,
    /// Whether a handler must ask for PowerShell, since on Windows it may get another shell.
    pub names_shell: bool,
}

/// An event at which the hook is to be called.
pub(crate) struct Event {
    pub(super) name: &'static str,
    matcher: Option<&'static str>,
}

impl Event {
    pub const fn every(name: &'static str) -> Self {
        Self { name, matcher: None }
    }

    pub const fn matching(name: &'static str, matcher: &'static str) -> Self {
        Self { name, matcher: Some(matcher) }
    }
}

/// What an event's list holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    /// `{"matcher": …, "hooks": [{"type": "command", "command": …, "timeout": SECONDS}]}`
    Groups,
    /// The same, with the timeout in milliseconds.
    GroupsInMilliseconds,
    /// `{"type": "command", SHELL: …, "timeoutSec": …}`, in a file that states its `version`.
    Flat,
}

impl Hooks {
    /// A new item for the event's list.
    pub(super) fn item(&self, event: &Event, command: &HookCommand) -> Value {
        let (key, timeout_key, timeout) = match (self.layout, command.shell) {
            (Layout::Groups, _) => ("command", "timeout", TIMEOUT),
            (Layout::GroupsInMilliseconds, _) => ("command", "timeout", TIMEOUT * 1000),
            (Layout::Flat, Shell::Posix) => ("bash", "timeoutSec", TIMEOUT),
            (Layout::Flat, Shell::PowerShell) => ("powershell", "timeoutSec", TIMEOUT),
        };
        let mut handler = json!({"type": "command", key: command.line(), timeout_key: timeout});
        self.update(&mut handler, command);
        match (self.layout, event.matcher) {
            (Layout::Flat, _) => handler,
            (_, Some(matcher)) => json!({"matcher": matcher, HOOKS: [handler]}),
            (_, None) => json!({HOOKS: [handler]}),
        }
    }

    /// Points a handler at this copy of the program, with its flags. Returns whether it is ours.
    pub(super) fn update(&self, handler: &mut Value, command: &HookCommand) -> bool {
        let Some((key, flags)) = own_command(handler, command) else { return false };
        handler[key] = (command.line() + flags).into();
        if self.names_shell && command.needs_powershell() {
            handler["shell"] = "powershell".into();
        }
        true
    }
}

/// The key of the command that a handler runs on this system, and its flags, if it is our hook.
pub(super) fn own_command<'a>(
    handler: &'a Value,
    command: &HookCommand,
) -> Option<(&'static str, &'a str)> {
    let keys: &[_] = match command.shell {
        Shell::Posix => &["bash", "command"],
        Shell::PowerShell => &["powershell", "commandWindows", "command"],
    };
    let (key, line) = keys.iter().find_map(|&key| Some((key, handler.get(key)?.as_str()?)))?;
    Some((key, command.flags_of(line)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    const EVENT: Event = Event::every("Any");

    fn hooks(layout: Layout, names_shell: bool) -> Hooks {
        Hooks { events: &[], layout, names_shell }
    }

    fn on_windows(path: &str) -> HookCommand {
        HookCommand::new(path, "any", Shell::PowerShell)
    }

    #[test]
    fn on_windows_a_plain_path_is_a_command_for_any_shell() {
        let item = hooks(Layout::Groups, true).item(&EVENT, &on_windows(r"C:\bin\compaudit.exe"));
        let line = "C:/bin/compaudit.exe hook any";
        assert_eq!(item[HOOKS], json!([{"type": "command", "command": line, "timeout": 30}]));
    }

    #[test]
    fn on_windows_a_quoted_path_is_called_as_powershell_needs() {
        let command = on_windows(r"C:\Jo O'Neil’s $x\compaudit.exe");
        let line = "& 'C:/Jo O''Neil’’s $x/compaudit.exe' hook any";
        for (names_shell, shell) in [(true, json!("powershell")), (false, Value::Null)] {
            let handler = &hooks(Layout::Groups, names_shell).item(&EVENT, &command)[HOOKS][0];
            assert_eq!((&handler["command"], &handler["shell"]), (&json!(line), &shell));
        }
        assert_eq!(hooks(Layout::Flat, false).item(&EVENT, &command)["powershell"], line);
    }

    #[test]
    fn on_windows_an_older_entry_is_rewritten_with_its_flags() {
        let command = on_windows(r"C:\My Tools\compaudit.exe");
        let new = "& 'C:/My Tools/compaudit.exe' hook any --budget 900";
        for program in ["'C:/My Tools/compaudit.exe'", r#"& "D:\old one\compaudit.exe""#] {
            let mut handler = json!({"command": format!("{program} hook any --budget 900")});
            assert!(hooks(Layout::Groups, true).update(&mut handler, &command));
            assert_eq!(handler, json!({"command": new, "shell": "powershell"}));
        }
    }

    #[test]
    fn in_settings_that_two_systems_share_each_changes_its_own_command() {
        let old = "compaudit hook any";
        let posix = HookCommand::new("/bin/compaudit", "any", Shell::Posix);
        for (command, key) in
            [(posix, "command"), (on_windows("C:/compaudit.exe"), "commandWindows")]
        {
            let mut expected = json!({"command": old, "commandWindows": old});
            let mut handler = expected.clone();
            expected[key] = command.line().into();
            hooks(Layout::Groups, false).update(&mut handler, &command);
            assert_eq!(handler, expected);
        }
    }
}
