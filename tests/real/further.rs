//! The hosts that `scripts/test-real --all` adds.

use crate::across::{RECORD, learn};
use crate::agents::Agent::{Claude, Gemini, Opencode, Qwen};
use crate::model::Step::{Fill, Say};
use crate::world::{assert_any, turns};

#[test]
#[ignore = "needs scripts/test-real --all"]
fn a_fix_reaches_gemini_cli() {
    learn(Claude, Gemini);
}

#[test]
#[ignore = "needs scripts/test-real --all"]
fn a_fix_and_the_record_reach_qwen_code() {
    let world = learn(Claude, Qwen);
    assert_any(
        &world
            .go_on(Qwen, "/compress", &[])
            .last()
            .unwrap()
            .recalled(),
        &RECORD,
    );
    assert_any(
        &turns(&world.go_on(Qwen, "Carry on.", &[Say("Yes.")]))[0].recalled(),
        &RECORD,
    );
}

#[test]
#[ignore = "needs scripts/test-real --all"]
fn a_fix_and_the_record_reach_opencode() {
    let world = learn(Claude, Opencode);
    let requests = world.go_on(Opencode, "Say more.", &[Fill("More.", 99_000)]);
    assert_any(
        &requests
            .iter()
            .rfind(|request| request.is_aside)
            .unwrap()
            .recalled(),
        &RECORD,
    );
    assert_any(
        &turns(&world.go_on(Opencode, "Carry on.", &[Say("Yes.")]))[0].recalled(),
        &RECORD,
    );
}
