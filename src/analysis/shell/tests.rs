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
    let sights = |line| {
        Script::parse(line)
            .steps
            .iter()
            .map(|step| step.sight)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        sights("make; make a && make b"),
        [Sight::End, Sight::Status, Sight::Status]
    );
    assert_eq!(
        sights("make | head -n 30 && make | grep -v tide"),
        [Sight::Start(30), Sight::Filtered]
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
        assert!(step(line).is_destructive, "{line}");
    }
    for line in [
        "git push -u origin fix",
        "git checkout main",
        "docker run --rm tides",
        "npm run format",
    ] {
        assert!(!step(line).is_destructive, "{line}");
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
        assert!(step(line).is_destructive, "{line}");
    }
    for line in [
        "curl -okeys.txt x",
        "curl --cacert ca.pem x",
        "git config http.sslVerify true",
        "pytest -k ebb",
    ] {
        assert!(!step(line).is_destructive, "{line}");
    }
}
