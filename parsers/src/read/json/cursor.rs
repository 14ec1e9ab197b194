//! JSON's grammar: a place in a text, and the steps over each kind of value.

use std::borrow::Cow;
use std::ops::Range;

use super::error::{Error, Fault};
use super::string::{self, Body, Controls};
use super::unescape;

/// How many objects and arrays may be open at once. It also bounds the recursion here.
pub(super) const NESTING_LIMIT: usize = 512;

pub(super) struct Cursor<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, depth: 0 }
    }

    /// The fault, placed where the cursor has stopped.
    pub fn place(&self, fault: Fault) -> Error {
        let at_fault = usize::from(fault != Fault::Shape);
        Error::after(&self.text.as_bytes()[..(self.at + at_fault).min(self.text.len())], fault)
    }

    /// Fails unless only white space is left.
    pub fn finish(&mut self) -> Result<(), Fault> {
        self.peek().map_or(Ok(()), |_| Err(Fault::Syntax))
    }

    #[inline(always)]
    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// Steps over white space, and returns the byte after it.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<u8, Fault> {
        match self.text.as_bytes().get(self.at) {
            Some(&byte) if byte > b' ' => Ok(byte),
            _ => self.peek_past_space(),
        }
    }

    /// Stores have no white space unless a person has reformatted them.
    #[cold]
    fn peek_past_space(&mut self) -> Result<u8, Fault> {
        loop {
            match *self.text.as_bytes().get(self.at).ok_or(Fault::Unfinished)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Ok(byte),
            }
        }
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<(), Fault> {
        if self.text.as_bytes().get(self.at) != Some(&byte) && self.peek_past_space()? != byte {
            return Err(Fault::Syntax);
        }
        self.at += 1;
        Ok(())
    }

    /// Steps into an object or an array.
    #[inline]
    pub fn open(&mut self) -> Result<(), Fault> {
        if self.depth == NESTING_LIMIT {
            return Err(Fault::TooDeep);
        }
        self.depth += 1;
        self.at += 1;
        Ok(())
    }

    #[inline]
    pub fn close(&mut self, bracket: u8) -> Result<(), Fault> {
        self.depth -= 1;
        self.expect(bracket)
    }

    /// Whether an item comes before the closing bracket; if so, steps over any comma before it.
    #[inline(always)]
    pub fn has_item(&mut self, bracket: u8, first: &mut bool) -> Result<bool, Fault> {
        match (self.peek()?, std::mem::take(first)) {
            (byte, _) if byte == bracket => return Ok(false),
            (_, true) => {}
            (b',', false) => self.at += 1,
            (_, false) => return Err(Fault::Syntax),
        }
        Ok(true)
    }

    /// Steps over `true`, `false` or `null`.
    #[inline(always)]
    pub fn word(&mut self, word: &str) -> Result<(), Fault> {
        let rest = self.rest();
        if !rest.starts_with(word.as_bytes()) {
            let cut = word.as_bytes().starts_with(rest);
            return Err(if cut { Fault::Unfinished } else { Fault::Syntax });
        }
        self.at += word.len();
        Ok(())
    }

    /// Steps over a whole number that is neither negative nor huge, as most are, or else stays put.
    #[inline(always)]
    pub fn count(&mut self) -> Option<u64> {
        const MOST_DIGITS: usize = u64::MAX.ilog10() as usize;
        let (rest, mut count) = (self.rest(), 0);
        for (length, &byte) in rest.iter().take(MOST_DIGITS).enumerate() {
            match byte {
                b'0'..=b'9' => count = count * 10 + u64::from(byte - b'0'),
                b',' | b'}' | b']' if length == 1 || length > 1 && rest[0] != b'0' => {
                    self.at += length;
                    return Some(count);
                }
                _ => break,
            }
        }
        None
    }

    /// Steps over a number, and returns it as written.
    pub fn number(&mut self) -> Result<&'a str, Fault> {
        let start = self.at;
        self.take(b"-");
        if !self.take(b"0") {
            self.digits()?;
        }
        if self.take(b".") {
            self.digits()?;
        }
        if self.take(b"eE") {
            self.take(b"+-");
            self.digits()?;
        }
        Ok(&self.text[start..self.at])
    }

    /// Steps over the next byte if it is one of those.
    #[inline]
    fn take(&mut self, any: &[u8]) -> bool {
        let found = self.rest().first().is_some_and(|next| any.iter().any(|byte| byte == next));
        self.at += usize::from(found);
        found
    }

    fn digits(&mut self) -> Result<(), Fault> {
        // A line that ends in `-` or `1.` is torn like any other.
        let rest = self.rest();
        let count = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        match count {
            0 if rest.is_empty() => Err(Fault::Unfinished),
            0 => Err(Fault::Syntax),
            _ => Ok(()),
        }
    }

    /// Steps over a short string without escapes and gives its body's place, or else stays put.
    #[inline(always)]
    fn plain_string(&mut self) -> Option<Range<usize>> {
        let [b'"', rest @ ..] = self.rest() else { return None };
        let start = self.at + 1;
        let end = start + string::plain_length(rest)?;
        self.at = end + 1;
        Some(start..end)
    }

    /// Steps over a comma and a short name that a colon follows, and gives the name's place.
    /// Nearly every member but an object's first starts so. At anything else it stays put.
    #[inline(always)]
    fn next_plain_name(&mut self) -> Option<Range<usize>> {
        let ahead = self.text.as_bytes().get(self.at..self.at + string::AHEAD)?.first_chunk()?;
        let start = self.at + r#",""#.len();
        let end = start + string::name_length(ahead)?;
        self.at = end + 1;
        Some(start..end)
    }

    /// The same, as text.
    #[inline(always)]
    pub fn next_name(&mut self) -> Option<&'a str> {
        self.next_plain_name().map(|name| &self.text[name])
    }

    /// Reads a string, which is borrowed unless it has escapes.
    #[inline(always)]
    pub fn string(&mut self) -> Result<Cow<'a, str>, Fault> {
        match self.plain_string() {
            Some(body) => Ok(Cow::Borrowed(&self.text[body])),
            None => self.any_string(),
        }
    }

    #[inline(never)]
    fn any_string(&mut self) -> Result<Cow<'a, str>, Fault> {
        let Body { length, has_escapes } = self.pass_string(Controls::Kept)?;
        let body = &self.text[self.at - 1 - length..self.at - 1];
        Ok(if has_escapes { unescape::decode(body).into() } else { body.into() })
    }

    #[inline(always)]
    fn skip_string(&mut self) -> Result<(), Fault> {
        match self.plain_string() {
            Some(_) => Ok(()),
            None => self.pass_string(Controls::Refused).map(drop),
        }
    }

    /// Steps over any string.
    #[inline(never)]
    fn pass_string(&mut self, controls: Controls) -> Result<Body, Fault> {
        self.expect(b'"')?;
        let found = string::measure(self.rest(), controls);
        self.at += found.map_or_else(|(_, at)| at, |body| body.length + 1);
        found.map_err(|(fault, _)| fault)
    }

    /// Steps over any value. All of it is checked, and none of it is decoded.
    #[inline(always)]
    pub fn skip(&mut self) -> Result<(), Fault> {
        match self.peek()? {
            b'"' => self.skip_string(),
            b'{' => self.skip_items(b'}'),
            b'[' => self.skip_items(b']'),
            b't' => self.word("true"),
            b'f' => self.word("false"),
            b'n' => self.word("null"),
            _ if self.count().is_some() => Ok(()),
            _ => self.number().map(drop),
        }
    }

    #[inline(never)]
    fn skip_items(&mut self, bracket: u8) -> Result<(), Fault> {
        self.open()?;
        let mut first = true;
        while self.has_item(bracket, &mut first)? {
            if bracket == b'}' {
                self.skip_string()?;
                self.expect(b':')?;
            }
            self.skip()?;
            while bracket == b'}' && self.next_plain_name().is_some() {
                self.at += 1;
                self.skip()?;
            }
        }
        self.close(bracket)
    }

    /// Steps over any value and visits its strings and numbers. A member's name goes with its
    /// value, or with the first element if that is an array.
    pub fn scalars(
        &mut self,
        mut name: Option<&str>,
        visit: &mut impl FnMut(Option<&str>, &str),
    ) -> Result<(), Fault> {
        let bracket = match self.peek()? {
            b'{' => b'}',
            b'[' => b']',
            b'"' => return self.string().map(|text| visit(name, &text)),
            b't' | b'f' | b'n' => return self.skip(),
            _ => return self.number().map(|number| visit(name, number)),
        };
        self.open()?;
        let mut first = true;
        while self.has_item(bracket, &mut first)? {
            if bracket == b'}' {
                let member = self.string()?;
                self.expect(b':')?;
                self.scalars(Some(&member), visit)?;
            } else {
                self.scalars(name.take(), visit)?;
            }
        }
        self.close(bracket)
    }

    /// Steps over any value, and returns it as written.
    pub fn raw(&mut self) -> Result<&'a str, Fault> {
        self.peek()?;
        let start = self.at;
        self.skip()?;
        Ok(&self.text[start..self.at])
    }
}
