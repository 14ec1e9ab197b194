//! A message's `content`, which is a string or a list of blocks in every provider's format.

use std::borrow::Cow;

use serde::Deserialize;

use super::json::{Text, TextOr};

/// A block of a message, which may be text.
pub(crate) trait HasText {
    fn text(&self) -> Option<&str>;
}

/// A block of which only the text is wanted. An image has none.
#[derive(Deserialize)]
pub(crate) struct TextBlock<'a> {
    #[serde(borrow)]
    pub text: Option<Text<'a>>,
}

impl HasText for TextBlock<'_> {
    fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }
}

impl<T: HasText> TextOr<'_, T> {
    /// The string, or the texts of the blocks on lines of their own.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => Cow::Borrowed(text),
            Self::List(blocks) => join(blocks.iter().filter_map(T::text).map(Cow::Borrowed)),
        }
    }
}

impl<'a> TextOr<'a, TextBlock<'a>> {
    /// Like [`text`](Self::text), but it outlives the blocks.
    pub fn into_text(self) -> Text<'a> {
        match self {
            Self::Text(text) => text,
            Self::List(blocks) => {
                Text(join(blocks.into_iter().filter_map(|own| Some(own.text?.0))))
            }
        }
    }
}

/// The texts on lines of their own. A single text is not copied.
pub(crate) fn join<'a>(texts: impl Iterator<Item = Cow<'a, str>>) -> Cow<'a, str> {
    texts.reduce(|all, next| (all.into_owned() + "\n" + &next).into()).unwrap_or_default()
}
