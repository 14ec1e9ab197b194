//! Short lists of words, which are asked about far more often than they hold the answer.

/// Lower-case words that are parted by spaces.
pub(super) struct Words {
    list: &'static str,
    /// A bit for each word's outline, which rules out most others unread.
    outlines: [u64; 16],
}

impl Words {
    pub const fn new(list: &'static str) -> Self {
        let (bytes, mut outlines, mut start, mut end) = (list.as_bytes(), [0; 16], 0, 0);
        while end <= bytes.len() {
            if end == bytes.len() || bytes[end] == b' ' {
                let bit = outline(bytes.split_at(end).0.split_at(start).1);
                outlines[bit / 64] |= 1 << (bit % 64);
                start = end + 1;
            }
            end += 1;
        }
        Self { list, outlines }
    }

    /// Whether it has the word, in any letter case.
    pub fn has(&self, word: &str) -> bool {
        let bit = outline(word.as_bytes());
        self.outlines[bit / 64] >> (bit % 64) & 1 == 1
            && self
                .list
                .as_bytes()
                .split(|&byte| byte == b' ')
                .any(|own| own.eq_ignore_ascii_case(word.as_bytes()))
    }
}

const fn outline(word: &[u8]) -> usize {
    let (Some(first), Some(last)) = (word.first(), word.last()) else { return 0 };
    ((*first | 0x20) as usize * 149 + (*last | 0x20) as usize * 37 + word.len()) % 1024
}

/// A [`Words`] that is built at compile time.
macro_rules! words {
    ($list:literal) => {
        const { $crate::identifier::credential::words::Words::new($list) }
    };
}

pub(super) use words;
