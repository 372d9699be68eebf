//! A JSON tree that borrows its strings from the file. That keeps it small and quick, and lets every
//! object know its line.

use std::{borrow::Cow, cell::Cell, fmt};

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::{
    MAX_DEPTH, MAX_VALUES,
    error::{Place, Problem, too_deep, too_many},
    number::Decimals,
    text::keyword,
};
use crate::network::quoted;

#[derive(Debug)]
pub(super) enum Json<'a> {
    /// Also stands for a member that is not there.
    Null,
    Bool(bool),
    Number(serde_json::Number),
    Text(Cow<'a, str>),
    List(Box<[Json<'a>]>),
    Object(Box<[(Cow<'a, str>, Json<'a>)]>),
}

/// A YANG name without its module, which exporters write or leave out as they please.
pub(super) fn local_name(name: &str) -> &str {
    name.rsplit_once(':').map_or(name, |(_, local)| local)
}

/// What `error` says of `text`, without its place. The parser does not say what it found, and that is
/// often the cause: a comment, or the `NaN` that Python writes.
pub fn json_fault(text: &str, error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let found = line.get(error.column().saturating_sub(1)..).filter(|rest| !rest.is_empty());
    match found {
        _ if error.is_data() => cause.to_owned(),
        Some(found) if error.is_syntax() => format!("this is not valid JSON: {cause} at {}", quoted(found)),
        _ => format!("this is not valid JSON: {cause}"),
    }
}

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Problem> {
        let mut parser = serde_json::Deserializer::from_str(text);
        let tree = Builder { depth: 0, values: &Cell::new(0) }.deserialize(&mut parser);
        tree.and_then(|tree| parser.end().map(|()| tree)).map_err(|error| {
            Place::at_line(text, error.line(), error.column()).problem(json_fault(text, &error))
        })
    }

    pub fn members(&self) -> &[(Cow<'a, str>, Self)] {
        if let Self::Object(members) = self { members } else { &[] }
    }

    /// The member called `name`, with or without a module before it.
    pub fn get(&self, name: &str) -> &Self {
        let matches = |key: &str| {
            key.strip_suffix(name).is_some_and(|module| module.is_empty() || module.ends_with(':'))
        };
        self.members().iter().find(|(key, _)| matches(key)).map_or(&Json::Null, |(_, value)| value)
    }

    /// The first of `names` that is there.
    pub fn first_of(&self, names: &[&str]) -> &Self {
        names.iter().map(|name| self.get(name)).find(|value| value.exists()).unwrap_or(&Json::Null)
    }

    /// Steps into each of the optional `wrappers` in turn, where it is there.
    pub fn inside(&self, wrappers: &[&str]) -> &Self {
        wrappers.iter().fold(self, |outer, name| {
            Some(outer.get_first(name)).filter(|inner| inner.exists()).unwrap_or(outer)
        })
    }

    /// As [`get`](Self::get), but looks into the first item of a list.
    pub fn get_first(&self, name: &str) -> &Self {
        self.items().first().map_or(&Json::Null, |first| first.get(name))
    }

    /// An enumeration's or identity's name as a [`keyword`], which is empty if there is none.
    pub fn keyword(&self) -> String {
        keyword(local_name(&self.text().unwrap_or_default()))
    }

    /// A list of slot or port numbers.
    pub fn numbers(&self) -> Result<Vec<u16>, Problem> {
        let number = |item: &Self| {
            let text = item.text().unwrap_or_default();
            text.trim()
                .parse()
                .map_err(|_| item.place().problem(format!("{} is not a slot or port number", quoted(&text))))
        };
        self.items().iter().map(number).collect()
    }

    /// As [`number`](Self::number), for what cannot be negative.
    pub fn amount(&self, name: &str) -> Result<Option<f64>, Problem> {
        match self.number(name)? {
            Some(..0.0) => {
                Err(self.place().problem(format!("{} is negative; expected zero or more", quoted(name))))
            }
            amount => Ok(amount),
        }
    }

    pub fn exists(&self) -> bool {
        !matches!(self, Self::Null)
    }

    /// A list's items. Anything else is a list of itself, as exporters write lists of one.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::Null => &[],
            Self::List(items) => items,
            one => std::slice::from_ref(one),
        }
    }

    /// A scalar as text.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Text(text) => Some(Cow::Borrowed(text)),
            // Ids that have been through a table of floats still name the same nodes.
            Self::Number(number) => Some(match number.as_f64().filter(|_| number.is_f64()) {
                Some(float) => float.to_string().into(),
                None => number.to_string().into(),
            }),
            Self::Bool(flag) => Some(flag.to_string().into()),
            _ => None,
        }
    }

    /// The member `name` as text, which must be there.
    pub fn required(&self, name: &str, owner: &str) -> Result<Cow<'_, str>, Problem> {
        self.get(name)
            .text()
            .ok_or_else(|| self.place().problem(format!("this {owner} has no {}", quoted(name))))
    }

    /// The member `name` as a number. YANG writes its wider numbers as strings.
    pub fn number(&self, name: &str) -> Result<Option<f64>, Problem> {
        let number = match self.get(name) {
            Self::Null => return Ok(None),
            Self::Number(number) => return Ok(number.as_f64()),
            Self::Text(text) => Decimals::Plain.number(text),
            _ => Err("expected a number".to_owned()),
        };
        number.map(Some).map_err(|problem| self.place().problem(format!("{}: {problem}", quoted(name))))
    }

    pub fn place(&self) -> Place {
        match self {
            Self::Text(text) => Place::of(text),
            Self::Object(members) => members.first().map(|(key, _)| Place::of(key)).unwrap_or_default(),
            Self::List(items) => items.first().map(Self::place).unwrap_or_default(),
            _ => Place::default(),
        }
    }
}

#[derive(Clone, Copy)]
struct Builder<'c> {
    depth: usize,
    values: &'c Cell<usize>,
}

impl Builder<'_> {
    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        if self.depth == MAX_DEPTH {
            Err(E::custom(too_deep()))
        } else {
            Ok(Self { depth: self.depth + 1, ..self })
        }
    }
}

impl<'a> DeserializeSeed<'a> for Builder<'_> {
    type Value = Json<'a>;

    fn deserialize<D: de::Deserializer<'a>>(self, parser: D) -> Result<Json<'a>, D::Error> {
        if self.values.replace(self.values.get() + 1) == MAX_VALUES {
            return Err(de::Error::custom(too_many("values", MAX_VALUES)));
        }
        parser.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Builder<'_> {
    type Value = Json<'a>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json<'a>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Json<'a>, E> {
        Ok(Json::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json<'a>, E> {
        Ok(Json::Number(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json<'a>, E> {
        Ok(Json::Number(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json<'a>, E> {
        Ok(serde_json::Number::from_f64(number).map_or(Json::Null, Json::Number))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Json<'a>, E> {
        Ok(Json::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json<'a>, E> {
        Ok(Json::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Json<'a>, A::Error> {
        let inner = self.deeper()?;
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(inner)? {
            items.push(item);
        }
        Ok(Json::List(items.into()))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<Json<'a>, A::Error> {
        let inner = self.deeper()?;
        let mut members = Vec::new();
        while let Some(Json::Text(key)) = object.next_key_seed(inner)? {
            members.push((key, object.next_value_seed(inner)?));
        }
        Ok(Json::Object(members.into()))
    }
}
