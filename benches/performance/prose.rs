//! Made-up text with the escapes, numbers and identifiers of the real thing.

use fastrand::Rng;

const WORDS: &str = "the a of to and in is it that for with when then not now each from before \
    order cache queue retry batch index schema client worker token route limit report invoice \
    reads writes checks returns fails keeps needs should still because empty stale missing";

const FOLDERS: [&str; 6] = ["src", "src/api", "src/store", "lib/jobs", "tests", "docs"];
const EXTENSIONS: [&str; 4] = ["rs", "ts", "py", "md"];

pub const CWD: &str = "/home/dev/shop";

/// How many files a session's project has.
const FILES: usize = 400;

pub struct Prose {
    pub rng: Rng,
    words: Vec<&'static str>,
    files: Vec<String>,
}

impl Prose {
    pub fn new(rng: Rng) -> Self {
        let mut prose = Self { rng, words: WORDS.split(' ').collect(), files: Vec::new() };
        for _ in 0..FILES {
            let (folder, extension) = (prose.pick(&FOLDERS), prose.pick(&EXTENSIONS));
            let file = format!("{folder}/{}.{extension}", prose.name());
            prose.files.push(file);
        }
        prose
    }

    fn pick(&mut self, among: &[&'static str]) -> &'static str {
        among[self.rng.usize(..among.len())]
    }

    fn word(&mut self) -> &'static str {
        self.words[self.rng.usize(..self.words.len())]
    }

    fn name(&mut self) -> String {
        [self.word(), "_", self.word()].concat()
    }

    pub fn file(&mut self) -> String {
        self.files[self.rng.usize(..FILES)].clone()
    }

    fn identifier(&mut self) -> String {
        match self.rng.u8(..12) {
            0 => uuid(&mut self.rng),
            1 => format!("{:032x}{:08x}", self.rng.u128(..), self.rng.u32(..)),
            2 => format!("https://wiki.example.com/{}/{}", self.word(), self.rng.u8(..)),
            3 => format!("SHOP-{}", self.rng.u16(100..999)),
            _ => self.file(),
        }
    }

    /// Lines of about that many bytes in all.
    fn lines(&mut self, bytes: usize, line: impl Fn(&mut Self, usize) -> String) -> String {
        let (mut text, mut number) = (String::new(), 0);
        while text.len() < bytes {
            number += 1;
            text.extend([&line(self, number), "\n"]);
        }
        text
    }

    fn phrase(&mut self, words: usize) -> String {
        (0..words).map(|_| self.word()).collect::<Vec<_>>().join(" ")
    }

    /// Sentences without identifiers.
    pub fn phrases(&mut self, bytes: usize) -> String {
        self.lines(bytes, |prose, _| prose.phrase(20))
    }

    pub fn sentences(&mut self, bytes: usize) -> String {
        self.lines(bytes, |prose, _| {
            format!("So {} `{}` — {}.", prose.phrase(12), prose.identifier(), prose.phrase(14))
        })
    }

    /// A source file with line numbers.
    pub fn code(&mut self, bytes: usize) -> String {
        self.lines(bytes, |prose, number| {
            let line = match prose.rng.u8(..24) {
                0 => format!("// See {}", prose.identifier()),
                1..4 => format!("    log(\"{}\\n\");", prose.phrase(5)),
                4..10 => "}".into(),
                10..14 => format!("// {}", prose.phrase(9)),
                _ => format!("    let {} = {}({number});", prose.word(), prose.name()),
            };
            format!("{number}\t{line}")
        })
    }

    /// What a command prints.
    pub fn log(&mut self, bytes: usize) -> String {
        self.lines(bytes, |prose, number| match prose.rng.u8(..4) {
            0 => format!("{}:{number}: {}", prose.identifier(), prose.phrase(6)),
            _ => format!("  ok {} ({} ms)", prose.phrase(8), prose.rng.u8(..)),
        })
    }

    pub fn base64(&mut self, bytes: usize) -> String {
        (0..bytes).map(|_| self.rng.alphanumeric()).collect()
    }
}

pub fn uuid(rng: &mut Rng) -> String {
    let hex = format!("{:032x}", rng.u128(..));
    format!("{}-{}-4{}-a{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}
