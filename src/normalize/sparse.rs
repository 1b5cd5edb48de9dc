//! Parsing a record without building the fields that nobody reads.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value};

/// The fields of an object to pass over, and those of one object within it.
pub struct Without {
    pub fields: &'static [&'static str],
    pub within: Option<(&'static str, &'static Self)>,
}

#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl Without {
    pub fn parse(&self, json: &str) -> serde_json::Result<Value> {
        let mut deserializer = serde_json::Deserializer::from_str(json);
        let sparse = self.deserialize(&mut deserializer).and_then(|record| deserializer.end().map(|()| record));
        // A record of another shape is still a record.
        sparse.or_else(|error| if error.is_data() { serde_json::from_str(json) } else { Err(error) })
    }
}

impl<'de> DeserializeSeed<'de> for &Without {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for &Without {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let mut record = Map::with_capacity(if self.within.is_some() { 8 } else { 3 });
        while let Some(Name(name)) = fields.next_key()? {
            match self.within.filter(|(inner, _)| *inner == name) {
                _ if self.fields.contains(&&*name) => _ = fields.next_value::<IgnoredAny>()?,
                Some((_, without)) => _ = record.insert(name.into_owned(), fields.next_value_seed(without)?),
                None => _ = record.insert(name.into_owned(), fields.next_value()?),
            }
        }
        Ok(Value::Object(record))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn named_fields_go_and_other_shapes_stay_whole() {
        let without = Without { fields: &["a"], within: Some(("b", &Without { fields: &["c"], within: None })) };
        assert_eq!(without.parse(r#"{"a":1,"b":{"a":2,"\u0063":3}}"#).unwrap(), json!({ "b": { "a": 2 } }));
        assert_eq!(without.parse(r#"{"b":"text"}"#).unwrap(), json!({ "b": "text" }));
        assert!(without.parse(r#"{"a":1} x"#).is_err());
    }
}
