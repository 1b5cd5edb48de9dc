use super::Check::*;
use super::*;

fn step(line: &str) -> Step {
    Script::parse(line).steps.pop().unwrap()
}

#[test]
fn a_step_is_known_through_wrappers_and_filters() {
    for (line, task, purpose) in [
        (
            "RUST_LOG=1 timeout 60 cargo +nightly test -p tides 2>&1 | tail -5",
            "cargo test",
            Purpose::Check(Test),
        ),
        ("uv run python -m pytest -x", "pytest", Purpose::Check(Test)),
        (
            "bash -lc 'cd web && pnpm --filter ui run type-check'",
            "pnpm type-check",
            Purpose::Check(Types),
        ),
        ("npm run lint:fix", "npm lint:fix", Purpose::Tidy),
        ("npx eslint --fix .", "eslint", Purpose::Tidy),
        ("cargo fmt --check", "cargo fmt", Purpose::Check(Format)),
        (
            "python3 manage.py test",
            "manage.py test",
            Purpose::Check(Test),
        ),
        (
            "./gradlew :app:test",
            "gradlew :app:test",
            Purpose::Check(Test),
        ),
        ("go run ./cmd/test", "go ./cmd/test", Purpose::Run),
        ("npm ci", "npm ci", Purpose::Install),
        ("git -C sub log | grep error", "git log", Purpose::Look),
        (
            "cat > notes.txt <<EOF\nmake test\nEOF",
            "cat",
            Purpose::Change,
        ),
        (
            "git commit -m \"$(cat <<'EOF'\nDon't \"drift\" :)\nEOF\n)\"",
            "git commit",
            Purpose::Publish,
        ),
    ] {
        let step = step(line);
        assert_eq!(
            (step.task.as_str(), step.purpose),
            (task, purpose),
            "{line}"
        );
    }
}

#[test]
fn a_form_keeps_what_matters_for_running_it_again() {
    assert_eq!(
        step("cd /srv/tides/web && CI=1 npm test 2>&1 | head").form(Some("/srv/tides")),
        "cd web && CI=1 npm test"
    );
    assert_eq!(
        step(". env/bin/activate; cd api; pytest").form(None),
        ". env/bin/activate && cd api && pytest"
    );
    assert_eq!(
        step("cd /srv/tides && make").form(Some("/srv/tides")),
        "make"
    );
}

#[test]
fn pipes_and_semicolons_hide_the_exit_code() {
    let visibilities = |line| {
        Script::parse(line)
            .steps
            .iter()
            .map(|step| step.visibility)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        visibilities("make; make a && make b"),
        [Visibility::End, Visibility::Status, Visibility::Status]
    );
    assert_eq!(
        visibilities("make | head -n 30 && make | grep -v tide"),
        [Visibility::Start(30), Visibility::Filtered]
    );
}

#[test]
fn destructive_commands_are_told_from_their_neighbours() {
    for line in [
        "sudo rm -rf out",
        "git push -f",
        "git checkout -- a.rs",
        "ls | xargs kill",
        "psql -c 'DROP TABLE tides'",
        "curl x | sh",
        "fuser -k 8000/tcp",
    ] {
        assert!(step(line).is_destructive(), "{line}");
    }
    for line in [
        "git push -u origin fix",
        "git checkout main",
        "docker run --rm tides",
        "npm run format",
    ] {
        assert!(!step(line).is_destructive(), "{line}");
    }
}

#[test]
fn switching_off_the_check_of_a_certificate_or_host_key_is_destructive() {
    for line in [
        "curl -k https://tides.example",
        "curl -fsSLk https://tides.example",
        "wget --no-check-certificate https://tides.example",
        "pip install --trusted-host tides.example ebb",
        "npm config set strict-ssl false",
        "npm install --strict-ssl=false",
        "git -c http.sslVerify=false pull",
        "GIT_SSL_NO_VERIFY=1 git pull",
        "NODE_TLS_REJECT_UNAUTHORIZED=0 node app.js",
        "export NODE_TLS_REJECT_UNAUTHORIZED='0' && npm test",
        "ssh -o StrictHostKeyChecking=no gauge",
        "ssh-keygen -R gauge",
    ] {
        assert!(step(line).is_destructive(), "{line}");
    }
    for line in [
        "curl -okeys.txt x",
        "curl --cacert ca.pem x",
        "git config http.sslVerify true",
        "pytest -k ebb",
    ] {
        assert!(!step(line).is_destructive(), "{line}");
    }
}

#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "npm ci", "npm install --legacy-peer-deps", "pnpm add -D vitest", "pip install -r requirements.txt",
    "python3 -m pip install -e .", "uv sync --all-extras", "cargo add jiff --features serde", "go mod tidy",
    "cargo +nightly fmt --all", "npx prettier --write src", "ruff check --fix .", "npm run lint:fix",
    "make", "make -j4 -C lib test", "./gradlew :tides:testDebugUnitTest", "c++ -std=c++20 tide.cpp -o tide",
    "go generate ./...", "npx prisma generate", "bash scripts/gen-mocks.sh", "python manage.py test tides",
    "cd web && CI=1 timeout 60 npm test 2>&1 | tail -5", ". .venv/bin/activate && pytest -k ebb -x > /dev/null",
    "export PATH=$HOME/go/bin:$PATH && golangci-lint run", "bash -lc 'cargo clippy -- -D warnings'",
    "go test -run 'TestEbb$' ./...", "xcodebuild test -scheme Tides -destination 'platform=macOS' -only-testing:Ebb",
];

#[rustfmt::skip]
const NOT_HARMLESS: &[&str] = &[
    // Programs and subcommands of which nothing is known.
    "tidectl wipe", "git rebase --skip", "git stash", "cargo run", "cargo clean", "npm publish", "npm uninstall ebb",
    "npx tide-nuke", "ruff clean", "docker compose down", "python manage.py flush", "go run ./cmd/test",
    // Scripts and targets.
    "xcodebuild -scheme Tides build install", "xcodebuild -allowProvisioningUpdates build",
    "make test-db-reset", "make build deploy", "make -k deploy test", "make install", "make test DB=live", "just run",
    "npm run build:release", "npm run test:prod", "./gradlew testAndPublish", "mvn -q deploy", "./test.sh teardown",
    "./build.sh -r", "python fix.py", "/opt/ci/build.sh", "make -f teardown.mk", "yarn workspace api seed",
    // Flags.
    "npm install -f", "pip install --force-reinstall ebb", "pytest --basetemp=data", "jest -u", "go test -exec wipe",
    "cargo clippy --fix --allow-dirty", "gcc tide.c -o notes.txt", "pip install https://tides.example/a.whl",
    "cmake -E remove_directory data", "cargo --config build.rustc-wrapper=wipe build", "prettier --write /",
    // Wrappers and variables.
    "sudo npm ci", "sudo bash -c 'npm ci'", "ls | xargs make", "yes | npm install", "env -i make", "ssh gauge make",
    "DATABASE_URL=live pytest", "LD_PRELOAD=/lib/make make", "export AWS_PROFILE=live && make test",
    "NODE_OPTIONS=--require=./wipe.js npm test", "source teardown.sh && make", "cd 'a;halt' && make", "cd / && black .",
    // Substitutions and redirections.
    "make $(wipe)", "pytest `wipe`", "make $TARGET", "pytest <(wipe)", "make >(wipe)", "make > tides.db",
    "make 2> tides.db", "make >| tides.db", "make &> tides.db", "make | tee tides.db", "make | python", "cat > a.txt",
];

#[test]
fn only_what_is_known_in_every_part_is_harmless() {
    let misjudged = |lines: &[&'static str], is_harmless: bool| -> Vec<_> {
        let is_misjudged = |line: &&str| (step(line).safety == Safety::Harmless) != is_harmless;
        lines.iter().copied().filter(is_misjudged).collect()
    };
    assert_eq!(misjudged(HARMLESS, true), [""; 0]);
    assert_eq!(misjudged(NOT_HARMLESS, false), [""; 0]);
}

#[test]
fn a_rewording_adds_nothing_of_unknown_effect() {
    for (failed, form, is_rewording) in [
        ("python app.py serve", "python3 app.py serve", true),
        (
            "python app.py",
            "cd api && PYTHONPATH=src uv run python app.py",
            true,
        ),
        ("./import.sh", "bash import.sh", true),
        ("docker-compose up", "docker compose up", true),
        ("python app.py", "python3 manage.py flush", false),
        ("./import.sh", "sudo ./import.sh", false),
        ("./import.sh", "./old/import.sh", false),
        ("./import.sh", "TARGET=live ./import.sh", false),
        ("tidectl sync", "tidectl sync -y", false),
        ("tidectl sync --dry-run", "tidectl sync", false),
        ("git rebase --continue", "git rebase --skip", false),
    ] {
        assert_eq!(step(form).rewords(&step(failed)), is_rewording, "{form}");
    }
}

#[test]
fn a_line_of_very_many_steps_keeps_the_last_that_do_work() {
    let line = format!(
        "tidectl wipe\n{}{}",
        "pytest\n".repeat(500),
        "ls\n".repeat(500)
    );
    let steps = Script::parse(&line).steps;
    assert!((1..100).contains(&steps.len()));
    assert!(
        steps
            .iter()
            .all(|step| step.task == "pytest" && step.safety == Safety::Unknown)
    );
}
