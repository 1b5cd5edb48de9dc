//! How a host's hook payloads and answers differ from Claude Code's, whose shape they all borrow.

#[derive(Clone, Copy)]
pub struct Dialect {
    pub tool_report: ToolReport,
    pub reply: Reply,
    pub summarizer: Summarizer,
    /// False if it has no such event, or would drop the text or put it in the system prompt, which
    /// spoils the prefix cache. The digest then comes with the first prompt.
    pub takes_text_at_start: bool,
    /// The event that tells of a compaction and carries no text. Other hosts start the session anew.
    pub compaction_event: Option<&'static str>,
    /// The events whose answer it drops. What deja has to say then waits for another.
    pub deaf_events: &'static [&'static str],
}

impl Dialect {
    pub const fn new(tool_report: ToolReport) -> Self {
        Self {
            tool_report,
            reply: Reply::Nested,
            summarizer: Summarizer::Unreachable,
            takes_text_at_start: true,
            compaction_event: None,
            deaf_events: &[],
        }
    }

    /// What deja's own plugins speak.
    pub const PLUGIN: Self = Self {
        summarizer: Summarizer::Json,
        takes_text_at_start: false,
        compaction_event: Some("PostCompact"),
        ..Self::new(ToolReport::Fields)
    };
}

/// How a tool's result is reported: in `tool_response`, or after a failure in `error`, unless said otherwise.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ToolReport {
    /// `stdout` and `stderr`, or an `error` that starts with the exit code.
    Streams,
    /// The output alone.
    Bare,
    /// Text with labels such as `Output:` and `Exit Code:`.
    Labelled,
    /// `output` and `exit_code`.
    Fields,
    /// `tool_result.text_result_for_llm`, whose last line has the exit code.
    ModelText,
    /// Text in `tool_output`, or an `error.message` that ends with the exit code.
    Message,
    /// JSON inside the string `tool_output`, or an `error_message`.
    Encoded,
}

/// Where the text for the model goes in a hook's answer.
#[derive(Clone, Copy)]
pub enum Reply {
    /// `hookSpecificOutput.additionalContext`.
    Nested,
    Field(&'static str),
    PlainText,
}

/// How `PreCompact` reaches the model that writes the summary.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Summarizer {
    Unreachable,
    PlainText,
    Json,
}
