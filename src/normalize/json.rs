//! Forgiving access to agents' JSON: what is missing or of another type reads as absent.

use std::borrow::Cow;

use serde_json::Value;

use crate::model::{Outcome, Record, Time};
use crate::text::without_half_pairs;

/// A record's JSON, or null if it is malformed.
pub fn parse(record: &Record) -> Value {
    serde_json::from_str(&record.json).unwrap_or_default()
}

/// False if the first field of this name is missing, null or false. It is far quicker than parsing.
pub fn is_set(json: &str, quoted_name: &str) -> bool {
    let Some(at) = memchr::memmem::find(json.as_bytes(), quoted_name.as_bytes()) else {
        return false;
    };
    let value = json[at + quoted_name.len()..].trim_start_matches([':', ' ']);
    !value.starts_with("null") && !value.starts_with("false")
}

/// The parsed record, if a field that few records set [is set](is_set).
pub fn parse_if_set(json: &str, quoted_name: &str) -> Option<Value> {
    if !is_set(json, quoted_name) {
        return None;
    }
    serde_json::from_str(json).ok()
}

pub trait Json {
    /// The string, or "".
    fn text(&self) -> &str;
    /// The string, if it is one and not empty.
    fn some(&self) -> Option<&str>;
    fn owned(&self) -> Option<String> {
        self.some().map(str::to_owned)
    }
    /// The string, unless it is empty or one of the host's `placeholders`.
    fn owned_unless(&self, placeholders: &[&str]) -> Option<String> {
        self.owned()
            .filter(|text| !placeholders.contains(&text.as_str()))
    }
    /// The first of these fields that is a string and not empty, or null.
    fn first_of(&self, names: &[&str]) -> &Value;
    /// The elements, or none.
    fn list(&self) -> &[Value];
    /// The fields of an object, or none.
    fn fields(&self) -> impl Iterator<Item = (&String, &Value)>;
    /// `true`, or SQLite's 1.
    fn is_true(&self) -> bool;
    /// RFC 3339, or a count since 1970 in any usual unit.
    fn time(&self) -> Option<Time>;
    /// The outcome that an exit code stands for.
    fn exit(&self) -> Option<Outcome>;
    /// The JSON inside a string; any other value as it is.
    fn decoded(&self) -> Cow<'_, Value>;
    /// A string, or the `text` of a block or of a list of blocks, without reasoning.
    fn prose(&self) -> Cow<'_, str>;
}

impl Json for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or("")
    }

    fn some(&self) -> Option<&str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    fn first_of(&self, names: &[&str]) -> &Value {
        let mut fields = names.iter().map(|name| &self[*name]);
        fields
            .find(|field| field.some().is_some())
            .unwrap_or(&Value::Null)
    }

    fn list(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn fields(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.as_object().into_iter().flatten()
    }

    fn is_true(&self) -> bool {
        *self == true || *self == 1
    }

    fn time(&self) -> Option<Time> {
        match self {
            Value::String(text) => text
                .parse()
                .map_or_else(|_| Time::parse(text), Time::from_epoch),
            other => Time::from_epoch(other.as_f64()?),
        }
    }

    fn exit(&self) -> Option<Outcome> {
        let code = self
            .as_f64()
            .or_else(|| self.as_str()?.trim().parse().ok())?;
        if code.fract() != 0.0 {
            return None;
        }
        // Windows exit codes fill 32 unsigned bits.
        Some(Outcome::Exit(code as i64 as i32))
    }

    fn decoded(&self) -> Cow<'_, Value> {
        if let Some(text) = self.as_str()
            && let Ok(inner) = serde_json::from_str(&without_half_pairs(text))
        {
            return Cow::Owned(inner);
        }
        Cow::Borrowed(self)
    }

    fn prose(&self) -> Cow<'_, str> {
        match self {
            Value::Array(blocks) => {
                let mut texts: Vec<_> = blocks
                    .iter()
                    .map(Json::prose)
                    .filter(|text| !text.is_empty())
                    .collect();
                if texts.len() == 1 {
                    texts.swap_remove(0)
                } else {
                    texts.join("\n").into()
                }
            }
            Value::Object(_)
                if self["thought"].is_true()
                    || matches!(self["type"].text(), "reasoning" | "thinking") =>
            {
                "".into()
            }
            Value::Object(_) => self["text"].text().into(),
            other => other.text().into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_exit_code_is_any_whole_number_however_it_is_written() {
        for code in [json!(2), json!(2.0), json!(" 2"), json!("2.0")] {
            assert_eq!(code.exit(), Some(Outcome::Exit(2)), "{code}");
        }
        assert_eq!(
            json!(0xC000_013A_u32).exit(),
            Some(Outcome::Exit(-1_073_741_510))
        );
        assert_eq!(
            [json!(2.5), json!("NaN"), json!("inf"), json!(null)].map(|code| code.exit()),
            [None; 4]
        );
    }
}
