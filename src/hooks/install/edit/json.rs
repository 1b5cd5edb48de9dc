//! Edits of JSON with comments. A place is a list of keys, with a number for a list's element.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde::Serialize;
use serde_json::{Value, json};

use super::trivia::{comma_after, ends_in_line_comment, indent_at, line_rest};
use super::{Blanks, line_end, line_start, splice, without_line_end};
use crate::text::without_half_pairs;

/// The key in [`Blanks`] of the text that made an object of a file without any value.
const NO_VALUE: &str = "document";
const DEFAULT_INDENT: &str = "  ";

/// The text of a file that is known to parse and to hold an object, or nothing.
pub struct Document {
    pub text: String,
    /// The text at the same offsets, without the half surrogate pairs that JavaScript writes and the parser refuses.
    mended: String,
    is_loose: bool,
}

impl Document {
    pub fn parse(text: &str, is_loose: bool) -> Result<Self> {
        let document = Self {
            text: text.to_owned(),
            mended: without_half_pairs(text).into_owned(),
            is_loose,
        };
        ensure!(
            matches!(document.root()?, None | Some(Node::Object(_))),
            "it does not hold a JSON object"
        );
        Ok(document)
    }

    fn root(&self) -> Result<Option<Node<'_>>> {
        let options = ParseOptions {
            allow_comments: true,
            allow_trailing_commas: true,
            allow_missing_commas: false,
            allow_loose_object_property_names: self.is_loose,
            allow_single_quoted_strings: self.is_loose,
            allow_hexadecimal_numbers: self.is_loose,
            allow_unary_plus_numbers: self.is_loose,
            allow_bare_decimal_point_numbers: self.is_loose,
            allow_non_finite_numbers: self.is_loose,
            allow_extended_string_escapes: self.is_loose,
        };
        Ok(
            parse_to_ast(&self.mended, &CollectOptions::default(), &options)
                .context("it is not valid JSON")?
                .value,
        )
    }

    fn node(&self, place: &[&str]) -> Option<Node<'_>> {
        place.iter().try_fold(self.root().ok()??, |node, step| {
            let index = position(&node, step)?;
            match node {
                Node::Object(object) => object
                    .properties
                    .into_iter()
                    .nth(index)
                    .map(|property| property.value),
                Node::Array(array) => array.elements.into_iter().nth(index),
                _ => None,
            }
        })
    }

    pub fn get(&self, place: &[&str]) -> Option<Value> {
        self.node(place).map(Value::from)
    }

    pub fn span(&self, place: &[&str]) -> Option<Range<usize>> {
        self.node(place).map(|node| node.start()..node.end())
    }

    /// Gives `key` of the object at `place` this value. Objects on the way are made.
    pub fn set(
        &mut self,
        place: &[&str],
        key: &str,
        value: &Value,
        blanks: &mut Blanks,
    ) -> Result<()> {
        let whole = [place, &[key]].concat();
        match self.span(&whole) {
            Some(_) if self.get(&whole).as_ref() == Some(value) => Ok(()),
            Some(span) => self.become_text(splice(&self.text, span, &value.to_string())),
            None => self.add(place, Some(key), value, blanks),
        }
    }

    /// Appends to the list at `place`, which is made if need be.
    pub fn push(&mut self, place: &[&str], value: &Value, blanks: &mut Blanks) -> Result<()> {
        self.add(place, None, value, blanks)
    }

    fn add(
        &mut self,
        place: &[&str],
        key: Option<&str>,
        value: &Value,
        blanks: &mut Blanks,
    ) -> Result<()> {
        let Some(container) = self.node(place) else {
            if let Some((last, above)) = place.split_last() {
                let wrapped = key.map_or_else(|| json!([value]), |key| json!({ key: value }));
                return self.add(above, Some(last), &wrapped, blanks);
            }
            let end = line_end(&self.text);
            let is_open = !self.text.is_empty() && !self.text.ends_with('\n');
            let object = format!("{}{{}}{end}", if is_open { end } else { "" });
            self.become_text(format!("{}{object}", self.text))?;
            blanks.insert(NO_VALUE.into(), object);
            return self.add(place, key, value, blanks);
        };
        match (&container, key) {
            (Node::Object(_), Some(_)) | (Node::Array(_), None) => {}
            _ => bail!(
                "`{}` is not {}",
                place.join("."),
                if key.is_some() { "an object" } else { "a list" }
            ),
        }
        let text = &self.text;
        let inside = inside(&container);
        let edited = match members(&container).pop() {
            Some(last) => self.after_last(last, key, value)?,
            None => {
                let outer = indent_at(text, container.start());
                let member =
                    self.on_own_line(&format!("{outer}{}", self.indent_unit()), key, value)?;
                let filled = text[inside.clone()].trim_end().len();
                if filled == 0 {
                    blanks.insert(pointer(place), text[inside.clone()].to_owned());
                    splice(text, inside, &format!("{member}{}{outer}", line_end(text)))
                } else {
                    let at = line_rest(text, inside.start + filled);
                    splice(text, at..at, &member)
                }
            }
        };
        self.become_text(edited)
    }

    /// The text with a member after `last`, laid out as that one is.
    fn after_last(&self, last: Range<usize>, key: Option<&str>, value: &Value) -> Result<String> {
        let text = &self.text;
        let comma = comma_after(text, last.end);
        let end = comma.map_or(last.end, |comma| comma + 1);
        let before = &text[line_start(text, last.start)..last.start];
        let (at, member) = if before.trim().is_empty() {
            (line_rest(text, end), self.on_own_line(before, key, value)?)
        } else {
            let key = key.map(|key| format!("{}:", json!(key)));
            (end, format!("{}{value}", key.unwrap_or_default()))
        };
        Ok(match comma {
            Some(_) => splice(text, at..at, &format!("{member},")),
            None => splice(&splice(text, at..at, &member), last.end..last.end, ","),
        })
    }

    fn on_own_line(&self, indent: &str, key: Option<&str>, value: &Value) -> Result<String> {
        let mut bytes = Vec::new();
        let unit = self.indent_unit();
        let formatter = serde_json::ser::PrettyFormatter::with_indent(unit.as_bytes());
        value.serialize(&mut serde_json::Serializer::with_formatter(
            &mut bytes, formatter,
        ))?;
        let key = key
            .map(|key| format!("{}: ", json!(key)))
            .unwrap_or_default();
        Ok(format!("\n{key}{}", String::from_utf8(bytes)?)
            .replace('\n', &format!("{}{indent}", line_end(&self.text))))
    }

    fn indent_unit(&self) -> &str {
        let first = self
            .node(&[])
            .and_then(|root| members(&root).into_iter().next());
        first
            .map(|first| indent_at(&self.text, first.start))
            .filter(|unit| !unit.is_empty())
            .unwrap_or(DEFAULT_INDENT)
    }

    /// Removes what is at `place`, and the containers that were only there for it.
    pub fn remove(&mut self, place: &[&str], blanks: &mut Blanks) -> Result<()> {
        let Some((last, above)) = place.split_last() else {
            return Ok(());
        };
        let Some(container) = self.node(above) else {
            return Ok(());
        };
        let Some(index) = position(&container, last) else {
            return Ok(());
        };
        self.become_text(without_member(&self.text, &container, index))?;

        let is_blank = |inside: &Range<usize>| self.text[inside.clone()].trim().is_empty();
        let Some(inside) = self
            .node(above)
            .map(|container| inside(&container))
            .filter(is_blank)
        else {
            return Ok(());
        };
        let blank = blanks.remove(&pointer(above));
        if blank.is_none() && !above.is_empty() {
            return self.remove(above, blanks);
        }
        self.become_text(splice(&self.text, inside, &blank.unwrap_or_default()))?;
        if above.is_empty()
            && let Some(rest) = blanks
                .remove(NO_VALUE)
                .and_then(|object| self.text.strip_suffix(&object))
        {
            self.text = rest.to_owned();
        }
        Ok(())
    }

    fn become_text(&mut self, text: String) -> Result<()> {
        *self = Self::parse(&text, self.is_loose)
            .context("deja cannot edit a file that is laid out like this")?;
        Ok(())
    }
}

/// The key of a place in [`Blanks`].
pub fn pointer(place: &[&str]) -> String {
    format!("/{}", place.join("/"))
}

/// Of two equal keys, hosts use the last.
fn position(container: &Node<'_>, step: &str) -> Option<usize> {
    match container {
        Node::Object(object) => object
            .properties
            .iter()
            .rposition(|property| property.name.as_str() == step),
        Node::Array(array) => step
            .parse()
            .ok()
            .filter(|index| *index < array.elements.len()),
        _ => None,
    }
}

fn members(container: &Node<'_>) -> Vec<Range<usize>> {
    match container {
        Node::Object(object) => object
            .properties
            .iter()
            .map(|member| member.start()..member.end())
            .collect(),
        Node::Array(array) => array
            .elements
            .iter()
            .map(|member| member.start()..member.end())
            .collect(),
        _ => Vec::new(),
    }
}

fn inside(container: &Node<'_>) -> Range<usize> {
    container.start() + 1..container.end() - 1
}

fn without_member(text: &str, container: &Node<'_>, index: usize) -> String {
    let members = members(container);
    let member = &members[index];
    let previous = index.checked_sub(1).map(|previous| members[previous].end);
    let own_comma = comma_after(text, member.end);
    let text = without_comma(text, own_comma);
    let start = without_line_end(text[..member.start].trim_end_matches([' ', '\t'])).len();
    // The line end in front has to stay if it closes a comment and more follows on this line.
    let ends_line = text[member.end..]
        .trim_start_matches([' ', '\t'])
        .starts_with(['\r', '\n']);
    let is_needed = !ends_line
        && ends_in_line_comment(&text[previous.unwrap_or(inside(container).start)..start]);
    // A last member without a comma of its own takes the one before it along.
    let previous_comma = match (own_comma, previous) {
        (None, Some(end)) => comma_after(&text, end),
        _ => None,
    };
    let start = if is_needed { member.start } else { start };
    without_comma(&splice(&text, start..member.end, ""), previous_comma)
}

fn without_comma(text: &str, comma: Option<usize>) -> String {
    match comma {
        Some(at) => splice(text, at..at + 1, ""),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn trivia() -> impl Strategy<Value = String> {
        let pieces = [
            "",
            " ",
            "\t",
            "\n",
            "\n  ",
            "\r\n",
            "/* , } */",
            " // é, ]\n",
        ];
        prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..3)
            .prop_map(|pieces| pieces.concat())
    }

    /// An object with trivia between all its tokens, and perhaps a trailing comma.
    fn object(
        key: &'static str,
        value: impl Strategy<Value = String>,
    ) -> impl Strategy<Value = String> {
        let member = (trivia(), value, trivia());
        (prop::collection::vec(member, 0..3), any::<bool>(), trivia()).prop_map(
            move |(members, comma, end)| {
                let member = |(index, (before, value, after))| {
                    format!("{before}\"{key}{index}\":{value}{after}")
                };
                let members: Vec<_> = members.into_iter().enumerate().map(member).collect();
                format!(
                    "{{{}{}{end}}}",
                    members.join(","),
                    if comma && !members.is_empty() {
                        ","
                    } else {
                        ""
                    }
                )
            },
        )
    }

    proptest! {
            #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), cases: 2000, failure_persistence: None, ..Config::default() })]

            #[test]
            fn removing_undoes_adding(text in object("a", object("b", Just("\"//\"".to_owned()))), in_order: bool) {
                let mut document = Document::parse(&text, false).unwrap();
    let mut blanks = Blanks::new();
                let value = json!({ "args": ["x"] });
                document.set(&["a0"], "new", &value, &mut blanks).unwrap();
                document.push(&["a1", "list"], &value, &mut blanks).unwrap();
                let mut places = [&["a1", "list", "0"][..], &["a0", "new"]];
                if in_order {
                    places.reverse();
                }
                for place in places {
                    prop_assert_eq!(document.get(place), Some(value.clone()));
                    document.remove(place, &mut blanks).unwrap();
                }
                prop_assert_eq!(document.text, text);
            }
        }
}
