//! A scripted model on loopback, which speaks the streaming dialect of each agent and keeps every request.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

/// What the summarizer makes of any conversation. It drops everything, as a real one may.
const SUMMARY: &str = "<summary>\n## Objective\nSome work was done.\n</summary>";

#[derive(Clone)]
pub enum Step {
    Say(&'static str),
    /// Says this, and reports so many tokens used that the agent compacts.
    Fill(&'static str, u64),
    Call(&'static str, Value),
}

#[derive(Clone)]
pub struct Request {
    pub body: Value,
    /// It asks for a summary or a title, and takes no step of the script.
    pub is_aside: bool,
}

impl Request {
    pub fn messages(&self) -> &[Value] {
        ["messages", "input", "contents"]
            .iter()
            .find_map(|list| self.body[list].as_array())
            .map_or(&[], Vec::as_slice)
    }

    /// Every string in the messages, with the escapes that some hosts put in undone.
    pub fn text(&self) -> String {
        self.messages()
            .iter()
            .map(strings)
            .collect::<String>()
            .replace("&lt;", "<")
            .replace("&gt;", ">")
    }

    pub fn last(&self) -> String {
        strings(self.messages().last().unwrap())
    }

    /// deja's lines on tool results.
    pub fn notes(&self) -> Vec<String> {
        self.text()
            .lines()
            .filter_map(|line| Some(line[line.find("[deja] ")?..].to_owned()))
            .collect()
    }

    /// The insides of deja's frames.
    pub fn recalled(&self) -> Vec<String> {
        let inside = |rest: &str| Some(rest.split_once("</deja-recall>")?.0.to_owned());
        self.text()
            .split("<deja-recall>\n")
            .skip(1)
            .filter_map(inside)
            .collect()
    }
}

fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(list) => list.iter().map(strings).collect(),
        Value::Object(fields) => fields.values().map(strings).collect(),
        _ => String::new(),
    }
}

#[derive(Default)]
struct State {
    script: VecDeque<Step>,
    requests: Vec<Request>,
    answers: u64,
}

pub struct Model {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Model {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::default(),
        };
        let state = Arc::clone(&model.state);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = Arc::clone(&state);
                std::thread::spawn(move || serve(&stream, &state));
            }
        });
        model
    }

    /// The requests that come while `run` runs, which has to use up the script.
    pub fn play(&self, script: &[Step], run: impl FnOnce() -> String) -> Vec<Request> {
        self.state.lock().unwrap().script = script.iter().cloned().collect();
        let printed = run();
        let mut state = self.state.lock().unwrap();
        assert!(
            state.script.is_empty(),
            "the agent stopped {} steps early:\n{printed}",
            state.script.len()
        );
        std::mem::take(&mut state.requests)
    }
}

fn serve(mut stream: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let length = head.iter().find_map(|line| {
        line.to_lowercase()
            .strip_prefix("content-length: ")?
            .parse()
            .ok()
    });
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let path = head
        .first()
        .and_then(|line| line.split([' ', '?']).nth(1))
        .unwrap_or("");
    let dialect: fn(&Step, &str) -> Vec<Value> = match path.rsplit(['/', ':']).next() {
        Some("completions") => chat,
        Some("messages") => anthropic,
        Some("responses") => responses,
        Some("streamGenerateContent" | "generateContent") => gemini,
        _ => {
            return stream.write_all(
                b"HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\nconnection: close\r\n\r\n",
            );
        }
    };
    let mut request = Request {
        body: serde_json::from_slice(&body)?,
        is_aside: false,
    };
    let summarizers = [
        "Compact the preceding conversation",
        "create a detailed summary of",
        "CONTEXT CHECKPOINT COMPACTION",
        "Create a handoff summary",
        "You MUST summarize the conversation above",
    ];
    let has_tools = request.body["tools"]
        .as_array()
        .is_some_and(|tools| !tools.is_empty());
    request.is_aside = !has_tools && !path.ends_with("responses")
        || summarizers.iter().any(|ask| request.last().contains(ask));
    let mut state = state.lock().unwrap();
    let step = if request.is_aside {
        Step::Say(SUMMARY)
    } else {
        state.script.pop_front().unwrap_or(Step::Say("Done."))
    };
    state.requests.push(request);
    state.answers += 1;
    let events = dialect(&step, &format!("call_{}", state.answers));
    let event = |event: &Value| match (event.as_str(), event["type"].as_str()) {
        (Some(bare), _) => format!("data: {bare}\n\n"),
        (_, Some(kind)) => format!("event: {kind}\ndata: {event}\n\n"),
        _ => format!("data: {event}\n\n"),
    };
    let (kind, body) = if path.ends_with(":generateContent") {
        ("application/json", events[0].to_string())
    } else {
        ("text/event-stream", events.iter().map(event).collect())
    };
    write!(
        stream,
        "HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{body}",
        body.len()
    )
}

fn tokens(step: &Step) -> u64 {
    if let Step::Fill(_, tokens) = step {
        *tokens
    } else {
        5000
    }
}

fn chat(step: &Step, id: &str) -> Vec<Value> {
    let (delta, finish) = match step {
        Step::Say(text) | Step::Fill(text, _) => {
            (json!({ "role": "assistant", "content": text }), "stop")
        }
        Step::Call(name, input) => {
            let function = json!({ "name": name, "arguments": input.to_string() });
            let call = json!({ "index": 0, "id": id, "type": "function", "function": function });
            (
                json!({ "role": "assistant", "tool_calls": [call] }),
                "tool_calls",
            )
        }
    };
    let usage = json!({ "prompt_tokens": tokens(step), "completion_tokens": 9, "total_tokens": tokens(step) + 9 });
    vec![
        json!({ "id": id, "choices": [{ "index": 0, "delta": delta }] }),
        json!({ "id": id, "choices": [{ "index": 0, "delta": {}, "finish_reason": finish }], "usage": usage }),
        json!("[DONE]"),
    ]
}

fn anthropic(step: &Step, id: &str) -> Vec<Value> {
    let (block, delta, stop) = match step {
        Step::Say(text) | Step::Fill(text, _) => (
            json!({ "type": "text", "text": "" }),
            json!({ "type": "text_delta", "text": text }),
            "end_turn",
        ),
        Step::Call(name, input) => (
            json!({ "type": "tool_use", "id": id, "name": name, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            "tool_use",
        ),
    };
    let usage = json!({ "input_tokens": tokens(step), "output_tokens": 9 });
    let message = json!({ "id": id, "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage });
    vec![
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ]
}

fn responses(step: &Step, id: &str) -> Vec<Value> {
    let item = match step {
        Step::Say(text) | Step::Fill(text, _) => {
            json!({ "type": "message", "id": id, "role": "assistant", "content": [{ "type": "output_text", "text": text }] })
        }
        // In code mode the model calls tools from a script.
        Step::Call(name, input) => {
            let script = format!("text(await tools.{name}({input}))");
            json!({ "type": "custom_tool_call", "call_id": id, "name": "exec", "input": script })
        }
    };
    let usage = json!({ "input_tokens": tokens(step), "output_tokens": 9, "total_tokens": tokens(step) + 9 });
    vec![
        json!({ "type": "response.created", "response": { "id": id } }),
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": id, "usage": usage } }),
    ]
}

fn gemini(step: &Step, _id: &str) -> Vec<Value> {
    let part = match step {
        Step::Say(text) | Step::Fill(text, _) => json!({ "text": text }),
        Step::Call(name, input) => json!({ "functionCall": { "name": name, "args": input } }),
    };
    let candidate =
        json!({ "content": { "role": "model", "parts": [part] }, "finishReason": "STOP" });
    vec![
        json!({ "candidates": [candidate], "usageMetadata": { "promptTokenCount": tokens(step) } }),
    ]
}
