//! The canonical form of a transcript: a list of items, the same for every agent.

use serde::{Deserialize, Serialize};

use super::{Time, TokenDiff, quick_digest};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub time: Time,
    /// The person rewound past it, or it is a plan that they refused.
    pub abandoned: bool,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Body {
    Turn(Turn),
    Command(Command),
    Edit(Edit),
    Tool(Tool),
    /// The agent folded what came before into this summary, which may be empty.
    Compaction(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// What the person typed, and nothing else.
    User,
    Assistant,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub role: Role,
    pub text: String,
    pub kind: TurnKind,
}

impl Turn {
    pub fn new(role: Role, text: impl Into<String>) -> Self {
        Self {
            role,
            text: text.into(),
            kind: TurnKind::Plain,
        }
    }
}

/// The part that a turn plays in one of the host's dialogs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TurnKind {
    /// A prompt or a reply.
    #[default]
    Plain,
    /// What the model asked in a dialog. The answer, if there is one, is the next item.
    Question,
    /// What the person chose or typed in a dialog: an answer, or the reason for a refusal.
    Answer,
    /// A plan on which the person gave no verdict.
    Plan,
    /// The model's text, which the person accepted.
    ApprovedPlan,
    RefusedPlan,
}

impl TurnKind {
    pub fn label(self) -> Option<&'static str> {
        match self {
            Self::Plain => None,
            Self::Question => Some("question"),
            Self::Answer => Some("answer"),
            Self::Plan => Some("plan"),
            Self::ApprovedPlan => Some("approved plan"),
            Self::RefusedPlan => Some("refused plan"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Command {
    pub command: String,
    pub outcome: Outcome,
    pub output: String,
    /// The call asked the host to run it outside the sandbox.
    pub leaves_sandbox: bool,
}

/// One replacement in one file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    /// Normalized, and absolute if the session's directory is known.
    pub path: String,
    /// None when the whole file was written, or the store keeps no old text.
    pub old: Option<String>,
    pub new: Option<String>,
    /// What it changed, where the two sides were clipped and no longer tell.
    pub unclipped: Option<Box<TokenDiff>>,
    pub outcome: Outcome,
}

/// A call that is neither a command nor an edit: a web fetch, a sub-agent, an MCP tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    pub input: String,
    pub outcome: Outcome,
    pub output: String,
}

impl Tool {
    /// The name of a call that replaces the agent's to-do list. Its input is the entries that are not done.
    pub const TO_DO: &'static str = "to do";
    /// The names under which `deja mute` and its undoing are kept. The input is the id.
    pub const MUTE: &'static str = "mute";
    pub const UNMUTE: &'static str = "unmute";

    /// Whether it stands for a skill that the person called without a word, such as `/review`.
    pub fn is_slash_command(&self) -> bool {
        self.name.starts_with('/')
    }
}

/// How a call went, as far as its store tells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    /// No result yet.
    #[default]
    Pending,
    /// Interrupted, sent to the background, or not recorded.
    Unknown,
    /// The tool did its job. For an edit that is success; a command may still have failed.
    Ran,
    Passed,
    Failed,
    Exit(i32),
    /// It never ran.
    Refused,
}

impl Outcome {
    pub fn from_ok(ok: bool) -> Self {
        if ok { Self::Passed } else { Self::Failed }
    }

    /// For a store that flags errors, but says nothing of a command that merely failed.
    pub fn failed_if(is_error: bool) -> Self {
        if is_error { Self::Failed } else { Self::Ran }
    }

    pub fn exit_code(self) -> Option<i32> {
        if let Self::Exit(code) = self {
            Some(code)
        } else {
            None
        }
    }

    fn ok(self) -> Option<bool> {
        match self {
            Self::Passed => Some(true),
            Self::Failed => Some(false),
            Self::Exit(code) => Some(code == 0),
            Self::Pending | Self::Unknown | Self::Ran | Self::Refused => None,
        }
    }
}

impl Command {
    /// A command that has no result yet.
    pub fn new(command: impl Into<String>) -> Self {
        Self {
            command: command.into(),
            ..Self::default()
        }
    }

    /// Whether it exited with 0.
    pub fn ok(&self) -> Option<bool> {
        self.outcome.ok()
    }
}

impl Edit {
    /// An edit that has no result yet.
    pub fn new(path: impl Into<String>, old: Option<String>, new: Option<String>) -> Self {
        Self {
            path: path.into(),
            old,
            new,
            ..Self::default()
        }
    }

    /// Whether it changed the file.
    pub fn ok(&self) -> Option<bool> {
        match self.outcome {
            Outcome::Ran => Some(true),
            Outcome::Refused => Some(false),
            other => other.ok(),
        }
    }
}

impl Item {
    pub fn turn(&self) -> Option<&Turn> {
        if let Body::Turn(turn) = &self.body {
            Some(turn)
        } else {
            None
        }
    }

    /// Whether it sets the model a task: a typed prompt, or a plan that the person approved.
    pub fn is_prompt(&self) -> bool {
        self.turn().is_some_and(|turn| match turn.kind {
            TurnKind::Plain => turn.role == Role::User,
            kind => kind == TurnKind::ApprovedPlan,
        })
    }

    pub fn is_refused_plan(&self) -> bool {
        self.turn()
            .is_some_and(|turn| turn.kind == TurnKind::RefusedPlan)
    }

    /// The word that says why an abandoned item no longer counts.
    pub fn mark(&self) -> Option<&'static str> {
        if self.is_refused_plan() {
            Some("refused")
        } else if self.abandoned {
            Some("rewound")
        } else {
            None
        }
    }

    pub fn command(&self) -> Option<&Command> {
        if let Body::Command(command) = &self.body {
            Some(command)
        } else {
            None
        }
    }

    pub fn edit(&self) -> Option<&Edit> {
        if let Body::Edit(edit) = &self.body {
            Some(edit)
        } else {
            None
        }
    }

    /// A hash of what was said or done, the same in every copy whatever its ids and times. The role
    /// is left out, since a sub-agent that replays its parent's prompts has them as the model's.
    pub fn content(&self) -> u64 {
        let parts: [&str; 3] = match &self.body {
            Body::Turn(turn) => ["turn", &turn.text, ""],
            Body::Command(command) => ["command", &command.command, &command.output],
            Body::Edit(edit) => [
                &edit.path,
                edit.old.as_deref().unwrap_or(""),
                edit.new.as_deref().unwrap_or(""),
            ],
            Body::Tool(tool) => ["tool", &tool.name, &tool.input],
            Body::Compaction(summary) => ["compaction", summary, ""],
        };
        quick_digest(&parts.map(str::as_bytes))
    }
}
