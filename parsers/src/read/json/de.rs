//! Lets serde's types read from a [`Cursor`].

use std::borrow::Cow;

use serde::de::value::{
    BorrowedStrDeserializer, CowStrDeserializer, MapAccessDeserializer, StringDeserializer,
};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::forward_to_deserialize_any;

use super::cursor::Cursor;
use super::error::Fault;

/// A newtype of this name is given its value's JSON text.
pub(super) const RAW: &str = "$compaudit::Raw";

impl<'de> Cursor<'de> {
    /// Gives the items of the object or array that opens here to `visit`, which must take them all.
    #[inline(always)]
    fn items<T>(
        &mut self,
        bracket: u8,
        visit: impl FnOnce(Items<'_, 'de>) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.open()?;
        // A parsed record is a large struct, and unwrapping it to wrap it again would copy it.
        let mut value = visit(Items { cursor: self, first: true });
        if value.is_ok()
            && let Err(fault) = self.close(bracket)
        {
            value = Err(fault);
        }
        value
    }

    #[inline(always)]
    fn visit_string<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, Fault> {
        match self.string()? {
            Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
            Cow::Owned(text) => visitor.visit_string(text),
        }
    }
}

impl<'de> Deserializer<'de> for &mut Cursor<'de> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.peek()? {
            b'"' => self.visit_string(visitor),
            b'{' => self.items(b'}', |members| visitor.visit_map(members)),
            b'[' => self.items(b']', |elements| visitor.visit_seq(elements)),
            b't' => self.word("true").and_then(|()| visitor.visit_bool(true)),
            b'f' => self.word("false").and_then(|()| visitor.visit_bool(false)),
            b'n' => self.word("null").and_then(|()| visitor.visit_unit()),
            _ => visit_number(self.number()?, visitor),
        }
    }

    #[inline(always)]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.peek()? {
            b'"' => self.visit_string(visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    #[inline]
    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if let Some(count) = self.count() {
            return visitor.visit_u64(count);
        }
        match self.peek()? {
            // A data frame writes each count as `12.0` if its column has a gap.
            b'0'..=b'9' => {
                let number = self.number()?;
                visit_number(number.strip_suffix(".0").unwrap_or(number), visitor)
            }
            // BigQuery, and the JSON form of Protocol Buffers, write it as `"12"`.
            b'"' => visitor.visit_u64(self.string()?.parse().map_err(|_| Fault::Shape)?),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_u64(visitor)
    }

    /// Some harnesses keep their counts as reals.
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_u64(visitor)
    }

    #[inline(always)]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.peek()? {
            b'n' => self.word("null").and_then(|()| visitor.visit_none()),
            _ => visitor.visit_some(self),
        }
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match name {
            RAW => visitor.visit_borrowed_str(self.raw()?),
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match self.peek()? {
            b'"' => visitor.visit_enum(CowStrDeserializer::new(self.string()?)),
            b'{' => self.items(b'}', |only| visitor.visit_enum(MapAccessDeserializer::new(only))),
            _ => Err(Fault::Shape),
        }
    }

    #[inline]
    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.skip().and_then(|()| visitor.visit_unit())
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 f32 char string bytes byte_buf
        unit unit_struct seq tuple tuple_struct map struct identifier
    }
}

fn visit_number<'de, V: Visitor<'de>>(number: &str, visitor: V) -> Result<V::Value, Fault> {
    match (number.parse(), number.starts_with('-').then(|| number.parse())) {
        (Ok(whole), _) => visitor.visit_u64(whole),
        (_, Some(Ok(negative @ ..0))) => visitor.visit_i64(negative),
        _ => {
            let real = number.parse().ok().filter(|real: &f64| real.is_finite());
            visitor.visit_f64(real.ok_or(Fault::Shape)?)
        }
    }
}

#[cold]
fn with_escapes<'de, K: DeserializeSeed<'de>>(seed: K, name: String) -> Result<K::Value, Fault> {
    seed.deserialize(StringDeserializer::new(name))
}

/// The members of an object, or the elements of an array.
struct Items<'c, 'de> {
    cursor: &'c mut Cursor<'de>,
    first: bool,
}

impl<'de> SeqAccess<'de> for Items<'_, 'de> {
    type Error = Fault;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Fault> {
        let more = self.cursor.has_item(b']', &mut self.first)?;
        more.then(|| seed.deserialize(&mut *self.cursor)).transpose()
    }
}

impl<'de> MapAccess<'de> for Items<'_, 'de> {
    type Error = Fault;

    #[inline(always)]
    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Fault> {
        let name = if !self.first
            && let Some(name) = self.cursor.next_name()
        {
            name
        } else if !self.cursor.has_item(b'}', &mut self.first)? {
            return Ok(None);
        } else {
            match self.cursor.string()? {
                Cow::Borrowed(name) => name,
                Cow::Owned(name) => return with_escapes(seed, name).map(Some),
            }
        };
        seed.deserialize(BorrowedStrDeserializer::new(name)).map(Some)
    }

    #[inline(always)]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Fault> {
        self.cursor.expect(b':')?;
        seed.deserialize(&mut *self.cursor)
    }
}
