//! What programs are for: the usual ones, their flags, and the names that projects give to tasks.

use super::Words;

/// Programs and keywords that stand before the program that does the work.
pub const WRAPPERS: Words = Words(&[
    "sudo", "time", "timeout", "gtimeout", "nice", "nohup", "env", "command", "exec", "rtk",
    "npx", "bunx", "uvx", "xvfb-run", "stdbuf", "xargs", "do", "then", "else", "if", "while",
    "!", "{",
]);
/// Programs that wrap another one after `run`.
pub const RUN_WRAPPERS: Words = Words(&["uv", "poetry", "pipenv", "pdm"]);
/// Programs that wrap another one after one of [`EXEC_VERBS`].
pub const EXEC_WRAPPERS: Words = Words(&[
    "bundle", "pnpm", "npm", "yarn", "bun", "mise",
]);
pub const EXEC_VERBS: Words = Words(&["exec", "dlx", "x"]);
pub const INTERPRETERS: Words = Words(&[
    "python", "python3", "py", "node", "bash", "sh", "zsh", "ruby", "php", "perl", "tsx",
    "ts-node", "pwsh",
]);
pub const PYTHONS: Words = Words(&["python", "python3", "py"]);
pub const SHELLS: Words = Words(&["bash", "sh", "zsh"]);
/// Flags whose value is no task, test or path.
pub const VALUE_FLAGS: Words = Words(&[
    "-j", "-n", "-C", "-c", "-f", "--config", "--timeout", "-timeout", "-count", "--reporter",
    "--tb", "--prefix", "--cwd", "--dir", "--color", "-o", "-out", "--output", "--tag",
    "--test-dir", "-project", "-workspace", "-scheme", "-configuration", "-destination", "-sdk",
]);
/// Words whose value picks a package of a workspace.
pub const PACKAGE_SELECTORS: Words = Words(&[
    "--filter", "-F", "-w", "--workspace", "workspace", "-pl",
]);
/// Flags that pick tests by the value after their `=`.
pub const TEST_FILTERS: Words = Words(&[
    "-run", "--filter", "--grep", "--tests", "-Dtest", "--testNamePattern",
]);
/// Words that stand before a runner's task.
pub const BEFORE_TASK: Words = Words(&[
    "run", "run-script", "task", "compose", "workspace",
]);
/// Arguments that limit a check to nothing less than everything.
pub const EVERYTHING: Words = Words(&[".", "./", "./...", "...", "run", "check"]);
/// Build tools that take `clean` before the task that matters.
pub const CLEAN_FIRST: Words = Words(&[
    "mvn", "mvnw", "gradle", "gradlew", "make", "sbt",
]);
/// Tasks whose output is the text of files.
pub const FILE_PRINTERS: Words = Words(&[
    "cat", "head", "tail", "sed", "nl", "grep", "rg", "git diff", "git show",
]);

pub const SETUP_PROGRAMS: Words = Words(&[
    "cd", "pushd", "popd", "export", "unset", "set", "source", ".", "echo", "printf", "sleep",
    "true", "false", ":", "exit", "wait", "for", "done", "fi", "esac", "case", "}", "[", "[[",
    "test", "read", "do", "then", "else",
]);
pub const READING_PROGRAMS: Words = Words(&[
    "ls", "cat", "head", "tail", "grep", "egrep", "rg", "ag", "find", "fd", "wc", "sed", "awk",
    "sort", "uniq", "cut", "tr", "tee", "od", "xxd", "hexdump", "less", "more", "nl", "bat",
    "tree", "pwd", "which", "where", "type", "file", "stat", "du", "df", "diff", "cmp", "jq",
    "yq", "date", "env", "printenv", "ps", "lsof", "whoami", "uname", "basename", "dirname",
    "realpath", "readlink", "column", "strings", "man", "deja", "code", "open", "xdg-open",
    "dir", "get-content", "get-childitem", "select-string", "select-object", "findstr", "ss",
    "netstat", "pgrep", "top", "free", "uptime", "id", "hostname", "nproc", "dig", "nslookup",
    "ldd", "nm", "objdump", "readelf", "dmesg", "journalctl", "md5sum", "sha256sum",
]);
pub const CHANGING_PROGRAMS: Words = Words(&[
    "rm", "rmdir", "mv", "cp", "mkdir", "touch", "chmod", "chown", "ln", "kill", "pkill",
    "killall", "patch", "tar", "unzip", "systemctl", "service", "createdb", "del", "remove-item",
]);
pub const TEST_RUNNERS: Words = Words(&[
    "pytest", "py.test", "unittest", "jest", "vitest", "mocha", "ava", "rspec", "phpunit",
    "pest", "ctest", "gotestsum", "bats", "tox", "nox", "karma",
]);
pub const LINTERS: Words = Words(&[
    "eslint", "oxlint", "biome", "ruff", "flake8", "pylint", "golangci-lint", "staticcheck",
    "rubocop", "shellcheck", "stylelint", "swiftlint", "ktlint", "clang-tidy", "hadolint",
    "pre-commit",
]);
pub const TYPE_CHECKERS: Words = Words(&[
    "tsc", "tsgo", "vue-tsc", "svelte-check", "mypy", "pyright", "basedpyright", "ty", "phpstan",
    "psalm", "py_compile",
]);
pub const COMPILERS: Words = Words(&[
    "gcc", "g++", "cc", "c++", "clang", "clang++", "rustc", "javac", "kotlinc", "swiftc",
    "cmake", "ninja", "meson", "webpack", "esbuild", "rollup", "msbuild",
]);
pub const FORMATTERS: Words = Words(&[
    "prettier", "black", "isort", "gofmt", "gofumpt", "goimports", "rustfmt", "clang-format",
    "dprint",
]);

/// Programs whose first plain argument says what they do, by the language that they serve. Those
/// of no language run whatever the project defines.
pub const RUNNERS: &[(&str, Words)] = &[
    ("", Words(&[
        "make", "gmake", "just", "task", "mise", "bazel", "buck2",
    ])),
    ("js", Words(&[
        "npm", "pnpm", "yarn", "bun", "deno", "nx", "turbo", "lerna", "vite", "next", "nuxt",
        "astro", "ng", "playwright", "cypress", "prisma",
    ])),
    ("rust", Words(&["cargo", "rustup"])),
    ("go", Words(&["go"])),
    ("python", Words(&[
        "pip", "pip3", "pipx", "uv", "poetry", "pdm", "hatch", "pipenv", "conda", "poe",
        "manage.py",
    ])),
    ("jvm", Words(&[
        "mvn", "mvnw", "gradle", "gradlew", "sbt", "lein",
    ])),
    ("ruby", Words(&["bundle", "rake", "rails", "gem"])),
    ("other", Words(&[
        "dotnet", "swift", "mix", "composer", "artisan", "flutter", "dart", "zig", "stack",
        "cabal", "apt", "apt-get", "brew", "dnf", "yum", "apk", "terraform", "docker", "podman",
        "docker-compose", "xcodebuild", "xcodegen", "tuist",
    ])),
];

/// Other programs that serve one language.
pub const LANGUAGE_TOOLS: &[(&str, Words)] = &[
    ("js", Words(&[
        "jest", "vitest", "mocha", "ava", "eslint", "oxlint", "biome", "tsc", "tsgo", "vue-tsc",
        "prettier", "node",
    ])),
    ("python", Words(&[
        "pytest", "py.test", "unittest", "tox", "nox", "ruff", "flake8", "pylint", "mypy",
        "pyright", "black",
    ])),
    ("go", Words(&[
        "golangci-lint", "staticcheck", "gotestsum", "gofmt",
    ])),
    ("ruby", Words(&["rspec", "rubocop"])),
];

pub const TIDY_TASKS: Words = Words(&[
    "fix", "fmt", "format", "prettier", "spotlessapply",
]);
pub const TEST_TASKS: Words = Words(&[
    "test", "tests", "t", "spec", "specs", "e2e", "nextest", "unittest", "pytest", "jest",
    "vitest", "coverage",
]);
pub const LINT_TASKS: Words = Words(&[
    "lint", "clippy", "vet", "eslint", "analyze", "credo",
]);
pub const TYPE_TASKS: Words = Words(&[
    "typecheck", "types", "type", "tsc", "mypy",
]);
pub const BUILD_TASKS: Words = Words(&["build", "compile", "assemble", "package"]);
pub const COMBINED_TASKS: Words = Words(&[
    "check", "ci", "verify", "validate", "precommit", "all",
]);
pub const INSTALL_TASKS: Words = Words(&[
    "install", "i", "add", "get", "sync", "restore", "deps", "tidy", "download", "update",
    "upgrade", "require", "lock", "rebuild",
]);
pub const CHANGING_TASKS: Words = Words(&[
    "clean", "generate", "gen", "codegen", "migrate", "setup", "init", "remove", "uninstall",
    "up", "down", "restart", "trust", "prune",
]);
pub const READING_TASKS: Words = Words(&[
    "ls", "list", "show", "view", "info", "why", "tree", "doc", "env", "version", "help", "ps",
    "logs", "images", "inspect", "outdated", "tasks",
]);
/// The subcommands of git that change the working tree or the repository's settings.
pub const GIT_CHANGES: Words = Words(&[
    "pull", "fetch", "merge", "rebase", "checkout", "switch", "restore", "reset", "revert",
    "stash", "clean", "rm", "mv", "apply", "cherry-pick", "submodule", "init", "clone", "config",
    "worktree", "lfs",
]);
/// Words by which a program that is in no list shows that it prepares something for others.
pub const PREPARING_VERBS: Words = Words(&[
    "install", "reinstall", "add", "update", "upgrade", "sync", "restore", "generate", "gen",
    "codegen", "migrate", "makemigrations", "seed", "create", "init", "setup", "configure",
    "link", "enable", "start", "restart", "up", "login", "autoload", "venv", "virtualenv", "use",
    "set", "allow", "trust", "prepare", "accept", "approve", "mockery", "mockgen", "protoc",
]);

pub const HELP_FLAGS: Words = Words(&["--version", "-version", "--help"]);
/// Flags that make a formatter report, and write nothing.
pub const CHECKING_FLAGS: Words = Words(&["--check", "--diff", "--dry-run", "-l"]);
/// Arguments that make a linter write.
pub const FIXING_ARGUMENTS: Words = Words(&[
    "--fix", "--write", "--apply", "--autocorrect", "format",
]);
pub const RUBOCOP_FIXING_FLAGS: Words = Words(&["-a", "-A", "--autocorrect-all"]);
pub const PERL_IN_PLACE_FLAGS: Words = Words(&["-i", "-pi", "-0pi", "-pi.bak"]);
pub const CURL_WRITING_FLAGS: Words = Words(&[
    "--output", "--request", "--data", "--json",
]);

/// Programs that destroy something whatever their arguments.
pub const DESTRUCTIVE_PROGRAMS: Words = Words(&[
    "rm", "rmdir", "del", "rd", "remove-item", "rimraf", "shred", "dd", "mkfs", "truncate",
    "unlink", "kill", "pkill", "killall", "kill-port", "taskkill", "dropdb", "reboot",
    "shutdown",
]);
/// Arguments that make any program destructive.
pub const DESTRUCTIVE_ARGUMENTS: Words = Words(&[
    "--force", "--force-with-lease", "--force-reset", "--hard", "--no-verify", "--delete",
    "-delete", "--accept-data-loss", "--insecure", "--privileged", "bypasspermissions",
    "--break-system-packages", "--volumes", "777", "destroy", "prune", "purge", "flushall",
    "flushdb", "db:drop", "db:reset", "migrate:fresh",
]);
/// Pieces of SQL and other code that destroy something.
pub const DESTRUCTIVE_CODE: Words = Words(&[
    "drop table", "drop database", "drop schema", "truncate ", "delete from", "rmtree(",
    "--dangerously",
]);
/// Programs that are destructive together with one of these words.
pub const DESTRUCTIVE_SUBCOMMANDS: &[(Words, Words)] = &[
    (Words(&["git"]), Words(&[
        "clean", "restore", "filter-branch", "filter-repo", "--skip",
    ])),
    (Words(&[
        "kubectl", "helm", "aws", "gcloud", "az", "gh",
    ]), Words(&["delete", "uninstall"])),
    (CONTAINER_TOOLS, Words(&["rmi"])),
    (Words(&["prisma", "supabase", "manage.py"]), Words(&["reset", "flush"])),
    (Words(&["fuser"]), Words(&["--kill"])),
];
pub const CONTAINER_TOOLS: Words = Words(&["docker", "podman", "docker-compose"]);
/// Arguments with which `git checkout` and `git switch` throw changes away.
pub const GIT_DISCARDING: Words = Words(&[
    "--", ".", "--ours", "--theirs", "--discard-changes",
]);
/// Settings that switch off the check of a certificate or host key. They are written without the
/// spaces, quotes, `=` and `:` that may join a setting to its value.
pub const UNVERIFIED: Words = Words(&[
    "--insecure", "--no-check-cert", "check_certificateoff", "--trusted-host", ".trusted-host",
    "pip_trusted_host", "--allow-insecure", "--no-verify-ssl", "--no-strict-ssl",
    "strict-sslfalse", "strict_sslfalse", "strictsslfalse", "sslverifyfalse", "sslverify0",
    "ssl_verifyfalse", "ssl_no_verify", "node_tls_reject_unauthorized0",
    "rejectunauthorizedfalse", "pythonhttpsverify0", "verifyfalse", "insecureskipverifytrue",
    "accept_invalid_certs(true", "_create_unverified_context", "stricthostkeycheckingno",
    "stricthostkeycheckingoff", "userknownhostsfile/dev/null", "host_key_checkingfalse",
]);
