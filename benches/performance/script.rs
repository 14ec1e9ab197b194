//! What happens in a generated session, in no harness's terms.

use fastrand::Rng;

use crate::plan::{CALLS_PER_TURN, Plan};
use crate::prose::{self, CWD, Prose};

const LONG_LINE: usize = 20_000_000;

pub const MODEL: &str = "large-2";
pub const SYSTEM_PROMPT: &str = "You are a coding agent.";

pub enum Event {
    Prompt(String),
    /// A prompt that is only an image, in base64.
    Image(String),
    Call(Call),
    /// The reply that ends a turn.
    Answer(String),
    Compaction(String),
}

pub struct Call {
    pub id: String,
    /// What the model says before it.
    pub remark: String,
    pub tool: Tool,
    /// The path or the command.
    pub argument: String,
    pub output: String,
}

#[derive(Clone, Copy)]
pub enum Tool {
    Read,
    Shell,
}

/// When an event happens.
#[derive(Clone, Copy)]
pub struct Moment {
    pub number: usize,
    pub time: jiff::Timestamp,
    /// The size of the context.
    pub tokens: usize,
}

pub struct Script {
    pub id: String,
    /// For the ids that only a harness needs.
    pub rng: Rng,
    plan: Plan,
    compacts: bool,
    prose: Prose,
}

pub fn all(plan: Plan, seed: u64) -> impl Iterator<Item = Script> {
    let mut seeds = Rng::with_seed(seed);
    (0..plan.sessions).map(move |number| Script {
        id: prose::uuid(&mut seeds),
        rng: Rng::with_seed(seeds.u64(..)),
        plan,
        compacts: number % plan.compacting == 0,
        prose: Prose::new(Rng::with_seed(seeds.u64(..))),
    })
}

impl Script {
    /// See [`Plan::window`].
    pub fn kept_replies(&self) -> Option<usize> {
        self.plan.window
    }

    /// The events, of which one window is held at a time.
    pub fn events(mut self) -> impl Iterator<Item = (Moment, Event)> {
        let start = jiff::Timestamp::constant(1_795_000_000, 0);
        let events = (0..=self.plan.boundaries).flat_map(move |window| self.window(window));
        events.zip(1..).map(move |(event, number)| {
            let time = start + jiff::SignedDuration::from_secs(number as i64);
            (Moment { number, time, tokens: 20_000 + number % 100 * 500 }, event)
        })
    }

    fn window(&mut self, number: usize) -> Vec<Event> {
        let (plan, mut events) = (self.plan, Vec::new());
        let mut calls: Vec<_> = (0..plan.calls).map(|_| self.call()).collect();
        match plan.long_line_every.map(|every| (number % every, number / every % 2)) {
            Some((1, 0)) => events.push(Event::Image(self.prose.base64(LONG_LINE))),
            Some((1, _)) => {
                let output = self.prose.log(LONG_LINE);
                calls.push(self.shell("journalctl".into(), output));
            }
            _ => {}
        }
        let mut calls = calls.into_iter().map(Event::Call).peekable();
        while calls.peek().is_some() {
            events.push(Event::Prompt(self.prose.sentences(300)));
            events.extend(calls.by_ref().take(CALLS_PER_TURN));
            events.push(Event::Answer(self.prose.sentences(900)));
        }
        if self.compacts && number < plan.boundaries {
            let list: String = (0..20).map(|_| format!("- {}\n", self.prose.file())).collect();
            events.push(Event::Compaction(self.prose.phrases(6000) + &list));
        }
        events
    }

    fn call(&mut self) -> Call {
        let prose = &mut self.prose;
        // Most outputs are short, and a few are long.
        let (file, bytes) = (prose.file(), 100 + prose.rng.usize(..18).pow(3));
        if prose.rng.bool() {
            let output = prose.code(bytes);
            Call { tool: Tool::Read, ..self.shell(format!("{CWD}/{file}"), output) }
        } else {
            let output = prose.log(bytes);
            self.shell(format!("cd {CWD} && make check FILE={file} 2>&1 | tail -n 50"), output)
        }
    }

    fn shell(&mut self, argument: String, output: String) -> Call {
        let (id, remark) = (format!("call_{}", self.prose.base64(24)), self.prose.sentences(100));
        Call { id, remark, tool: Tool::Shell, argument, output }
    }
}

impl Call {
    /// The tool's name and arguments, given the name and the parameter of a harness's two tools.
    pub fn spelled<'a>(
        &self,
        read: [&'a str; 2],
        shell: [&'a str; 2],
    ) -> (&'a str, serde_json::Value) {
        let [name, parameter] = match self.tool {
            Tool::Read => read,
            Tool::Shell => shell,
        };
        (name, serde_json::json!({parameter: self.argument}))
    }
}
