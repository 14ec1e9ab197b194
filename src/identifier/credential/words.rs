//! Short lists of words, which are asked about far more often than they hold the answer.

const SLOTS: usize = 128;

/// Lower-case words that are parted by spaces.
pub(super) struct Words {
    list: &'static [u8],
    /// Where each word starts and ends, at its [`slot`] or at the next free one.
    places: [(u16, u16); SLOTS],
}

impl Words {
    const FREE: (u16, u16) = (0, 0);

    pub const fn new(list: &'static str) -> Self {
        let list = list.as_bytes();
        let mut places = [Self::FREE; SLOTS];
        let mut count = 0;
        let mut start = 0;
        let mut end = 0;
        while end <= list.len() {
            if end == list.len() || list[end] == b' ' {
                count += 1;
                assert!(count < SLOTS, "a search ends at a free slot");
                let mut free = slot(list.split_at(end).0.split_at(start).1);
                while places[free].1 != Self::FREE.1 {
                    free = (free + 1) % SLOTS;
                }
                places[free] = (start as u16, end as u16);
                start = end + 1;
            }
            end += 1;
        }
        Self { list, places }
    }

    /// Whether it has the word, in any letter case.
    pub fn has(&self, word: &str) -> bool {
        let mut next = slot(word.as_bytes());
        while self.places[next] != Self::FREE {
            let (start, end) = self.places[next];
            if self.list[usize::from(start)..usize::from(end)].eq_ignore_ascii_case(word.as_bytes())
            {
                return true;
            }
            next = (next + 1) % SLOTS;
        }
        false
    }
}

const fn slot(word: &[u8]) -> usize {
    let (Some(first), Some(last)) = (word.first(), word.last()) else { return 0 };
    ((*first | 0x20) as usize * 149 + (*last | 0x20) as usize * 37 + word.len() * 11) % SLOTS
}

/// A [`Words`] that is built at compile time.
macro_rules! words {
    ($list:literal) => {
        const { $crate::identifier::credential::words::Words::new($list) }
    };
}

pub(super) use words;
