//! The untyped way to ask, for the callers that do not use [`Client`] yet.
#![allow(dead_code, reason = "it goes with its last caller")]

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{CaughtUp, Client, Context, Progress, Request};

pub fn ask<T: DeserializeOwned>(context: &Context, request: Request) -> Result<T> {
    let answer = match serde_json::to_value(Client::new(context).ask(request)?)? {
        Value::Object(variant) => variant.into_values().next().unwrap_or_default(),
        _ => Value::Null,
    };
    Ok(serde_json::from_value(answer)?)
}

pub fn index(context: &Context, _: Box<dyn FnMut(Progress)>) -> Result<CaughtUp> {
    Client::new(context).index()
}
