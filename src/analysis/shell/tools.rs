//! What programs are for: tables of the usual ones, and the names that projects give their tasks.

/// What a check finds out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    Test,
    Lint,
    Types,
    Build,
    Format,
    /// A task such as `ci` or `verify`, which runs several of the others.
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    Check(Check),
    /// Rewrites sources: a formatter, or a linter told to fix.
    Tidy,
    Install,
    /// Any program of which nothing more is known.
    Run,
    /// Changes files or the state of the machine.
    Change,
    /// Records or publishes work, and repairs nothing.
    Publish,
    /// Only reads, so that errors in its output are someone else's.
    Look,
    /// Prepares the shell.
    Setup,
}

use Check::{All, Build, Format, Lint, Test, Types};

/// Whether `word` is one of the words of `list`.
pub fn among(list: &str, word: &str) -> bool {
    !word.is_empty() && list.contains(word) && list.split(' ').any(|listed| listed == word)
}

const PROGRAMS: &[(Purpose, &str)] = &[
    (
        Purpose::Setup,
        "cd pushd popd export unset set source . echo printf sleep true false : exit wait for done fi esac case } [ [[ test read",
    ),
    (
        Purpose::Look,
        "ls cat head tail grep egrep rg ag find fd wc sed awk sort uniq cut tr tee od xxd hexdump less more nl bat tree pwd \
         which where type file stat du df diff cmp jq yq date env printenv ps lsof whoami uname basename dirname realpath \
         readlink column strings man deja code open xdg-open dir get-content get-childitem select-string select-object findstr \
         ss netstat pgrep top free uptime id hostname nproc dig nslookup ldd nm objdump readelf dmesg journalctl md5sum sha256sum",
    ),
    (
        Purpose::Change,
        "rm rmdir mv cp mkdir touch chmod chown ln kill pkill killall patch tar unzip systemctl service createdb del remove-item",
    ),
    (
        Purpose::Check(Test),
        "pytest py.test unittest jest vitest mocha ava rspec phpunit pest ctest gotestsum bats tox nox karma",
    ),
    (
        Purpose::Check(Lint),
        "eslint oxlint biome ruff flake8 pylint golangci-lint staticcheck rubocop shellcheck stylelint swiftlint ktlint clang-tidy hadolint pre-commit",
    ),
    (
        Purpose::Check(Types),
        "tsc tsgo vue-tsc svelte-check mypy pyright basedpyright ty phpstan psalm py_compile",
    ),
    (
        Purpose::Check(Build),
        "gcc g++ cc c++ clang clang++ rustc javac kotlinc swiftc cmake ninja meson webpack esbuild rollup xcodebuild msbuild",
    ),
    (
        Purpose::Tidy,
        "prettier black isort gofmt gofumpt goimports rustfmt clang-format dprint",
    ),
];

/// Programs whose first plain argument says what they do, by the language that they serve. Those
/// of no language run whatever the project defines.
const RUNNERS: &[(&str, &str)] = &[
    ("", "make gmake just task mise bazel buck2"),
    (
        "js",
        "npm pnpm yarn bun deno nx turbo lerna vite next nuxt astro ng playwright cypress prisma",
    ),
    ("rust", "cargo rustup"),
    ("go", "go"),
    (
        "python",
        "pip pip3 pipx uv poetry pdm hatch pipenv conda poe manage.py",
    ),
    ("jvm", "mvn mvnw gradle gradlew sbt lein"),
    ("ruby", "bundle rake rails gem"),
    (
        "other",
        "dotnet swift mix composer artisan flutter dart zig stack cabal apt apt-get brew dnf yum apk terraform docker podman docker-compose",
    ),
];

const LANGUAGES: &[(&str, &str)] = &[
    (
        "js",
        "jest vitest mocha ava eslint oxlint biome tsc tsgo vue-tsc prettier node",
    ),
    (
        "python",
        "pytest py.test unittest tox nox ruff flake8 pylint mypy pyright black",
    ),
    ("go", "golangci-lint staticcheck gotestsum gofmt"),
    ("ruby", "rspec rubocop"),
];

/// Tried in order against each part of a task's name, so that `lint:fix` tidies.
const TASKS: &[(Purpose, &str)] = &[
    (Purpose::Tidy, "fix fmt format prettier spotlessapply"),
    (
        Purpose::Check(Test),
        "test tests t spec specs e2e nextest unittest pytest jest vitest coverage",
    ),
    (Purpose::Check(Lint), "lint clippy vet eslint analyze credo"),
    (Purpose::Check(Types), "typecheck types type tsc mypy"),
    (Purpose::Check(Build), "build compile assemble package"),
    (
        Purpose::Check(All),
        "check ci verify validate precommit all",
    ),
    (
        Purpose::Install,
        "install i add get sync restore deps tidy download update upgrade require lock rebuild",
    ),
    (
        Purpose::Change,
        "clean generate gen codegen migrate setup init remove uninstall up down restart trust prune",
    ),
    (
        Purpose::Look,
        "ls list show view info why tree doc env version help ps logs images inspect outdated tasks",
    ),
];

/// Words by which a program that is in no table shows that it prepares something for others.
pub fn prepares(word: &str) -> bool {
    const VERBS: &str = "install reinstall add update upgrade sync restore generate gen codegen migrate makemigrations seed \
        create init setup configure link enable start restart up login autoload venv virtualenv use set allow trust \
        prepare accept approve mockery mockgen protoc";
    word.split(|c: char| !c.is_alphanumeric())
        .any(|part| among(VERBS, &part.to_ascii_lowercase()))
}

pub fn is_runner(program: &str) -> bool {
    RUNNERS.iter().any(|(_, programs)| among(programs, program))
}

/// Empty for a program that could stand for any language.
pub fn language(program: &str) -> &'static str {
    RUNNERS
        .iter()
        .chain(LANGUAGES)
        .find(|(_, programs)| among(programs, program))
        .map_or("", |(language, _)| language)
}

pub fn of_program(program: &str) -> Option<Purpose> {
    PROGRAMS
        .iter()
        .find(|(_, programs)| among(programs, program))
        .map(|(purpose, _)| *purpose)
}

pub fn of_task(program: &str, task: &str) -> Purpose {
    match (program, task) {
        ("cargo", "check") => return Purpose::Check(Types),
        ("npm", "ci") | ("yarn" | "bundle", "") | ("go", "mod") => return Purpose::Install,
        ("make" | "gmake", "") | ("mvn" | "mvnw", "install") | ("terraform", "plan") => {
            return Purpose::Check(Build);
        }
        _ => {}
    }
    // Gradle's `compileKotlin` and `testDebugUnitTest` start with what they do.
    let verb = task
        .rsplit(':')
        .next()
        .and_then(|name| name.split(char::is_uppercase).next())
        .unwrap_or_default();
    let task = task.to_ascii_lowercase();
    let has = |names: &str| {
        among(names, verb)
            || task
                .split(|c: char| !c.is_alphanumeric())
                .any(|part| among(names, part))
    };
    match TASKS.iter().find(|(_, names)| has(names)) {
        Some((Purpose::Tidy, _)) if has("check") => Purpose::Check(Format),
        Some((purpose, _)) => *purpose,
        None => Purpose::Run,
    }
}

/// A script of the project's own is known by its name, but `fix_ports.py` is no formatter.
pub fn of_script(name: &str) -> Purpose {
    Some(of_task("", name))
        .filter(|purpose| *purpose != Purpose::Tidy || !name.contains("fix"))
        .map_or(Purpose::Run, |purpose| purpose.min(Purpose::Run))
}

pub fn of_git(subcommand: &str) -> Purpose {
    const CHANGES: &str = "pull fetch merge rebase checkout switch restore reset revert stash clean rm mv apply cherry-pick submodule init clone config worktree lfs";
    match subcommand {
        "add" | "commit" | "push" | "tag" => Purpose::Publish,
        _ if among(CHANGES, subcommand) => Purpose::Change,
        _ => Purpose::Look,
    }
}

/// What flags make of a purpose: `prettier --check` checks, and `eslint --fix` tidies.
pub fn with_flags(purpose: Purpose, program: &str, arguments: &[String]) -> Purpose {
    let has = |flags: &str| arguments.iter().any(|argument| among(flags, argument));
    match purpose {
        Purpose::Setup => purpose,
        _ if has("--version -version --help") => Purpose::Look,
        Purpose::Run
            if program == "fuser"
                && !arguments
                    .iter()
                    .any(|flag| flag.starts_with('-') && flag.contains('k')) =>
        {
            Purpose::Look
        }
        Purpose::Run if program == "perl" && has("-i -pi -0pi -pi.bak") => Purpose::Change,
        Purpose::Look
            if program == "sed" && arguments.iter().any(|argument| argument.starts_with("-i")) =>
        {
            Purpose::Change
        }
        Purpose::Check(Lint | All) | Purpose::Tidy
            if has("--check --diff --dry-run -l") && !has("-w") =>
        {
            Purpose::Check(Format)
        }
        Purpose::Check(Lint | All) if has("--fix --write --apply --autocorrect format") => {
            Purpose::Tidy
        }
        Purpose::Check(Lint) if program == "rubocop" && has("-a -A --autocorrect-all") => {
            Purpose::Tidy
        }
        _ => purpose,
    }
}
