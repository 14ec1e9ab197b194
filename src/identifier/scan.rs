//! The one pass over a text that finds every built-in class.

use std::borrow::Cow;

use wide::u8x16;

use super::word::{BACKSLASH, BYTES, DASH, DIGIT, DOT, SLASH, TRIGGER, UNDERSCORE, WORD, Word};
use super::{Class, Mention, Standing, credential, opaque, path, ticket, url};

/// Whether bare file names such as `pool.go` are reported. They only serve to recognise a path
/// after a boundary, and stopping at every dot halves the speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Names {
    Skipped,
    Reported,
}

/// Reports each mention of a built-in class, in order.
pub(crate) fn scan<'a>(text: &'a str, names: Names, found: &mut impl FnMut(Mention<'a>)) {
    let bytes = text.as_bytes();
    let mut scanner = Scanner { names, found, floor: 0 };
    let mut from = 0;
    while let Some(hit) = next_trigger(bytes, from, names) {
        let (mut start, mut end, mut seen) = (hit, hit, 0);
        while start > from && BYTES[bytes[start - 1] as usize] != 0 {
            start -= 1;
            seen |= BYTES[bytes[start] as usize];
        }
        while let Some(kind) = bytes.get(end).map(|&b| BYTES[b as usize]).filter(|k| k & WORD != 0)
        {
            seen |= kind;
            end += 1;
        }
        // A short word matters only in `#12` or `arn:aws:s3`.
        let marked = match bytes[..start] {
            [.., b'#'] => true,
            [.., b':'] => bytes[start].is_ascii_alphabetic(),
            _ => false,
        };
        let promising = seen & (SLASH | BACKSLASH) != 0
            || seen & DIGIT != 0 && (end - start >= opaque::SHORTEST || seen & DASH != 0 || marked)
            || seen & UNDERSCORE != 0 && end - start > opaque::SHORTEST_WITHOUT_DIGIT
            || seen & DOT != 0 && names == Names::Reported;
        from = if promising { scanner.word(Word { text, start, end }, seen).max(end) } else { end };
    }
}

/// The next byte that is a [`TRIGGER`], or a dot where names are reported.
#[inline]
fn next_trigger(bytes: &[u8], from: usize, names: Names) -> Option<usize> {
    // `.`, `/` and the digits are neighbours in ASCII.
    let (triggers, lowest) =
        if names == Names::Reported { (TRIGGER | DOT, b'.') } else { (TRIGGER, b'/') };
    let (blocks, rest) = bytes[from..].as_chunks::<16>();
    for (index, block) in blocks.iter().enumerate() {
        let block = u8x16::from_array(*block);
        let is = |byte| block.simd_eq(u8x16::splat(byte));
        let in_range = (block - u8x16::splat(lowest)).simd_le(u8x16::splat(b'9' - lowest));
        let hits = (in_range | is(b'\\') | is(b'_')).to_bitmask();
        if hits != 0 {
            return Some(from + 16 * index + hits.trailing_zeros() as usize);
        }
    }
    let at = rest.iter().position(|&byte| BYTES[byte as usize] & triggers != 0)?;
    Some(bytes.len() - rest.len() + at)
}

struct Scanner<'f, F> {
    names: Names,
    found: &'f mut F,
    /// The end of the last identifier. Looking back from a word must not cross it.
    floor: usize,
}

impl<'a, F: FnMut(Mention<'a>)> Scanner<'_, F> {
    /// Reports what the word is or starts, and returns where the scan goes on.
    fn word(&mut self, word: Word<'a>, seen: u8) -> usize {
        if word.before().ends_with(':') {
            let wider = |wide: &Word<'_>| wide.start >= self.floor;
            if let Some(link) = url::around(word).filter(wider) {
                self.link(link);
                return link.end;
            }
            if let Some(arn) = opaque::arn_around(word).filter(wider) {
                self.container(Class::Record, arn, Cow::Borrowed(arn.get()), !arn.is_cut());
                return arn.end;
            }
        }
        if seen & BACKSLASH != 0 && !path::is_windows(word) {
            return self.between_escapes(word);
        }
        self.unescaped(word, seen & (SLASH | BACKSLASH) != 0)
    }

    /// Text that was JSON once has `\n` and `\"` stuck to its identifiers.
    fn between_escapes(&mut self, word: Word<'a>) -> usize {
        let (mut offset, mut end) = (0, word.end);
        for piece in word.get().split('\\') {
            let escape = usize::from(offset > 0 && piece.starts_with(['n', 'r', 't']));
            if piece.len() > escape {
                let part = word.part(offset + escape..offset + piece.len());
                end = end.max(self.unescaped(part, piece.contains('/')));
            }
            offset += piece.len() + 1;
        }
        end
    }

    fn unescaped(&mut self, word: Word<'a>, has_slash: bool) -> usize {
        if !has_slash {
            self.pieces(word);
            return word.end;
        }
        if let Some(reference) = ticket::of_repository(word) {
            self.emit(Class::Ticket, Standing::Counted, reference);
            return reference.end;
        }
        let wide = path::widen(word, self.floor);
        // Source code is full of `//`, `/>` and `/*`.
        if wide.get().bytes().all(|byte| byte.is_ascii_punctuation()) {
            return wide.end;
        }
        match path::within(wide) {
            Some(path) => self.container(Class::Path, path, path::spelling(path.get()), true),
            None if credential::is_base64(wide.get()) => {}
            None => self.segments(wide),
        }
        wide.end
    }

    fn link(&mut self, link: Word<'a>) {
        self.container(Class::Url, link, credential::mask_url(link.get()), url::is_whole(link));
    }

    /// An identifier that may hold UUIDs and hashes, which are present but not counted again.
    fn container(&mut self, class: Class, word: Word<'a>, text: Cow<'a, str>, whole: bool) {
        let standing = self.standing(class, word);
        let masked = |id: Word<'_>| standing == Standing::Secret || !text.contains(id.get());
        let inner: Vec<_> =
            opaque::inside(word).map(|(class, id)| (class, id, masked(id))).collect();
        if whole {
            (self.found)(Mention { class, standing, span: word.span(), text });
        }
        for (class, id, masked) in inner {
            self.emit(class, if masked { Standing::Secret } else { Standing::Present }, id);
        }
        self.floor = word.end;
    }

    /// What stands between the slashes of something that is no path, such as a branch's name.
    fn segments(&mut self, word: Word<'a>) {
        // The end of an elided path is not a name for the file.
        let names = self.names;
        if names == Names::Reported && (word.get().contains("...") || word.is_cut()) {
            self.names = Names::Skipped;
        }
        let mut offset = 0;
        for segment in word.get().as_bytes().split(path::is_separator) {
            self.pieces(word.part(offset..offset + segment.len()));
            offset += segment.len() + 1;
        }
        self.names = names;
    }

    /// The parts of a word on either side of `..` and `...`.
    fn pieces(&mut self, mut word: Word<'a>) {
        while let Some(at) = word.get().as_bytes().windows(2).position(|pair| pair == b"..") {
            self.plain(word.part(0..at));
            word = word.part(at..word.get().len()).trim_start(b".");
        }
        self.plain(word);
    }

    fn plain(&mut self, word: Word<'a>) {
        let word = word.trim_start(b"-_@+~%").trim_end(b".-_~+");
        if word.get().is_empty() || credential::is_key(word.get()) {
            return;
        }
        let may_be_id = word.get().len() >= opaque::SHORTEST_WITHOUT_DIGIT
            || word.get().bytes().any(|byte| byte.is_ascii_digit());
        if !may_be_id {
            self.name(word);
        } else if let Some(record) = self.record(word) {
            self.container(Class::Record, record, Cow::Borrowed(record.get()), true);
        } else if opaque::is_short_hash(word) {
            // `abc1234` is an example, unless it turns out to start a known hash.
            let standing = match self.standing(Class::Hash, word) {
                Standing::Counted if opaque::is_dummy(word.get()) => Standing::Present,
                standing => standing,
            };
            self.emit(Class::Hash, standing, word);
        } else if let Some(ticket) = ticket::at(word) {
            self.emit(Class::Ticket, self.standing(Class::Ticket, ticket), ticket);
        } else {
            for (class, id) in opaque::inside(word) {
                self.emit(class, self.standing(class, word), id);
            }
            self.name(word);
        }
    }

    fn name(&mut self, word: Word<'a>) {
        if self.names == Names::Reported && path::is_file_name(word.get()) {
            self.emit(Class::Path, Standing::Present, word);
        }
    }

    /// What looks like the prefix of `apikey:9f3c…` is a label, and makes no record.
    fn record(&self, word: Word<'a>) -> Option<Word<'a>> {
        let record = opaque::record(word).filter(|record| record.start >= self.floor)?;
        let labelled =
            record.start < word.start && self.standing(Class::Hash, word) == Standing::Secret;
        (!labelled).then_some(record)
    }

    fn standing(&self, class: Class, word: Word<'a>) -> Standing {
        let secret = credential::is_labelled(word.before(), word.get(), class.is_opaque());
        if secret { Standing::Secret } else { Standing::Counted }
    }

    fn emit(&mut self, class: Class, standing: Standing, word: Word<'a>) {
        self.floor = self.floor.max(word.end);
        (self.found)(Mention {
            class,
            standing,
            span: word.span(),
            text: Cow::Borrowed(word.get()),
        });
    }
}
