//! All that a command may be made of if it is to be offered unasked. What is not listed is not
//! offered, so a missing word costs a piece of advice and never anyone's data.

use super::Words;

/// Variables that choose a toolchain, a search path or how much is printed. None picks a database,
/// an account or a server.
pub const VARIABLES: Words = Words(&[
    "CI", "NO_COLOR", "FORCE_COLOR", "TERM", "LANG", "LC_ALL", "TZ", "DEBUG", "PATH", "RUST_LOG",
    "RUST_BACKTRACE", "RUSTUP_TOOLCHAIN", "CARGO_TERM_COLOR", "CARGO_INCREMENTAL",
    "CARGO_BUILD_JOBS", "SQLX_OFFLINE", "PYTHONPATH", "PYTHONUNBUFFERED", "PYTHONUTF8",
    "PYTHONDONTWRITEBYTECODE", "MPLBACKEND", "NODE_PATH", "CGO_ENABLED", "GOOS", "GOARCH",
    "GOWORK", "GOCACHE", "GOTOOLCHAIN", "GO111MODULE", "UV_CACHE_DIR", "JAVA_HOME",
    "ANDROID_HOME", "PKG_CONFIG_PATH", "LD_LIBRARY_PATH",
]);
/// Variables that are harmless only with one of [`VARIABLE_VALUES`].
pub const MODE_VARIABLES: Words = Words(&[
    "NODE_ENV", "RAILS_ENV", "RACK_ENV", "MIX_ENV", "APP_ENV", "NODE_OPTIONS", "GOFLAGS", "CC",
    "CXX",
]);
/// A number may follow the `=` of those that end with one.
pub const VARIABLE_VALUES: Words = Words(&[
    "test", "--openssl-legacy-provider", "--experimental-vm-modules", "--max-old-space-size=",
    "-mod=mod", "-mod=vendor", "-buildvcs=false", "gcc", "g++", "clang", "clang++",
]);
/// The only expansions whose result is known.
pub const EXPANSIONS: Words = Words(&[
    "$PATH", "${PATH}", "$PYTHONPATH", "$HOME", "${HOME}", "$PWD", "${PWD}", "$(pwd)",
    "$(nproc)",
]);

/// What may stand before the program, each with the words that follow it. They only run it, as the
/// same user. The first that fits counts.
pub const WRAPPERS: &[(Words, &[&str])] = &[
    (Words(&["rtk"]), &["proxy"]),
    (Words(&["xvfb-run"]), &["-a"]),
    (Words(&["npx"]), &["-y"]),
    (Words(&["npx"]), &["--yes"]),
    (Words(&["npx"]), &["--no-install"]),
    (Words(&[
        "time", "nice", "env", "rtk", "xvfb-run", "npx", "bunx", "uvx",
    ]), &[]),
    (Words(&["uv", "poetry", "pipenv", "pdm", "hatch"]), &["run"]),
    (Words(&["npm", "mise"]), &["exec", "--"]),
    (Words(&["bundle", "npm", "pnpm", "yarn"]), &["exec"]),
    (Words(&["python", "python3", "py"]), &["-m"]),
];
/// Programs that only show the output that is piped to them.
pub const FILTERS: Words = Words(&[
    "head", "tail", "grep", "egrep", "wc", "cat", "cut", "tr", "less", "more",
]);
/// Programs that only read, whatever their flags.
pub const READERS: Words = Words(&[
    "ls", "cat", "head", "tail", "grep", "egrep", "wc", "stat", "du", "df", "pwd", "which",
]);

/// Test runners, linters, compilers, formatters and generators whose plain arguments are the files
/// or tests to work on.
pub const TOOLS: Words = Words(&[
    "pytest", "py.test", "unittest", "jest", "vitest", "mocha", "ava", "rspec", "phpunit",
    "pest", "ctest", "gotestsum", "bats", "eslint", "oxlint", "flake8", "pylint", "staticcheck",
    "rubocop", "shellcheck", "stylelint", "swiftlint", "ktlint", "clang-tidy", "hadolint", "tsc",
    "tsgo", "vue-tsc", "svelte-check", "mypy", "pyright", "basedpyright", "psalm", "py_compile",
    "gcc", "g++", "cc", "c++", "clang", "clang++", "rustc", "javac", "kotlinc", "swiftc",
    "cmake", "webpack", "esbuild", "rollup", "prettier", "black", "isort", "gofmt", "gofumpt",
    "goimports", "rustfmt", "clang-format", "protoc", "mockgen", "mockery", "stringer",
    "graphql-codegen",
]);
/// Subcommands after which the plain arguments are packages, files or tests.
pub const SUBCOMMANDS: &[(Words, &[&[&str]])] = &[
    (Words(&["cargo"]), &[
        &["build"], &["check"], &["test"], &["nextest", "run"], &["clippy"],
        &["fmt"], &["doc"], &["add"], &["fetch"],
    ]),
    (Words(&["rustup"]), &[&["component", "add"], &["target", "add"]]),
    (Words(&["go"]), &[
        &["build"], &["test"], &["vet"], &["fmt"], &["generate"],
        &["get"], &["mod", "tidy"], &["mod", "download"], &["mod", "vendor"],
    ]),
    (PACKAGE_MANAGERS, &[
        &["install"], &["i"], &["ci"], &["add"], &["rebuild"],
        &["test"], &["t"],
    ]),
    (Words(&["deno"]), &[&["test"], &["lint"], &["fmt"], &["check"], &["cache"]]),
    (Words(&["pip", "pip3", "pipx", "gem"]), &[&["install"]]),
    (Words(&["uv"]), &[&["sync"], &["add"], &["lock"], &["build"], &["pip", "install"]]),
    (Words(&["poetry", "pdm", "pipenv"]), &[&["install"], &["add"], &["lock"]]),
    (Words(&["bundle"]), &[&["install"], &["add"]]),
    (Words(&["apt", "apt-get", "brew", "dnf", "yum", "conda"]), &[&["install"]]),
    (Words(&["apk"]), &[&["add"]]),
    (Words(&["composer"]), &[&["install"], &["require"], &["dump-autoload"]]),
    (Words(&["dotnet"]), &[&["build"], &["test"], &["restore"], &["format"], &["add", "package"]]),
    (Words(&["swift"]), &[&["build"], &["test"], &["package", "resolve"]]),
    (Words(&["mix"]), &[
        &["deps.get"], &["deps.compile"], &["compile"], &["test"], &["format"],
        &["credo"],
    ]),
    (Words(&["flutter", "dart"]), &[
        &["pub", "get"], &["pub", "add"], &["test"], &["analyze"], &["format"],
        &["build"], &["gen-l10n"],
    ]),
    (Words(&["zig"]), &[&["test"], &["fmt"]]),
    (Words(&["stack", "cabal"]), &[&["build"], &["test"]]),
    (Words(&["bazel", "buck2"]), &[&["build"], &["test"]]),
    (Words(&["ruff", "ty"]), &[&["check"], &["format"]]),
    (Words(&["biome"]), &[&["check"], &["lint"], &["format"], &["ci"]]),
    (Words(&["golangci-lint"]), &[&["run"], &["fmt"]]),
    (Words(&["pre-commit"]), &[&["run"]]),
    (Words(&["phpstan"]), &[&["analyse"], &["analyze"]]),
    (Words(&["dprint"]), &[&["fmt"], &["check"]]),
    (Words(&["vite", "next", "nuxt", "astro", "ng"]), &[&["build"], &["lint"], &["check"]]),
    (Words(&["playwright"]), &[&["test"], &["install"]]),
    (Words(&["cypress"]), &[&["run"]]),
    (Words(&["prisma"]), &[&["generate"], &["format"], &["validate"]]),
    (Words(&["buf", "sqlc", "templ", "xcodegen", "tuist"]), &[&["generate"]]),
    (Words(&["terraform"]), &[&["fmt"], &["validate"]]),
    (Words(&["manage.py", "artisan", "rails"]), &[&["test"]]),
    (Words(&["meson"]), &[&["compile"], &["test"]]),
    (Words(&["docker", "podman"]), &[&["build"], &["compose", "build"]]),
];
/// Programs that run the scripts of a `package.json`.
pub const PACKAGE_MANAGERS: Words = Words(&["npm", "pnpm", "yarn", "bun"]);
/// Programs whose every plain argument is a target that the project defines.
pub const TARGET_RUNNERS: Words = Words(&[
    "make", "gmake", "just", "task", "mise", "rake", "ninja", "tox", "nox", "poe", "turbo", "nx",
    "lerna", "sbt", "lein", "xcodebuild",
]);
/// The same, but their `install` only fills a local cache and a target may follow a project's path.
pub const JVM_RUNNERS: Words = Words(&["mvn", "mvnw", "gradle", "gradlew"]);
/// Programs that may take `run` or `task` before the name of a script.
pub const RUN_VERB_TAKERS: Words = Words(&[
    "npm", "pnpm", "yarn", "bun", "deno", "composer", "mise", "turbo", "nx", "lerna",
]);
/// Programs that build or install when they are given no argument.
pub const BARE_PROGRAMS: Words = Words(&[
    "make", "gmake", "ninja", "tox", "nox", "yarn", "bundle",
]);
pub const SCRIPT_EXTENSIONS: Words = Words(&[
    "sh", "bash", "py", "js", "mjs", "cjs", "ts", "rb", "ps1",
]);

/// The name of a script or target has to hold one of these.
pub const JOBS: Words = Words(&[
    "test", "tests", "spec", "specs", "e2e", "unittest", "pytest", "jest", "vitest", "coverage",
    "lint", "linter", "clippy", "vet", "eslint", "analyze", "typecheck", "types", "tsc", "mypy",
    "build", "compile", "assemble", "package", "check", "checks", "ci", "verify", "validate",
    "precommit", "all", "fmt", "format", "prettier", "spotless", "generate", "gen", "codegen",
    "proto", "protos", "protobuf", "mocks", "deps", "dependencies", "tidy",
]);
/// Its other parts have to be among these.
pub const JOB_QUALIFIERS: Words = Words(&[
    "run", "fix", "write", "apply", "type", "unit", "integration", "smoke", "fast", "quick",
    "short", "race", "cov", "watch", "once", "only", "changed", "staged", "strict", "local",
    "dev", "debug", "web", "ui", "api", "app", "apps", "frontend", "backend", "client", "server",
    "cli", "core", "lib", "libs", "packages", "src", "code", "docs", "js", "ts", "css", "go",
    "py", "python", "rust", "java", "kotlin", "node", "browser", "schema", "graphql", "openapi",
    "linux", "mac", "windows", "android", "ios",
]);

/// Flags that are harmless for all of the programs above. A value may follow after `=`.
pub const FLAGS: Words = Words(&[
    "--", "-q", "-v", "-vv", "-vvv", "-s", "-x", "-y", "-w", "-l", "-a", "-r", "-R", 
    "--quiet", "--silent", "--verbose", "--color", "--no-color", "--no-colors", "--pretty",
    "--json", "--yes", "--check", "--diff", "--dry-run", "--write", "--fix", "--fix-only",
    "--autocorrect", "--cache", "--no-cache", "--strict", "--noEmit", "--skipLibCheck",
    "--incremental", "--build", "-b", "--all", "--workspace", "--workspaces", "--all-targets",
    "--all-features", "--no-default-features", "--lib", "--bins", "--tests", "--doc",
    "--release", "--locked", "--frozen", "--offline", "--nocapture", "--no-capture",
    "--no-fail-fast", "--no-run", "--exact", "--no-deps", "-race", "-short", "-cover",
    "-failfast", "--run", "--runInBand", "--ci", "--bail", "--coverage", "--no-coverage",
    "--cov", "--no-cov", "--no-header", "--lf", "--passWithNoTests", "--watch", "--watchAll",
    "--no-watch", "--recursive", "--parallel", "--if-present", "--all-files",
    "--ignore-missing-imports", "--output-on-failure", "--dev", "--save", "--save-dev",
    "--save-exact", "--frozen-lockfile", "--immutable", "--prefer-offline", "--legacy-peer-deps",
    "--ignore-scripts", "--no-audit", "--no-fund", "--all-extras", "--user", "--no-cache-dir",
    "--no-restore", "--no-build", "--no-daemon", "--stacktrace", "--info", "--batch-mode", "-am",
    "-DskipTests", "-Dtest", "-D", "-g", "-pthread", "--test",
]);
/// Harmless flags whose value may be the next word.
pub const VALUE_FLAGS: Words = Words(&[
    "-j", "-k", "-m", "-n", "-p", "-t", "-C", "-F", "-run", "-count", "-timeout", "-tags", "-pl",
    "--jobs", "--filter", "--package", "--project", "--prefix", "--cwd", "--dir", "--directory",
    "--manifest-path", "--features", "--bin", "--example", "--edition", "--extra", "--group",
    "--python", "--config", "--configuration", "--reporter", "--format", "--tb", "--timeout",
    "--maxfail", "--grep", "--testNamePattern", "--testPathPattern", "--test-threads",
    "--test-dir", "--max-warnings", "--maxWorkers", "--ext", "--select", "--cov-report",
    "--console",
]);
/// Those of them that take a value from a runner of targets too.
pub const RUNNER_VALUE_FLAGS: Words = Words(&[
    "-C", "-pl", "--filter", "--tests", "--console", "--directory", "-project", "-workspace",
    "-scheme", "-configuration", "-destination", "-sdk",
]);
/// What shows that an argument fetches from, or works on, another machine.
pub const ADDRESSES: Words = Words(&["://", "git@", "git+", "github:"]);
/// Flags that are harmless only for some programs.
pub const PROGRAM_FLAGS: &[(Words, Words)] = &[
    (Words(&["pip", "pip3", "uv"]), Words(&["-e", "--editable"])),
    (Words(&["ctest", "golangci-lint"]), Words(&["-E"])),
    (Words(&["cmake"]), Words(&["-S"])),
    (Words(&["xcodebuild"]), Words(&[
        "-project", "-workspace", "-scheme", "-configuration", "-destination", "-sdk", "-quiet",
        "-only-testing",
    ])),
    (Words(&["clang-format"]), Words(&["-i"])),
    (Words(&["cmake", "mvn", "mvnw"]), Words(&["-B"])),
    (Words(&[
        "go", "golangci-lint", "eslint", "ruff", "webpack", "rollup",
    ]), Words(&["-c"])),
];
/// The starts of a compiler's flags for standards, paths, libraries, warnings and definitions.
pub const COMPILER_FLAGS: Words = Words(&[
    "-std", "-I", "-L", "-l", "-O", "-D", "-Wall", "-Wextra", "-Werror", "-Wno-", "-c",
]);
/// Flags that may be added to any failed command. Short ones mean something else to each program.
pub const ADDABLE_FLAGS: Words = Words(&[
    "--verbose", "--quiet", "--no-pager", "--no-color", "--no-progress",
]);
/// Names under which the same program is installed.
pub const SAME_PROGRAMS: &[Words] = &[
    Words(&["python", "python3", "py"]),
    Words(&["pip", "pip3"]),
    Words(&["node", "nodejs"]),
    Words(&["make", "gmake"]),
    Words(&["sed", "gsed"]),
    Words(&["mvn", "mvnw"]),
    Words(&["gradle", "gradlew"]),
];
