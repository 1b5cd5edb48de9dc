//! The text that a shell command puts into files: here-documents, patches and short scripts.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::writes::{Manner, Write};
use crate::analysis::file_names::is_file;
use crate::analysis::lexicon::shell::INTERPRETERS;
use crate::analysis::run::script_of;
use crate::analysis::shell::{Script, Step};
use crate::model::{Edit, path};
use crate::normalize::patch;
use crate::text::fingerprint;

/// A script that names more files is about none of them.
const SCRIPT_PATHS: usize = 8;
const QUOTES: [char; 3] = ['"', '\'', '`'];

static HEREDOC: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:^|[^<])<<-? *['"\\]?([A-Za-z_][A-Za-z0-9_-]*)"#));
/// The file that `cat` or `tee` writes.
static TARGET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?:tee(?: +-a)? |cat(?: [^|]*?[^2|]| )?>>?) *("[^"]+"|'[^']+'|[^ \t;&|<>()]+)"#)
});

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

pub fn writes(command: &str, cwd: Option<&str>) -> Vec<Write> {
    let script = script_of(command);
    let mut writes = Vec::new();
    if command.contains("<<") {
        for heredoc in heredocs(command) {
            for mut edit in heredoc.edits() {
                let readers = || script.steps.iter().filter(|step| step.is_one_off);
                let step = readers().find(|step| step.writes.as_ref() == Some(&edit.path));
                edit.path = resolve(step.or(readers().next()), cwd, &edit.path);
                writes.push(Write::of_edit(&edit));
            }
        }
    }
    if writes.is_empty() {
        writes.extend(scripted(command, &script, cwd));
    }
    writes.retain(|write| !write.path().starts_with("/dev/"));
    writes
}

/// `file` as an absolute path, after any `cd` that came before `step`.
fn resolve(step: Option<&Step>, cwd: Option<&str>, file: &str) -> String {
    let directory = step.and_then(|step| step.directory(cwd));
    path::resolve(cwd, &path::resolve(directory.as_deref(), file))
}

struct Heredoc<'a> {
    /// The pipeline that reads it.
    pipeline: &'a str,
    text: String,
}

fn heredocs(command: &str) -> Vec<Heredoc<'_>> {
    let mut heredocs = Vec::new();
    let mut lines = command.lines();
    while let Some(line) = lines.next() {
        let mut pipelines = line.split(';').flat_map(|part| part.split("&&"));
        let opening = pipelines.find_map(|it| Some((it, HEREDOC.captures(it)?)));
        if let Some((pipeline, opening)) = opening {
            let mut body = lines.by_ref().take_while(|line| line.trim() != &opening[1]);
            let text = body.join("\n");
            heredocs.push(Heredoc { pipeline, text });
        }
    }
    heredocs
}

impl Heredoc<'_> {
    fn edits(self) -> Vec<Edit> {
        let mut words = self.pipeline.split_whitespace();
        if words.any(|word| matches!(word, "apply" | "patch" | "apply_patch")) {
            return patch::edits("", &self.text);
        }
        let Some(target) = TARGET.captures(self.pipeline) else {
            return Vec::new();
        };
        let file = target[1].trim_matches(QUOTES);
        vec![Edit::new(file, None, Some(self.text))]
    }
}

/// What `echo`, `sed -i` or a few lines of Python write stands somewhere in their own text.
fn scripted(command: &str, script: &Script, cwd: Option<&str>) -> Option<Write> {
    let mut paths = Vec::new();
    for step in &script.steps {
        let program = step.task.split(' ').next().unwrap_or_default();
        if let Some(file) = &step.writes
            && matches!(program, "echo" | "printf" | "sed" | "perl")
        {
            paths.push(resolve(Some(step), cwd, file));
        } else if step.is_one_off && INTERPRETERS.has(program) && command.contains("write") {
            let is_path = |quoted: &&str| is_file(quoted) && !quoted.contains([' ', '(', '\n']);
            let files = command.split(QUOTES).filter(is_path).take(SCRIPT_PATHS);
            paths.extend(files.map(|file| resolve(Some(step), cwd, file)));
        }
    }
    if paths.is_empty() {
        return None;
    }
    // A line of the file may start at any quote, or at a slash of `s/old/new/`.
    let mut text = command.replace("\\n", "\n").replace("\\t", " ");
    text = text.replace(QUOTES, "\n").replace('/', "\n/\n");
    Some(Write {
        paths: paths.into_iter().unique().take(SCRIPT_PATHS).collect(),
        manner: Manner::Scripted,
        may_start_in_line: false,
        may_end_in_line: false,
        diff: fingerprint::of_edit(None, Some(&text)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(command: &str) -> Vec<String> {
        let writes = writes(command, Some("/srv/tides"));
        writes.into_iter().flat_map(|write| write.paths).collect()
    }

    #[test]
    fn each_way_to_write_a_file_names_it() {
        for command in [
            "cat > src/ebb.py <<'EOF'\nebb = 1\nEOF",
            "cat>src/ebb.py<<EOF\nebb = 1\nEOF",
            "cat <<-EOF >> \"src/ebb.py\"\nebb = 1\n\tEOF\npytest > report.txt",
            "mkdir -p src && cd src && cat <<EOF | tee -a ebb.py >/dev/null\nebb = 1\nEOF",
            "git apply <<'EOF'\n--- a/src/ebb.py\n+++ b/src/ebb.py\n@@\n-ebb = 0\n+ebb = 1\nEOF",
            "echo 'ebb = 1' >> src/ebb.py",
            "sed -i 's/ebb = 0/ebb = 1/' src/ebb.py",
            "python3 - <<'EOF'\nopen('src/ebb.py', 'w').write('ebb = 1')\nEOF",
        ] {
            assert_eq!(paths(command), ["/srv/tides/src/ebb.py"], "{command}");
        }
    }

    #[test]
    fn a_here_document_that_is_only_read_writes_nothing() {
        for command in [
            "git commit -m \"$(cat <<'EOF'\ncat > ebb.py\nEOF\n)\"",
            "psql <<EOF > rows.txt\nselect height from tides\nEOF",
            "python3 - <<EOF\nprint(open('ebb.py').read())\nEOF",
            "cat <<EOF 2>errors.txt\nebb = 1\nEOF",
        ] {
            assert_eq!(paths(command), [""; 0], "{command}");
        }
    }
}
