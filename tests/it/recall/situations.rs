//! What recall makes of a prompt's situation: first or later, the branch, names and templates.

use std::io::Write;
use std::process::{Output, Stdio};

use serde_json::{Value, json};

use crate::support::{Home, Transcript};

const REPORT: &str = "The gangway now locks when the ferry rolls by more than five degrees. \
    The sensor is read in rollAngle, and the harbour master can still open it by hand.";

/// A repository with a few sessions on other matters, a day after them.
struct Ferry {
    home: Home,
}

impl Ferry {
    fn new() -> Self {
        let mut home = Home::new();
        let now = ("DEJA_NOW".into(), "2026-03-15T09:00:00Z".into());
        home.variables.push(now);
        home.settings("[inject]\ndigest = false\n");
        let ferry = Self { home };
        ferry.check_out("main");
        for (id, prompt, answer) in [
            ("menu", "Print the cafe menu", "The menu is a poster now."),
            ("fares", "Round the fares", "Fares are whole cents."),
            ("crew", "List the crew", "The roster has nine names."),
            ("fuel", "Chart the diesel", "Diesel is charted weekly."),
        ] {
            let session = ferry.session(id).at("2026-03-01T09:00:00Z");
            ferry.save(session.user(prompt).assistant(answer), "main");
        }
        ferry
    }

    fn directory(&self) -> String {
        self.home.path("ferry").to_str().unwrap().to_owned()
    }

    fn check_out(&self, branch: &str) {
        let head = format!("ref: refs/heads/{branch}\n");
        self.home.write("ferry/.git/HEAD", head);
        let reference = format!("ferry/.git/refs/heads/{branch}");
        self.home.write(&reference, "1234");
    }

    fn session(&self, id: &str) -> Transcript {
        Transcript::new(id, &self.directory())
    }

    fn save(&self, mut session: Transcript, branch: &str) {
        for line in &mut session.lines {
            *line = format!("{{\"gitBranch\":\"{branch}\",{}", &line[1..]);
        }
        session.save(&self.home);
    }

    fn gangway(&self) -> Transcript {
        self.session("gangway")
            .user("Lock the gangway in heavy seas")
            .assistant("Perhaps the hinge is to blame.")
            .command("make", 0, "")
            .assistant(REPORT)
            .user("push it")
            .assistant("Pushed.")
    }

    /// A session that is past its first prompt.
    fn under_way(&self, answer: &str, branch: &str) {
        let own = self.session("own").at("2026-03-15T08:00:00Z");
        self.save(own.user("Look round the deck").assistant(answer), branch);
    }

    /// What the hook adds to a prompt in the session "own".
    fn ask(&self, prompt: &str) -> String {
        let printed = self.hook(prompt).stdout;
        let reply: Value = serde_json::from_slice(&printed).unwrap_or_default();
        let said = reply["hookSpecificOutput"]["additionalContext"].as_str();
        said.unwrap_or_default().to_owned()
    }

    fn hook(&self, prompt: &str) -> Output {
        self.home.deja(&["index"]);
        let mut command = self.home.command(&["hook", "claude-code"]);
        command.env("DEJA_LOG", "debug").stderr(Stdio::piped());
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut hook = command.spawn().unwrap();
        let payload = json!({
            "hook_event_name": "UserPromptSubmit", "session_id": "own",
            "cwd": self.directory(), "prompt": prompt,
        });
        write!(hook.stdin.take().unwrap(), "{payload}").unwrap();
        hook.wait_with_output().unwrap()
    }

    /// What `deja recall` says, which is what a first prompt would get.
    fn preview(&self, prompt: &str) -> String {
        let arguments = ["recall", "--project", &self.directory(), "--", prompt];
        let answer = self.home.json(&arguments);
        answer["text"].as_str().unwrap().to_owned()
    }
}

#[test]
fn a_first_prompt_on_a_branch_gets_that_work_as_it_ended_once() {
    let ferry = Ferry::new();
    ferry.save(ferry.gangway(), "feat/lock");
    assert_eq!(ferry.preview("address the review"), "");
    ferry.check_out("feat/other");
    assert_eq!(ferry.preview("address the review"), "");

    ferry.check_out("feat/lock");
    let said = ferry.ask("address the review");
    let expected = format!(
        "claude-code:gangway] (on feat/lock) \"Lock the gangway in heavy seas\"\n\
         assistant, at the end: {REPORT}\n"
    );
    assert!(said.contains(&expected), "{said}");
    assert_eq!(ferry.ask("and the other comment"), "");
}

#[test]
fn the_transcript_tells_the_branch_where_git_does_not() {
    let ferry = Ferry::new();
    ferry.save(ferry.gangway(), "feat/lock");
    ferry.home.write("ferry/.git/HEAD", "1234\n");
    ferry.save(ferry.session("own").user("weiter damit"), "feat/lock");
    assert!(ferry.ask("weiter damit").contains(REPORT));
}

#[test]
fn a_trunk_ties_nothing_unless_the_prompt_asks_where_work_stopped() {
    let ferry = Ferry::new();
    ferry.save(ferry.gangway(), "main");
    for prompt in ["continue", "hi", "Translate the safety leaflet"] {
        assert_eq!(ferry.preview(prompt), "", "{prompt}");
    }
    for prompt in ["Where did we leave off?", "我们上次做到哪了"] {
        assert!(ferry.preview(prompt).contains(REPORT), "{prompt}");
    }
}

#[test]
fn an_issues_number_ties_sessions_at_any_point() {
    let ferry = Ferry::new();
    let session = ferry
        .session("gangway")
        .user("Lock the gangway in heavy seas")
        .command("gh pr create", 0, "https://example.org/sea/ferry/pull/41")
        .assistant(REPORT)
        .user(&"Now for something else: repaint the funnel. ".repeat(3))
        .assistant("The funnel is red.");
    ferry.save(session, "main");
    for prompt in ["41", "merge PR #41", "看一下 #41"] {
        let said = ferry.preview(prompt);
        assert!(said.contains(REPORT) && !said.contains("funnel"), "{said}");
    }
    assert_eq!(ferry.preview("merge PR #14"), "");

    ferry.under_way("All is well.", "main");
    assert_eq!(ferry.ask("41"), "");
    assert!(ferry.ask("now merge #41").contains(REPORT));
}

#[test]
fn a_later_prompt_gets_only_an_answer_that_the_conversation_lacks() {
    const QUESTION: &str = "at how many degrees of roll does the gangway lock?";
    let ferry = Ferry::new();
    ferry.save(ferry.gangway(), "feat/lock");
    ferry.check_out("feat/lock");
    ferry.under_way("The gangway locks at some degrees of roll.", "feat/lock");
    assert_eq!(ferry.ask("address the review"), "");
    assert_eq!(ferry.ask(QUESTION), "");

    let ferry = Ferry::new();
    ferry.save(ferry.gangway(), "main");
    ferry.under_way("All is well.", "main");
    assert!(ferry.ask(QUESTION).contains("five degrees"));
}

#[test]
fn a_template_weighs_nothing_and_is_not_quoted() {
    const FOOTER: &str = "Afterwards, notify the quartermaster and stamp the logbook twice.";
    let ferry = Ferry::new();
    for (id, task) in [
        ("a", "Grease the davits"),
        ("b", "Splice the mooring hawser"),
        ("c", "Polish the bell"),
    ] {
        let session = ferry.session(id).user(&format!("{task}. {FOOTER}"));
        ferry.save(session.assistant(&format!("{task}: done by noon.")), "main");
    }
    assert_eq!(ferry.preview(&format!("Sell postcards. {FOOTER}")), "");
    let said = ferry.preview(&format!("When did we splice the hawser? {FOOTER}"));
    assert!(
        said.contains("by noon") && !said.contains("logbook"),
        "{said}"
    );
}

#[test]
fn a_prompt_that_was_sent_before_gets_the_outcome_and_no_echo() {
    const PROMPT: &str = "Lock the gangway in heavy seas.\nLeave the harbour master a key.\n\
        Write it into the safety manual.";
    let ferry = Ferry::new();
    let session = ferry.session("gangway").user(PROMPT).assistant(REPORT);
    ferry.save(session, "main");
    let said = ferry.preview(PROMPT);
    assert!(
        said.contains(REPORT) && !said.contains("heavy seas"),
        "{said}"
    );
}

#[test]
fn a_question_on_a_rarer_subject_than_history_has_gets_nothing() {
    let ferry = Ferry::new();
    let mut session = ferry.gangway();
    for deck in 0..12 {
        let answer = format!("The gangway sensor alarm of deck {deck} is wired.");
        session = session.user("next").assistant(&answer);
    }
    ferry.save(session, "main");
    assert_ne!(
        ferry.preview("how did we wire the gangway sensor alarm?"),
        ""
    );
    let never = "how did we wire the gangway sensor alarm to the foghorn?";
    assert_eq!(ferry.preview(never), "");
}

#[test]
fn quotes_are_whole_sentences_without_code_or_offers() {
    let ferry = Ferry::new();
    let filler = "The paint was scraped from one more rail on the upper deck. ".repeat(30);
    let answer = format!(
        "{filler}\n\n## Winch\n- The **anchor winch** stalls on a weak fuse\n- Its motor is sound\n\n\
         Like this:\n```\nfuse = 5\n```\nShall I order one?"
    );
    let session = ferry.session("winch").user("Inspect it").assistant(&answer);
    ferry.save(session, "main");
    let said = ferry.preview("why did the anchor winch stall?");
    let quote = "Winch: The anchor winch stalls on a weak fuse; Its motor is sound\n";
    assert!(said.contains(quote) && !said.contains('…'), "{said}");
}

#[test]
fn the_persons_answer_is_quoted_with_the_question() {
    let ferry = Ferry::new();
    let question = "Which datum should the depth sounder use?";
    let input = json!({ "questions": [{ "question": question }] });
    let result = format!(
        "User has answered your questions: \"{question}\"=\"Lowest tide\". \
         You can now continue with the user's answers in mind."
    );
    let session = ferry.session("sounder").user("Set it up");
    let session = session.tool("AskUserQuestion", input, false, &result);
    ferry.save(session.assistant("Done."), "main");
    let said = ferry.preview("which datum did we pick for the depth sounder?");
    let quote = format!("user, asked \"{question}\": Lowest tide\n");
    assert!(said.contains(&quote), "{said}");
}

#[test]
fn a_new_branch_goes_on_with_the_work_that_it_is_named_after() {
    let ferry = Ferry::new();
    let mut session = ferry.gangway();
    for deck in 0..6 {
        let answer = format!("The gangway lock of deck {deck} holds.");
        session = session.user("next").assistant(&answer);
    }
    ferry.save(session.user("sum up").assistant(REPORT), "main");
    ferry.check_out("ann/paint-funnel");
    assert_eq!(ferry.preview("review the changes in this branch"), "");
    ferry.check_out("ann/gangway-lock");
    let said = ferry.preview("review the changes in this branch");
    assert!(said.contains(REPORT), "{said}");
}

#[test]
fn a_branch_alone_does_not_speak_to_a_prompt_on_another_subject() {
    let ferry = Ferry::new();
    ferry.save(ferry.gangway(), "feat/lock");
    ferry.check_out("feat/lock");
    assert_eq!(ferry.preview("Which planet has the longest solar day?"), "");
    let said = ferry.preview("Draft release notes and screenshots from this branch");
    assert!(said.contains(REPORT), "{said}");
}

#[test]
fn a_handover_quotes_each_session_that_adds_something() {
    const SECOND: &str = "The gangway lock has a heater now, since it froze shut in January. \
        The thermostat is set in heaterLimit, and the bridge is warned through frostAlarm \
        whenever the deck is colder than that.";
    let ferry = Ferry::new();
    ferry.save(ferry.gangway(), "feat/lock");
    let heater = ferry.session("heater").at("2026-03-14T20:00:00Z");
    ferry.save(heater.user("It froze shut").assistant(SECOND), "feat/lock");
    ferry.check_out("feat/lock");
    let said = ferry.preview("Document the gangway lock of this branch");
    assert!(said.contains(REPORT) && said.contains(SECOND), "{said}");
}

#[test]
fn a_models_report_of_an_ordinary_change_is_no_reversal() {
    let later = |answer: &str| {
        let ferry = Ferry::new();
        let session = ferry.gangway().user("Tidy the sources before the release");
        ferry.save(session.assistant(answer), "main");
        let said = ferry.preview("at how many degrees of roll did we lock the gangway?");
        assert!(said.contains("five degrees"), "{said}");
        said.contains("(later)")
    };
    assert!(!later(
        "Removed a stale remark on the ferry's gangway sensor."
    ));
    assert!(later("The ferry's gangway sensor is no longer read."));
}

#[test]
fn a_prompt_does_not_read_the_sessions_of_other_projects() {
    let ferry = Ferry::new();
    ferry.home.settings("");
    ferry.save(ferry.gangway(), "main");
    let other = Transcript::new("ledger", "/srv/ledger").user("Round the totals");
    other.save(&ferry.home);
    ferry
        .home
        .deja(&["remember", "--global", "Write dates in full."]);
    let ran = ferry.hook("Where did we leave off?");
    let [said, logged] = [ran.stdout, ran.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(said.contains(REPORT) && said.contains("in full"), "{said}");
    assert!(
        logged.contains("looked a prompt up") && !logged.contains("list of all sessions"),
        "{logged}"
    );
}

#[test]
fn a_handover_quotes_the_exchange_on_the_subject_and_names_its_task() {
    const HEATER: &str = "The thermostat in `heaterLimit` keeps frost off the winch.";
    let ferry = Ferry::new();
    let session = ferry
        .gangway()
        .user("Keep the anchor winch from freezing")
        .assistant(&format!("All 12 tests pass. Here's a summary:\n\n{HEATER}"))
        .user("Repaint the funnel in the line's colours")
        .assistant("The funnel is red and white again, in two coats, and `paintLog` has the date.");
    ferry.save(session, "main");
    let said = ferry.preview("Please log the thermostat of the winch in heaterLimit");
    let expected = format!("] \"Keep the anchor winch from freezing\"\nassistant: {HEATER}\n");
    assert!(
        said.contains(&expected) && !said.contains("funnel"),
        "{said}"
    );
}

#[test]
fn the_work_ends_with_its_report_and_not_with_the_commit() {
    let ferry = Ferry::new();
    let committed = "It went in as one commit, and each of the hooks ran through. ".repeat(4);
    let session = ferry.gangway().user("commit").assistant(&committed);
    ferry.save(session, "feat/lock");
    ferry.check_out("feat/lock");
    let said = ferry.preview("address the review");
    assert!(said.contains(&format!("at the end: {REPORT}")), "{said}");
}

#[test]
fn a_plan_needs_rare_names_to_tie_it_and_not_just_the_projects_words() {
    let ferry = Ferry::new();
    let report = format!("{REPORT} See heelLimit, lockDelay, masterKey and bridgeLamp.");
    ferry.save(ferry.gangway().user("Sum up").assistant(&report), "main");
    let task = "Light the gangway when it is locked in heavy seas";
    assert_ne!(ferry.preview(&format!("Please: {task}")), "");
    let plan = format!("# {task}\n\nOrder lamps.\n");
    assert_eq!(ferry.preview(&plan), "");
    let plan = format!("{plan}Read rollAngle, heelLimit, lockDelay, masterKey and bridgeLamp.");
    assert_ne!(ferry.preview(&plan), "");
}
