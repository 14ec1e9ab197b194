//! Symbols sorted by one end of their text, to find those that start or end in some way.

use std::cmp::Ordering;

use super::catalog::Symbol;

/// The end from which texts are read.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Side {
    Start,
    End,
}

impl Side {
    pub fn compare(self, a: &str, b: &str) -> Ordering {
        match self {
            Self::Start => a.cmp(b),
            Self::End => a.bytes().rev().cmp(b.bytes().rev()),
        }
    }

    fn has(self, text: &str, part: &str) -> bool {
        match self {
            Self::Start => text.starts_with(part),
            Self::End => text.ends_with(part),
        }
    }

    /// The first four bytes from this end, as a number that sorts as they do.
    fn lead(self, text: &str, padding: u8) -> u32 {
        let mut lead = [padding; 4];
        let set = |(place, byte): (&mut u8, u8)| *place = byte;
        match self {
            Self::Start => lead.iter_mut().zip(text.bytes()).for_each(set),
            Self::End => lead.iter_mut().zip(text.bytes().rev()).for_each(set),
        }
        u32::from_be_bytes(lead)
    }
}

#[derive(Debug)]
pub(crate) struct Order {
    side: Side,
    symbols: Vec<Symbol>,
    /// Each one's [`lead`](Side::lead). Fetching a text misses the cache in a large catalog, and
    /// these settle most comparisons without one.
    leads: Vec<u32>,
}

impl Order {
    pub fn new<'a>(side: Side, texts: impl Iterator<Item = (Symbol, &'a str)>) -> Self {
        let mut sorted: Vec<_> =
            texts.map(|(symbol, text)| (side.lead(text, 0), text, symbol)).collect();
        sorted.sort_unstable_by(|a, b| {
            a.0.cmp(&b.0).then_with(|| side.compare(a.1, b.1)).then(a.2.cmp(&b.2))
        });
        let (leads, symbols) = sorted.iter().map(|&(lead, _, symbol)| (lead, symbol)).unzip();
        Self { side, symbols, leads }
    }

    /// The symbols whose text has that part at this end.
    pub fn having<'a>(&self, part: &str, text: impl Fn(Symbol) -> &'a str) -> &[Symbol] {
        let side = self.side;
        let (least, most) = (side.lead(part, 0), side.lead(part, u8::MAX));
        let start = self.leads.partition_point(|&lead| lead < least);
        let near = &self.symbols[start..self.leads.partition_point(|&lead| lead <= most)];
        let from = &near[near.partition_point(|&own| side.compare(text(own), part).is_lt())..];
        &from[..from.partition_point(|&own| side.has(text(own), part))]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::Extractor;
    use crate::identifier::{Class, Mention, Standing};
    use crate::index::catalog::Catalog;

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_same_symbols_are_found_as_by_trying_each(
            texts in prop::collection::vec("[ab\0é]{0,7}", 0..200),
            part in "[ab\0é]{0,5}",
            side in select(&[Side::Start, Side::End][..]),
        ) {
            let (mut catalog, class) = (Catalog::default(), Class::Path);
            for text in texts {
                let mention = Mention { class, standing: Standing::Counted, span: 0..0, text: text.into() };
                let symbol = catalog.intern(&mention, &Extractor::default());
                prop_assert_eq!(catalog.get(class, &mention.text), Some(symbol));
            }
            let text = |symbol| catalog.text(symbol);
            let order = Order::new(side, catalog.symbols().map(|own| (own, text(own))));
            let mut found = order.having(&part, text).to_vec();
            found.sort();
            let expected = catalog.symbols().filter(|&own| side.has(text(own), &part));
            prop_assert_eq!(found, Vec::from_iter(expected));
        }
    }
}
