//! JSON's grammar: a place in a text, and the steps over each kind of value.

use std::borrow::Cow;

use super::error::{Error, Fault};
use super::string::{self, Controls};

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

    #[inline]
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// Steps over white space, and returns the byte after it.
    #[inline]
    pub fn peek(&mut self) -> Result<u8, Fault> {
        loop {
            match *self.text.as_bytes().get(self.at).ok_or(Fault::Unfinished)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Ok(byte),
            }
        }
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Result<(), Fault> {
        if self.peek()? != byte {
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
    #[inline]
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
    #[inline]
    pub fn word(&mut self, word: &str) -> Result<(), Fault> {
        let rest = self.rest();
        if !rest.starts_with(word.as_bytes()) {
            let cut = word.as_bytes().starts_with(rest);
            return Err(if cut { Fault::Unfinished } else { Fault::Syntax });
        }
        self.at += word.len();
        Ok(())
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

    /// Reads a string, which is borrowed unless it has escapes.
    #[inline(always)]
    pub fn string(&mut self) -> Result<Cow<'a, str>, Fault> {
        self.expect(b'"')?;
        let start = self.at;
        let Some(length) = string::plain_length(self.rest()) else { return self.long_string() };
        self.at += length + 1;
        Ok(Cow::Borrowed(&self.text[start..start + length]))
    }

    #[inline(never)]
    fn long_string(&mut self) -> Result<Cow<'a, str>, Fault> {
        let start = self.at;
        self.leave_string(Controls::Kept)?;
        let body = &self.text[start..self.at - 1];
        let escaped = memchr::memchr(b'\\', body.as_bytes()).is_some();
        Ok(if escaped { string::decode(body).into() } else { body.into() })
    }

    #[inline(always)]
    fn skip_string(&mut self) -> Result<(), Fault> {
        self.expect(b'"')?;
        match string::plain_length(self.rest()) {
            Some(length) => self.at += length + 1,
            None => self.leave_string(Controls::Refused)?,
        }
        Ok(())
    }

    /// Steps from a string's first byte past its closing quote.
    fn leave_string(&mut self, controls: Controls) -> Result<(), Fault> {
        let found = string::length(self.rest(), controls);
        self.at += found.map_or_else(|(_, at)| at, |length| length + 1);
        found.map(drop).map_err(|(fault, _)| fault)
    }

    /// Steps over any value. All of it is checked, and none of it is decoded.
    #[inline]
    pub fn skip(&mut self) -> Result<(), Fault> {
        match self.peek()? {
            b'"' => self.skip_string(),
            b'{' => self.skip_items(b'}'),
            b'[' => self.skip_items(b']'),
            b't' => self.word("true"),
            b'f' => self.word("false"),
            b'n' => self.word("null"),
            _ => self.number().map(drop),
        }
    }

    fn skip_items(&mut self, bracket: u8) -> Result<(), Fault> {
        self.open()?;
        let mut first = true;
        while self.has_item(bracket, &mut first)? {
            if bracket == b'}' {
                self.skip_string()?;
                self.expect(b':')?;
            }
            self.skip()?;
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
