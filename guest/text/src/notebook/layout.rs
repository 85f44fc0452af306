//! Writes new JSON with the whitespace of the JSON around it.

use std::borrow::Cow;

use super::json::{Value, WHITESPACE, quote};

/// A longer gap is no indent, and repeating it for every element could exhaust memory.
const LONGEST_SEPARATOR: usize = 256;

/// The punctuation and whitespace of one array or object.
pub struct Layout {
    after_opening: String,
    /// Between two items, with the comma.
    pub separator: String,
    before_closing: String,
    /// Between a key and its value.
    colon: String,
    indent_unit: String,
}

impl Layout {
    pub fn of_document(root: Value) -> Self {
        let compact = Self {
            after_opening: String::new(),
            separator: ",".to_owned(),
            before_closing: String::new(),
            colon: ":".to_owned(),
            indent_unit: " ".to_owned(),
        };
        compact.nested(Some(root))
    }

    /// The layout of a container within this one: what `example` shows, the rest by analogy.
    pub fn nested(&self, example: Option<Value>) -> Self {
        let mut layout = self.one_level_deeper();
        if let Some(example) = example {
            layout.imitate(example);
        }
        layout
    }

    pub fn array(&self, elements: &[String]) -> String {
        if elements.is_empty() {
            return "[]".to_owned();
        }
        let separator =
            if self.separator.len() <= LONGEST_SEPARATOR { &self.separator } else { "," };
        format!("[{}{}{}]", self.after_opening, elements.join(separator), self.before_closing)
    }

    fn one_level_deeper(&self) -> Self {
        let after_comma = self.separator.rsplit(',').next().unwrap_or_default();
        let (new_line, indent) = match after_comma.rfind('\n') {
            Some(newline) => (&after_comma[newline..], self.indent_unit.as_str()),
            None => ("", ""),
        };
        Self {
            after_opening: [new_line, indent].concat(),
            separator: [&self.separator, indent].concat(),
            before_closing: new_line.to_owned(),
            colon: self.colon.clone(),
            indent_unit: self.indent_unit.clone(),
        }
    }

    fn imitate(&mut self, example: Value) {
        let mut items = example.members().chain(example.elements().map(|item| (item, item)));
        let Some((first_key, first_value)) = items.next() else { return };
        let inside = &example.text()[1..example.text().len() - 1];
        let after_opening = &inside[..first_key.start - example.start - 1];
        let before_closing = &inside[inside.trim_end_matches(WHITESPACE).len()..];

        if example.is_object() {
            self.colon = first_key.gap_to(first_value).to_owned();
        }
        if let Some((second_key, _)) = items.next() {
            self.separator = first_value.gap_to(second_key).to_owned();
        } else if !after_opening.contains('\n') {
            self.separator = if self.colon.ends_with(' ') { ", " } else { "," }.to_owned();
        } else if after_opening != self.after_opening {
            self.separator = format!(",{after_opening}");
        }
        if let Some((_, inner)) = after_opening.rsplit_once('\n')
            && let Some((_, outer)) = before_closing.rsplit_once('\n')
            && let Some(unit) = inner.strip_prefix(outer)
        {
            self.indent_unit = unit.to_owned();
        }
        self.after_opening = after_opening.to_owned();
        self.before_closing = before_closing.to_owned();
    }
}

/// An object being rewritten. Members that are not set or removed stay as written.
pub struct ObjectDraft<'a> {
    layout: &'a Layout,
    members: Vec<Member<'a>>,
}

struct Member<'a> {
    name: String,
    separator_before: &'a str,
    key_and_colon: String,
    value: Cow<'a, str>,
}

impl<'a> ObjectDraft<'a> {
    pub fn empty(layout: &'a Layout) -> Self {
        Self { layout, members: Vec::new() }
    }

    pub fn of(object: Value<'a>, layout: &'a Layout) -> Self {
        let mut previous: Option<Value> = None;
        let members = object.members().map(|(key, value)| Member {
            name: key.as_str().unwrap_or_default().into_owned(),
            separator_before: match previous.replace(value) {
                Some(previous) => previous.gap_to(key),
                None => &layout.separator,
            },
            key_and_colon: [key.text(), key.gap_to(value)].concat(),
            value: value.text().into(),
        });
        Self { layout, members: members.collect() }
    }

    /// Gives `name` a value, which is JSON text. A new key goes where Jupyter's sorting puts it.
    pub fn set(&mut self, name: &str, value: impl Into<Cow<'a, str>>) {
        // Of two equal keys, readers take the last.
        if let Some(member) = self.members.iter_mut().rfind(|member| member.name == name) {
            member.value = value.into();
            return;
        }
        let index = self.members.iter().take_while(|member| member.name.as_str() < name).count();
        let member = Member {
            name: name.to_owned(),
            separator_before: &self.layout.separator,
            key_and_colon: quote(name) + &self.layout.colon,
            value: value.into(),
        };
        self.members.insert(index, member);
    }

    pub fn remove(&mut self, name: &str) {
        self.members.retain(|member| member.name != name);
    }

    pub fn finish(self) -> String {
        let mut text = format!("{{{}", self.layout.after_opening);
        for (index, member) in self.members.iter().enumerate() {
            let separator = if index == 0 { "" } else { member.separator_before };
            text.extend([separator, &member.key_and_colon, &member.value]);
        }
        text + &self.layout.before_closing + "}"
    }
}
