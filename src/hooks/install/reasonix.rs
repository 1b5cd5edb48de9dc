//! Reasonix's plugin package: the MCP server, the skill, the command and the runtime extension.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::assets;
use super::change::{Action, Change};
use super::edit::json::{Document, pointer};
use super::edit::{Blanks, NAME};
use super::places::SKILL_FILE;
use super::plan::Plan;
use super::receipt::Receipt;
use crate::platform::{Environment, launch};

/// Also tells this package from another program's of the same name, so it never changes.
const DESCRIPTION: &str = "One local memory for every coding agent on this machine";
const MANIFEST: &str = "reasonix-plugin.json";
const ROOT: &str = "plugins/deja";
const PLUGINS: &str = "plugins";
const EMPTY_REGISTRY: &str = "{\n  \"version\": 1,\n  \"plugins\": []\n}\n";

pub struct Package {
    root: PathBuf,
    registry: PathBuf,
    /// Where `reasonix plugin install` copies it from.
    source: PathBuf,
    reasonix: Option<PathBuf>,
}

/// What Reasonix has under the name deja.
pub struct Installed {
    manifest: Value,
    pub record: Option<Value>,
    /// Something lies in the package's folder.
    has_files: bool,
}

impl Installed {
    pub fn is_own(&self) -> bool {
        let record = self.record.as_ref().unwrap_or(&Value::Null);
        let is_elsewhere = record["root"]
            .as_str()
            .is_some_and(|root| !Path::new(root).ends_with(ROOT));
        let described = if self.manifest.is_null() {
            record
        } else {
            &self.manifest
        };
        !is_elsewhere && described["description"] == DESCRIPTION
    }

    pub fn is_foreign(&self) -> bool {
        (self.has_files || self.record.is_some()) && !self.is_own()
    }

    pub fn has_extension(&self) -> bool {
        self.manifest["runtime"].is_object()
    }

    pub fn program(&self) -> Option<&str> {
        self.manifest["contributes"]["mcpServers"][NAME]["command"].as_str()
    }
}

impl Package {
    pub fn new(home: &Path, env: &Environment) -> Self {
        Self {
            root: home.join(ROOT),
            registry: home.join("plugin-packages.json"),
            source: Receipt::path(env).with_file_name("reasonix-plugin"),
            reasonix: launch::find(env, "reasonix"),
        }
    }

    pub fn manifest_path(&self) -> PathBuf {
        self.root.join(MANIFEST)
    }

    pub fn installed(&self, plan: &Plan) -> Result<Installed> {
        let manifest = plan
            .look(&self.root.join(MANIFEST), |text| {
                Ok(serde_json::from_str(text)?)
            })
            .unwrap_or_default();
        let record = plan.look(&self.registry, |text| {
            Ok(record(&Document::parse(text, false)?))
        })?;
        let has_files = self
            .root
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_some());
        Ok(Installed {
            manifest,
            record: record.map(|(_, record)| record),
            has_files,
        })
    }

    pub fn install(
        &self,
        plan: &mut Plan,
        binary: &str,
        with_extension: bool,
        force: bool,
    ) -> Result<()> {
        let installed = self.installed(plan)?;
        ensure!(
            force || !installed.is_foreign(),
            "Reasonix has a plugin named deja that another program wrote. `--force` replaces it"
        );
        let files = [
            (
                MANIFEST.to_owned(),
                "plugin manifest",
                format!("{:#}\n", manifest(binary, with_extension)),
            ),
            (format!("skills/{SKILL_FILE}"), "skill", assets::skill()),
            ("commands/deja.md".to_owned(), "command", assets::command()),
        ];
        let is_enabled = installed
            .record
            .as_ref()
            .is_some_and(|record| record["enabled"] == true && record["status"].is_null());
        let is_written = |file: &str, content: &String| {
            plan.read(&self.root.join(file))
                .is_ok_and(|read| read.as_ref() == Some(content))
        };
        if is_enabled
            && installed.is_own()
            && files
                .iter()
                .all(|(file, _, content)| is_written(file, content))
        {
            return Ok(());
        }
        let folder = if self.reasonix.is_some() {
            &self.source
        } else {
            &self.root
        };
        if self.reasonix.is_none() && installed.is_foreign() {
            plan.remove_folder(&self.root, "the other program's plugin");
            plan.overlay
                .extend(files.iter().map(|(file, ..)| (self.root.join(file), None)));
        }
        for (file, what, content) in files {
            plan.put(&folder.join(file), what, Some(content))?;
        }
        match &self.reasonix {
            Some(reasonix) => self.hand_to(reasonix, plan),
            None => plan.edit(&self.registry, "plugin record".into(), |text, blanks| {
                self.register(text, blanks)
            })?,
        }
        if with_extension {
            let approval = match self.reasonix {
                Some(_) => "`--yes` approved it",
                None => "Installing approved it, as `--yes` does for `reasonix plugin install`",
            };
            plan.notes.push(format!(
                "A runtime extension runs with full trust, outside Reasonix's sandbox. {approval}."
            ));
        }
        Ok(())
    }

    fn hand_to(&self, reasonix: &Path, plan: &mut Plan) {
        plan.receipt.note_missing(&self.root);
        plan.receipt.note_missing(&self.registry);
        let source = self.source.to_string_lossy();
        let arguments = [
            "plugin",
            "install",
            &source,
            "--name",
            NAME,
            "--replace",
            "--yes",
        ]
        .map(String::from)
        .to_vec();
        plan.changes.push(Change {
            path: reasonix.to_owned(),
            what: arguments.join(" "),
            action: Action::Run { arguments },
        });
    }

    fn register(&self, text: &str, blanks: &mut Blanks) -> Result<String> {
        let text = if text.is_empty() {
            EMPTY_REGISTRY
        } else {
            text
        };
        let mut document = Document::parse(text, false)?;
        unregister(&mut document, blanks)?;
        let record = json!({
            "name": NAME,
            "source": self.root.to_string_lossy(),
            "root": ROOT,
            "version": env!("CARGO_PKG_VERSION"),
            "description": DESCRIPTION,
            "manifestKind": "reasonix",
            "enabled": true,
        });
        document.push(&[PLUGINS], &record, blanks)?;
        Ok(document.text)
    }

    /// Does what `reasonix plugin remove` would, which leaves an empty registry behind.
    pub fn uninstall(&self, plan: &mut Plan) -> Result<()> {
        let installed = self.installed(plan)?;
        if installed.is_foreign() {
            plan.notes
                .push("The plugin named deja is another program's, and was left alone.".into());
        } else if installed.is_own() {
            let is_created = plan.receipt.created.contains(&self.registry);
            plan.edit(&self.registry, "plugin record".into(), |text, blanks| {
                let mut document = Document::parse(text, false)?;
                unregister(&mut document, blanks)?;
                let is_unused =
                    is_created && document.get(&[]) == serde_json::from_str(EMPTY_REGISTRY).ok();
                Ok(if is_unused {
                    String::new()
                } else {
                    document.text
                })
            })?;
            plan.remove_folder(&self.root, "plugin package");
        }
        if !plan.changes.iter().any(|change| change.path == self.source) {
            plan.remove_folder(&self.source, "the package's source");
        }
        Ok(())
    }
}

fn record(registry: &Document) -> Option<(usize, Value)> {
    registry
        .get(&[PLUGINS])?
        .as_array()?
        .iter()
        .cloned()
        .enumerate()
        .find(|(_, record)| record["name"] == NAME)
}

fn unregister(registry: &mut Document, blanks: &mut Blanks) -> Result<()> {
    let Some((index, _)) = record(registry) else {
        return Ok(());
    };
    // The list stays even when it is empty, as Reasonix leaves it.
    blanks.entry(pointer(&[PLUGINS])).or_default();
    registry.remove(&[PLUGINS, &index.to_string()], blanks)
}

/// Reasonix switches the whole package off for one key that it does not know.
fn manifest(binary: &str, with_extension: bool) -> Value {
    let mut manifest = json!({
        "apiVersion": "reasonix.io/plugin/v2",
        "name": NAME,
        "version": env!("CARGO_PKG_VERSION"),
        "description": DESCRIPTION,
        "contributes": {
            "skills": ["skills"],
            "commands": ["commands"],
            "mcpServers": { NAME: { "command": binary, "args": ["mcp"] } },
        },
    });
    if with_extension {
        // If it were required, a crash of the extension would fail the person's turn.
        manifest["runtime"] = json!({
            "command": binary, "args": ["reasonix-ext"], "required": false,
            "intercepts": crate::hooks::reasonix::POINTS, "capabilities": ["interceptors", "ui"],
        });
    }
    manifest
}
