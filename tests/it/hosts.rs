//! deja as its hosts see it, with the tests playing the host.

mod dialects;
mod extension;
mod hooks;
mod mcp;
mod reasonix_2;
mod scope;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Home, Transcript};

const QUESTION: &str = "Why are the predicted tide heights at Brest half a metre too low?";
const ANSWER: &str = "The predicted tide heights at Brest were too low because the harmonic table uses mean sea level. \
                      We decided to add the chart datum offset in predict_height.";
const UNRELATED: &str = "Write a limerick about a cat who plays the tuba.";
const CHECK: &str = "cargo test";
const FAILURE: &str = "error[E0425]: cannot find value `chart_datum` in this scope\n --> src/predict.rs:12:9\n\n\
                       error: could not compile `tides` (lib) due to 1 previous error";
const EARLIER: &str = "claude-code:earlier";

/// A home in which no hook misses its deadline, however busy the machine is.
fn patient_home() -> Home {
    let mut home = Home::new();
    home.variables
        .push(("DEJA_HOOK_DEADLINE_MS".into(), "90000".into()));
    home
}

/// A home whose project `tides` has one indexed session, with an answer and a fix in it.
fn home_with_history() -> Home {
    let home = patient_home();
    home.write("tides/.git/HEAD", "ref: refs/heads/main\n");
    home.write("tides/src/predict.rs", "height + chart_datum\n");
    Transcript::new("earlier", &project(&home))
        .user(QUESTION)
        .command(CHECK, 101, FAILURE)
        .edit(
            "src/predict.rs",
            "height + chart_datum",
            "height + port.chart_datum",
        )
        .command(CHECK, 0, "test result: ok. 4 passed; 0 failed")
        .assistant(ANSWER)
        .save(&home);
    home.deja(&["index"]);
    home
}

/// The same, with a note that an edit of `src/predict.rs` calls for.
fn home_with_file_rule() -> Home {
    let home = home_with_history();
    home.deja(&[
        "remember",
        "--project",
        &project(&home),
        "predict.rs is generated",
    ]);
    home
}

fn project(home: &Home) -> String {
    home.path("tides")
        .canonicalize()
        .unwrap()
        .to_str()
        .unwrap()
        .to_owned()
}

/// Makes it look as if the first index were being built, for as long as the file stays open.
fn pretend_first_index(home: &Home) -> File {
    home.write(
        ".local/share/deja/state/progress.json",
        r#"{"done":400000000,"total":1000000000,"is_first":true}"#,
    );
    let lock = File::create(home.data().join("writer.lock")).unwrap();
    lock.lock().unwrap();
    lock
}

/// The kinds that `deja why` lists, oldest first.
fn injected(home: &Home) -> Vec<String> {
    let mut kinds =
        crate::support::strings(&home.json(&["why", "--limit", "99"])["injections"], "kind");
    kinds.reverse();
    kinds
}

/// A process that speaks JSON-RPC on stdio.
struct Server {
    child: Child,
    stdout: BufReader<ChildStdout>,
    last_id: u64,
    /// The requests that it has made.
    requests: Vec<Value>,
}

impl Server {
    fn start(mut command: Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self {
            stdout: BufReader::new(child.stdout.take().unwrap()),
            child,
            last_id: 0,
            requests: Vec::new(),
        }
    }

    fn write(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    fn read(&mut self) -> Value {
        let mut line = String::new();
        self.stdout.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.write(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    /// The response to a request. Its own requests in between get the result that `serve` gives, if any.
    fn exchange(
        &mut self,
        method: &str,
        params: Value,
        serve: impl Fn(&Value) -> Option<Value>,
    ) -> Value {
        self.last_id += 1;
        self.write(
            &json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params })
                .to_string(),
        );
        loop {
            let frame = self.read();
            if frame["method"].is_null() {
                assert_eq!(frame["id"], self.last_id);
                return frame;
            }
            if let Some(result) = serve(&frame) {
                self.write(
                    &json!({ "jsonrpc": "2.0", "id": frame["id"], "result": result }).to_string(),
                );
            }
            self.requests.push(frame);
        }
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.exchange(method, params, |_| Some(json!({ "accepted": true })))
    }
}

impl Drop for Server {
    /// Every test thereby checks that the end of input ends the process, and well.
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        assert!(self.child.wait().unwrap().success() || std::thread::panicking());
    }
}

/// Overwrites the views' list of segments.
fn damage_views(home: &Home) {
    let files = crate::support::files(&home.data().join("views"));
    fs::write(
        files
            .iter()
            .find(|file| file.ends_with("meta.json"))
            .unwrap(),
        "damaged",
    )
    .unwrap();
}
