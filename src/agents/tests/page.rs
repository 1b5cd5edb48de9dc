//! The test that keeps `docs/agents.md` equal to the agents' rows.

use itertools::Itertools;

use crate::agents::{Agent, Evidence, agents};
use crate::ingest::Location;

const BLESS: &str = "BLESS=1 cargo test --lib agents_page";
const NOTATION: &str = "\
## Locations

Each line gives folders, then the usual file of each store below them. Variants, sub-agents and archives
are read too. `deja sources --all` prints the folders for your machine, and `[roots]` in the settings
adds more: `codex = [\"~/backup/.codex\"]`.

| Notation | Meaning |
|---|---|
| `${NAME:-default}`, `${NAME}` | The agent's own variable. The default is read as well |
| `<config>` | `$XDG_CONFIG_HOME` or `~/.config`, `~/Library/Application Support`, `%APPDATA%` |
| `<data>` | `$XDG_DATA_HOME` or `~/.local/share`, `~/Library/Application Support`, `%LOCALAPPDATA%`, `%APPDATA%` |
| `<project>` | Each directory that a session ran in, the current one, your home, and `projects` in the settings |
| † | These files were checked against a description only |

| Agent | Folders and files |
|---|---|
";
const LIMITS: &str = "
## Limits

A byte order mark, CRLF and blank lines make no difference. Invalid UTF-8 and half a surrogate pair
become `U+FFFD`. What is past a limit is skipped, and `deja status` counts and names it.

| Limit | What is skipped |
|---|---|
| A record of 128 MiB | That record |
| JSON nested 128 deep | That record. In some stores that are saved as one document, only what lies deeper, and it is not counted |
| 256 MiB from one of DeepSeek Harness's zstd frames, 2 GiB from one file | The rest of the frame or file |
| A document of 512 MiB | The file |

A record of an unknown kind is counted and stays in the log, so a later version reads it at `deja replay`.

## What is read

- **The person's turns** are their prompts, a slash command or skill with its arguments, their answers to the agent's
  questions, and their reasons for refusing a call or a plan. A command that the host answers itself (`/clear`) is no turn.
- **Not theirs** are a wrapper app's instructions, an editor's context, heartbeats, notifications and the tags round a
  paste. Another agent's message is kept as a tool item. A `!command` is a command.
- **Plans** are the model's turns, marked approved or refused. A refused plan, and every turn off the live branch after
  a rewind, is marked abandoned.
- **A command in the background** gets its output and outcome from the later call or notification that reports on it
  (Claude Code, Codex, Reasonix, DeepSeek Harness, Crush, Kimi).
- **Codex's `exec` scripts** are not run. Their commands and patches are read from the calls whose arguments are literals.
  A command's outcome is known only if the script printed its exit code.
- **Sessions that only retell another** (approval reviewers, memory plugins' observers, warm-ups) are listed only with
  `--all`, and never recalled.
- **Copies** that a host makes (Reasonix's recovery files, Codex's imports) are listed once and forgotten together.
- The output of a command that runs deja is left out.

## What is not read

- aider keeps no command's output or exit status, and Cursor's `agent-transcripts` no results.
- Amp keeps threads later than March 2026 only on its server. Windsurf and the TRAE IDE encrypt their chats.
- Of a session that Claude Code deleted before deja came, only the prompts are left, in `history.jsonl`. Its lines without a session's id are passed over.
- A store that a command-line flag moved, such as pi's `--session-dir`, is missed until `[roots]` names it.
- The search for `.claw` looks at 128 entries of a folder, and not in `Documents`, `Desktop`, `Downloads` and the like.
";

fn quoted<'a>(items: impl IntoIterator<Item = &'a str>) -> String {
    items
        .into_iter()
        .unique()
        .map(|item| format!("`{item}`"))
        .join(", ")
}

fn folders(location: &Location) -> String {
    let roots = quoted(location.roots.iter().copied());
    match location.listed_in {
        "" => roots,
        listed_in => format!("{roots}, {listed_in}"),
    }
}

/// A line for each set of folders, with each store's first pattern: the others are its sub-agents and variants.
fn places(agent: &Agent) -> String {
    let names = regex::Regex::new(r"\{\w+\}").unwrap();
    let mut lines: Vec<(String, Vec<String>)> = Vec::new();
    for store in agent.stores {
        for location in store.locations {
            let mark = if store.is_described { "†" } else { "" };
            let file = format!("`{}`{mark}", names.replace_all(location.files[0], "*"));
            match lines
                .iter_mut()
                .find(|(known, _)| *known == folders(location))
            {
                Some((_, files)) if files.contains(&file) => {}
                Some((_, files)) => files.push(file),
                None => lines.push((folders(location), vec![file])),
            }
        }
    }
    let lines: Vec<_> = lines
        .iter()
        .map(|(folders, files)| format!("{folders} → {}", files.join(", ")))
        .collect();
    lines.join("<br>")
}

fn page() -> String {
    let mut agents: Vec<_> = agents().collect();
    agents.sort_by_key(|agent| agent.id);
    let mut page = format!(
        "<!-- Generated: `{BLESS}` rewrites this page. -->\n# Agents\n\n\
         deja reads the sessions of {} agents, and never writes to their stores. \
         See also [adding an agent](adding-an-agent.md).\n\n\
         ## What each reader was checked against\n\n\
         The real programs were run on Linux only. Locations on macOS and Windows come from descriptions.\n\n\
         | Best evidence | Count | Agents |\n|---|---|---|\n",
        agents.len()
    );
    for (evidence, words) in [
        (Evidence::Captured, "Files that the real program wrote"),
        (Evidence::Public, "Third parties' sample files, often small"),
        (Evidence::Described, "A description only"),
    ] {
        let ids: Vec<_> = agents
            .iter()
            .filter(|agent| agent.evidence == evidence)
            .map(|agent| agent.id)
            .collect();
        page += &format!("| {words} | {} | {} |\n", ids.len(), quoted(ids));
    }
    page += &format!("\n{NOTATION}");
    for agent in agents {
        page += &format!("| {} (`{}`) | {} |\n", agent.name, agent.id, places(agent));
    }
    page + LIMITS
}

#[test]
fn the_agents_page_is_current() {
    crate::pages::assert_current("agents.md", &page(), BLESS);
}
