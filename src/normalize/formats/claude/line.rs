//! The fields of a line that are read. The others, such as copies of tool results and accounting, make up
//! most of a transcript, and passing over them is much quicker than building them.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::normalize::json::{Json, is_set};

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Line {
    #[serde(rename = "type")]
    pub kind: Value,
    pub uuid: Value,
    /// None if the field is missing, and null at a root of the tree.
    #[serde(deserialize_with = "present")]
    pub parent_uuid: Option<Value>,
    pub cwd: Value,
    pub timestamp: Value,
    pub git_branch: Value,
    #[serde(deserialize_with = "object")]
    pub message: Message,
    pub request_id: Value,
    pub attachment: Value,
    pub origin: Value,
    pub prompt_source: Value,
    pub is_sidechain: Value,
    pub agent_id: Value,
    pub is_meta: Value,
    pub is_compact_summary: Value,
    pub is_api_error_message: Value,
    pub custom_title: Value,
    pub ai_title: Value,
    pub summary: Value,
    pub leaf_uuid: Value,
    pub operation: Value,
    /// The prompt of a queue operation.
    pub content: Value,
    /// Its result is marked as no error because status 1 can be an answer, as `grep`'s is.
    #[serde(skip)]
    pub excuses_status: bool,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Message {
    pub id: Value,
    pub model: Value,
    pub content: Value,
}

impl Line {
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        let mut parser = serde_json::Deserializer::from_str(json);
        match object::<Self, _>(&mut parser) {
            // A field that comes twice or has another shape does not cost the record.
            Err(error) if error.is_data() => Ok(Self::of(&serde_json::from_str(json)?)),
            Err(error) => Err(error),
            Ok(mut line) => {
                parser.end()?;
                line.excuses_status =
                    line.kind == "user" && is_set(json, r#""returnCodeInterpretation""#);
                Ok(line)
            }
        }
    }

    pub fn of(record: &Value) -> Self {
        let fitting = record
            .fields()
            .filter(|(name, value)| *name != "message" || value.is_object());
        let fitting: Value = fitting.map(|(name, value)| (name, value.clone())).collect();
        let line = Self::deserialize(fitting);
        let excuses_status = record["toolUseResult"]["returnCodeInterpretation"].is_string();
        Self {
            excuses_status,
            ..line.unwrap_or_default()
        }
    }
}

fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

/// serde would also fill a struct from a list, by position.
fn object<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    struct Object<T>(PhantomData<T>);
    impl<'de, T: Deserialize<'de>> Visitor<'de> for Object<T> {
        type Value = T;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<T, A::Error> {
            T::deserialize(MapAccessDeserializer::new(fields))
        }
    }
    deserializer.deserialize_map(Object(PhantomData))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_of_another_shape_keeps_the_fields_that_fit() {
        let expected = Line {
            kind: "user".into(),
            ..Line::default()
        };
        for json in [
            r#"{"type":"user","version":[]}"#,
            r#"{"message":"a","type":"user"}"#,
            r#"{"message":[1,2,3,4],"type":"user"}"#,
            r#"{"type":1,"type":"user"}"#,
        ] {
            assert_eq!(Line::parse(json).unwrap(), expected, "{json}");
        }
        assert_eq!(Line::parse(r#"["user"]"#).unwrap(), Line::default());
        assert!(Line::parse(r#"{"type":"user"} x"#).is_err());
    }
}
