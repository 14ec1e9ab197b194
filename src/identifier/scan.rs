//! The one pass over a text that finds every built-in class.

use std::borrow::Cow;
use std::ops::Range;

use super::credential::Labelled;
use super::plain::Plain;
use super::sieve::Sieve;
use super::stems::Stems;
use super::word::{Kinds, Shape, Word};
use super::{
    Class, Mention, Standing, credential, opaque, opaque_word, path, root, spaced, ticket, url,
};

/// Whether bare file names such as `pool.go` are reported. They only serve to recognise a path
/// after a boundary, and stopping at every dot halves the speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Names {
    Skipped,
    Reported,
}

/// What becomes of the [opaque words](opaque_word) that have no class's shape.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Words<'a> {
    Skipped,
    /// Those that have one of the stems are known.
    Stemmed(&'a Stems),
    /// They are present, so that a cut one can be completed.
    Known,
    /// They count as records, since somebody wrote the text.
    Counted,
}

impl Words<'_> {
    pub(super) fn are_skipped(self) -> bool {
        matches!(self, Self::Skipped)
    }
}

/// Reports each mention that has the shape of a built-in class, in order.
pub(crate) fn scan<'a>(text: &'a str, names: Names, found: &mut impl FnMut(Mention<'a>)) {
    let Some(plain) = Plain::without_colour(text) else {
        return scan_colourless(text, &Labelled::of_colourless(text), names, Words::Skipped, found);
    };
    let secrets = Labelled::of_colourless(&plain.text);
    scan_colourless(&plain.text, &secrets, names, Words::Skipped, &mut |mention| {
        found(mention.placed(&plain))
    });
}

pub(super) fn scan_colourless<'a>(
    text: &'a str,
    secrets: &Labelled,
    names: Names,
    words: Words<'_>,
    found: &mut impl FnMut(Mention<'a>),
) {
    let stems = if let Words::Stemmed(stems) = words { Some(stems.places_in(text)) } else { None };
    let words = if stems.as_ref().is_some_and(Vec::is_empty) { Words::Skipped } else { words };
    let is_wanted = |stretch: Word<'_>| {
        let Some(stems) = &stems else { return true };
        let next = stems.get(stems.partition_point(|&stem| stem < stretch.start));
        next.is_some_and(|&stem| stem < stretch.end)
    };
    let mut sieve = Sieve::new(text, names, words);
    let mut scanner = Scanner { names, words, secrets, found, floor: 0, taken: Vec::new() };
    while let Some((Range { start, end }, shape)) = sieve.next() {
        let reached = scanner.word(Word { text, start, end }, shape);
        if !words.are_skipped() {
            let stretch = Word { text, start, end: reached.max(end) };
            if is_wanted(stretch) {
                scanner.opaque_words(stretch);
            }
            scanner.taken.clear();
        }
        if reached > end {
            sieve.resume_at(reached);
        }
    }
}

struct Scanner<'f, F> {
    names: Names,
    words: Words<'f>,
    secrets: &'f Labelled,
    found: &'f mut F,
    /// The end of the last identifier. Looking back from a word must not cross it.
    floor: usize,
    /// What has been found in the current word, if opaque words are wanted.
    taken: Vec<(Class, Range<usize>)>,
}

impl<'a, F: FnMut(Mention<'a>)> Scanner<'_, F> {
    /// Reports what the word is or starts, and returns where the scan goes on.
    fn word(&mut self, word: Word<'a>, shape: Shape) -> usize {
        if word.follows(b':') {
            let wider = |wide: &Word<'_>| wide.start >= self.floor;
            if let Some(link) = url::around(word, shape).filter(wider) {
                return self.link(link);
            }
            if let Some(arn) = opaque::arn_around(word).filter(wider) {
                self.container(Class::Record, arn, Cow::Borrowed(arn.get()), !arn.is_cut());
                return arn.end;
            }
        }
        if shape.has(Kinds::SEPARATOR) {
            if let Some(path) = spaced::path(word).filter(|path| path.start >= self.floor) {
                let text = path::spelling(path.get(), Shape::of(path.bytes()));
                self.container(Class::Path, path, text, true);
                return path.end;
            }
            if let Some((path, text)) = root::under_home(word) {
                let (class, standing, text) = (Class::Path, Standing::Present, Cow::Owned(text));
                (self.found)(Mention { class, standing, span: path.span(), text });
            }
        }
        if shape.has(Kinds::BACKSLASH) && !root::is_windows(word) {
            return self.between_escapes(word);
        }
        self.unescaped(word, shape)
    }

    /// Text that was JSON once has `\n` and `\"` stuck to its identifiers.
    fn between_escapes(&mut self, word: Word<'a>) -> usize {
        let (mut offset, mut end) = (0, word.end);
        for piece in word.get().split('\\') {
            let escape = usize::from(offset > 0 && piece.starts_with(['n', 'r', 't']));
            if piece.len() > escape {
                let part = word.part(offset + escape..offset + piece.len());
                let shape = Shape::of(part.bytes());
                // Only a pattern escapes a dot, and what an escaped slash starts is no whole path.
                let is_escaped = offset > 0 && piece.starts_with(['.', '/']);
                if is_escaped || part.after().starts_with(r"\.") || part.after().starts_with(r"\\.")
                {
                    self.segments(part, shape);
                } else {
                    end = end.max(self.unescaped(part, shape));
                }
            }
            offset += piece.len() + 1;
        }
        end
    }

    fn unescaped(&mut self, word: Word<'a>, shape: Shape) -> usize {
        if !shape.has(Kinds::SEPARATOR) {
            if self.may_be_something(word.bytes(), shape) {
                self.pieces(word, shape);
            }
            return word.end;
        }
        if let Some(reference) = ticket::of_repository(word) {
            self.emit(Class::Ticket, Standing::Counted, reference);
            return reference.end;
        }
        let wide = path::widen(word, self.floor);
        // Source code is full of `//`, `/>` and `/*`.
        if wide.bytes().iter().all(u8::is_ascii_punctuation) {
            return wide.end;
        }
        let shape = if wide.span() == word.span() { shape } else { Shape::of(wide.bytes()) };
        match path::within(wide, shape) {
            Some(path) => {
                self.container(Class::Path, path, path::spelling(path.get(), shape), true);
            }
            None if credential::is_base64(wide.get()) => {}
            None => self.segments(wide, shape),
        }
        wide.end
    }

    /// Reports a URL, and returns where it ends.
    fn link(&mut self, mut link: Word<'a>) -> usize {
        // A password may hold a character that would otherwise end the URL.
        let last = self.secrets.meeting(link.start..link.end + 2).last();
        if let Some(password) = last.filter(|last| link.text[last.end..].starts_with('@')) {
            link = url::through(link, password.end);
        }
        let text = self.secrets.mask(link.text, link.span());
        let whole = url::is_whole(link, &text);
        self.container(Class::Url, link, text, whole);
        link.end
    }

    /// An identifier that may hold UUIDs and hashes, which are present but not counted again.
    fn container(&mut self, class: Class, word: Word<'a>, text: Cow<'a, str>, whole: bool) {
        let standing = if class == Class::Url { Standing::Counted } else { self.standing(word) };
        // What looks like a path in a credential says nothing of that path elsewhere.
        if whole && (standing == Standing::Counted || class.is_opaque()) {
            self.take(class, word);
            (self.found)(Mention { class, standing, span: word.span(), text });
        }
        for (class, id) in opaque::inside(word) {
            let secret = self.standing(id) == Standing::Secret;
            self.emit(class, if secret { Standing::Secret } else { Standing::Present }, id);
        }
        self.floor = word.end;
    }

    /// What stands between the slashes of something that is no path, such as a branch's name.
    fn segments(&mut self, word: Word<'a>, shape: Shape) {
        // The end of an elided path is not a name for the file.
        let names = self.names;
        let elided = || shape.doubles(Kinds::DOT) && word.get().contains("...") || word.is_cut();
        if names == Names::Reported && elided() {
            self.names = Names::Skipped;
        }
        let mut offset = 0;
        for segment in word.bytes().split(path::is_separator) {
            if self.may_be_something(segment, shape) {
                self.pieces(word.part(offset..offset + segment.len()), shape);
            }
            offset += segment.len() + 1;
        }
        self.names = names;
    }

    /// False if a part of a word of that shape can plainly be neither an id nor a wanted name.
    fn may_be_something(&self, part: &[u8], whole: Shape) -> bool {
        whole.has(Kinds::DIGIT)
            || part.len() >= opaque::SHORTEST_WITHOUT_DIGIT
            || self.names == Names::Reported
    }

    /// The parts of a word on either side of `..` and `...`. `whole` is its shape, or that of a word
    /// that holds it.
    fn pieces(&mut self, mut word: Word<'a>, whole: Shape) {
        while whole.doubles(Kinds::DOT)
            && let Some(at) = word.bytes().windows(2).position(|pair| pair == b"..")
        {
            self.plain(word.part(0..at), whole);
            word = word.part(at..word.get().len()).trim_start(b".");
        }
        self.plain(word, whole);
    }

    fn plain(&mut self, word: Word<'a>, whole: Shape) {
        let word = word.trim_start(b"-_@+~%").trim_end(b".-_~+");
        let may_be_id = word.bytes().len() >= opaque::SHORTEST_WITHOUT_DIGIT
            || whole.has(Kinds::DIGIT) && word.bytes().iter().any(u8::is_ascii_digit);
        if !may_be_id {
            self.name(word);
        } else if credential::is_key(word.get()) {
            self.take(Class::Record, word);
        } else {
            self.id(word, whole);
        }
    }

    fn id(&mut self, word: Word<'a>, whole: Shape) {
        if let Some(record) = self.record(word, whole) {
            self.container(Class::Record, record, Cow::Borrowed(record.get()), true);
        } else if !whole.has(Kinds::DIGIT.or(Kinds::DASH)) {
            self.name(word);
        } else if opaque::is_short_hash(word) {
            // `abc1234` is an example, unless it turns out to start a known hash.
            let standing = match self.standing(word) {
                Standing::Counted if opaque::is_dummy(word.get()) => Standing::Present,
                standing => standing,
            };
            self.emit(Class::Hash, standing, word);
        } else if let Some(ticket) = ticket::at(word) {
            self.emit(Class::Ticket, self.standing(ticket), ticket);
        } else {
            for (class, id) in opaque::inside(word) {
                self.emit(class, self.standing(id), id);
            }
            self.name(word);
        }
    }

    fn name(&mut self, word: Word<'a>) {
        if self.names == Names::Reported && path::is_file_name(word.get()) {
            self.emit(Class::Path, Standing::Present, word);
        }
    }

    /// Reports the opaque words in a stretch that has just been scanned for shapes.
    fn opaque_words(&mut self, stretch: Word<'a>) {
        // Both are in order, so the spans that end before a word are not looked at again.
        let mut passed = 0;
        for word in opaque_word::within(stretch) {
            if credential::is_key(word.get()) {
                continue;
            }
            let later = &self.taken[passed..];
            passed += later.iter().take_while(|(_, span)| span.end <= word.start).count();
            let around = self.taken[passed..].iter().take_while(|(_, span)| span.start < word.end);
            let mut around = around.filter(|(_, span)| span.end > word.start);
            let standing = match around.clone().find(|(class, _)| class.is_opaque()) {
                // `msg_` belongs to the hash that follows it, which has been counted.
                Some((_, id))
                    if id.end == word.end
                        && word.text[..id.start].ends_with('_')
                        && id.start > word.start =>
                {
                    Standing::Present
                }
                Some((_, id)) if !word.text[id.clone()].starts_with("arn:") => continue,
                _ if around.next().is_some() || opaque_word::is_incidental(word) => {
                    Standing::Present
                }
                _ if matches!(self.words, Words::Counted) => Standing::Counted,
                _ => Standing::Present,
            };
            let is_secret = self.standing(word) == Standing::Secret;
            (self.found)(Mention {
                class: Class::Record,
                standing: if is_secret { Standing::Secret } else { standing },
                span: word.span(),
                text: Cow::Borrowed(word.get()),
            });
        }
    }

    fn take(&mut self, class: Class, word: Word<'a>) {
        if !self.words.are_skipped() {
            self.taken.push((class, word.span()));
        }
    }

    /// What looks like the prefix of `apikey:9f3c…` is a label, and makes no record.
    fn record(&self, word: Word<'a>, whole: Shape) -> Option<Word<'a>> {
        let record = opaque::record(word, whole).filter(|record| record.start >= self.floor)?;
        let labelled = record.start < word.start && self.standing(word) == Standing::Secret;
        (!labelled).then_some(record)
    }

    fn standing(&self, word: Word<'a>) -> Standing {
        let is_clear = self.secrets.meeting(word.span()).is_empty();
        if is_clear { Standing::Counted } else { Standing::Secret }
    }

    fn emit(&mut self, class: Class, standing: Standing, word: Word<'a>) {
        self.floor = self.floor.max(word.end);
        self.take(class, word);
        (self.found)(Mention {
            class,
            standing,
            span: word.span(),
            text: Cow::Borrowed(word.get()),
        });
    }
}
