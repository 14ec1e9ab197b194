//! Short lists of words, which are asked about far more often than they hold the answer.

/// Lower-case words that are parted by spaces.
pub(super) struct Words {
    list: &'static str,
    /// A bit for each word's outline, which rules out most others unread.
    outlines: u128,
}

impl Words {
    pub const fn new(list: &'static str) -> Self {
        let (bytes, mut outlines, mut start, mut end) = (list.as_bytes(), 0, 0, 0);
        while end <= bytes.len() {
            if end == bytes.len() || bytes[end] == b' ' {
                outlines |= outline(bytes.split_at(end).0.split_at(start).1);
                start = end + 1;
            }
            end += 1;
        }
        Self { list, outlines }
    }

    /// Whether it has the word, in any letter case.
    pub fn has(&self, word: &str) -> bool {
        self.outlines & outline(word.as_bytes()) != 0
            && self.list.split(' ').any(|own| own.eq_ignore_ascii_case(word))
    }
}

const fn outline(word: &[u8]) -> u128 {
    let (Some(first), Some(last)) = (word.first(), word.last()) else { return 0 };
    1 << (((*first | 0x20) as usize * 5 + (*last | 0x20) as usize * 11 + word.len()) % 128)
}

/// A [`Words`] that is built at compile time.
macro_rules! words {
    ($list:literal) => {
        const { $crate::identifier::credential::words::Words::new($list) }
    };
}

pub(super) use words;
