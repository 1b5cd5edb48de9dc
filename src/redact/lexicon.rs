//! The word lists that the rules share. ASCII letters match in either case.

/// Words for a password in other languages. Some lack their first letters: the prefilter folds only
/// ASCII case, and the first half of `contraseña` would stop it at every `content`.
#[rustfmt::skip]
pub(super) const FOREIGN_PASSWORDS: &[&str] = &[
    "密码", "密碼", "口令", "パスワード", "暗証番号", "비밀번호", "비번", "암호", "패스워드",
    "ароль", "АРОЛЬ", "арола", "озинка", "passwort", "kennwort", "seña", "mot de passe", "senha",
    "wachtwoord", "hasło", "heslo", "jelszó", "salasana", "senord", "adgangskode", "passord",
    "şifre", "Şifre", "parola", "ật khẩu", "kata sandi", "ωδικός", "ωδικό ", "סיסמה", "סיסמא",
    "كلمة المرور", "كلمة السر", "رمز عبور", "گذرواژه", "पासवर्ड", "পাসওয়ার্ড", "รหัสผ่าน",
];

/// Words for a key or a token in other languages.
#[rustfmt::skip]
pub(super) const FOREIGN_KEYS: &[&str] = &[
    "密钥", "秘钥", "金鑰", "令牌", "トークン", "APIキー", "API キー", "シークレット", "토큰",
    "API 키", "API키", "токен", "Токен", "ключ", "Ключ", "chlüssel", "anahtar", "مفتاح", "توكن",
    "टोकन", "โทเค็น", "clé api", "clé d'api", "clave api", "clave de api", "chave de api",
    "chave da api",
];

/// Words that may follow the telling one without changing what is named.
#[rustfmt::skip]
pub(super) const SUFFIXES: &[&str] = &[
    "value", "base", "b64", "base64", "hex", "str", "string", "plain", "raw", "data", "prod",
    "production", "dev", "staging", "test", "live", "local", "old", "new", "confirm",
    "confirmation",
];

/// First words that make a name a question or a setting about a credential.
#[rustfmt::skip]
pub(super) const SETTINGS: &[&str] = &[
    "is", "has", "show", "hide", "no", "require", "forgot", "invalid", "missing", "max", "min",
    "num",
];

/// What makes a `key` a credential.
#[rustfmt::skip]
pub(super) const SECRET_KEYS: &[&str] = &[
    "api", "secret", "access", "private", "auth", "signing", "encryption", "master", "license",
    "account", "app", "client", "service", "subscription", "shared", "admin", "deploy", "hmac",
    "jwt", "aes", "role", "preshared",
];

/// What makes a `key` or `token` something else.
#[rustfmt::skip]
pub(super) const HARMLESS: &[&str] = &[
    "public", "pub", "publishable", "cache", "primary", "foreign", "sort", "partition",
    "idempotency", "page", "next", "continuation", "cursor", "sync", "cancellation", "session",
    "row", "object", "host", "site", "dedupe", "message",
];

/// Whose `pass` is a password rather than a step or a verdict.
#[rustfmt::skip]
pub(super) const ACCOUNTS: &[&str] = &[
    "db", "database", "mysql", "pg", "postgres", "redis", "mongo", "smtp", "mail", "email", "ftp",
    "ssh", "admin", "root", "user", "auth", "login", "store", "key", "default", "become", "sudo",
    "wifi", "vpn", "ldap",
];

/// Types, keywords and states: what code and prose say of a credential.
#[rustfmt::skip]
pub(super) const NOT_VALUES: &[&str] = &[
    "string", "str", "text", "varchar", "bytes", "number", "int", "bool", "boolean", "any",
    "object", "unknown", "true", "false", "null", "nil", "none", "undefined", "yes", "off",
    "required", "optional", "empty", "set", "unset", "hidden", "missing", "wrong", "incorrect",
    "invalid", "valid", "correct", "expired", "changed", "value", "await", "new", "the", "not",
    "and", "include", "input", "prompt", "hash", "hashed", "encrypted", "plain", "default",
    "password", "passwd", "passphrase", "pass", "pwd", "token", "key", "todo", "n/a", "error",
    "failed", "write", "read", "stdin", "env", "options",
];

#[rustfmt::skip]
pub(super) const PLACEHOLDER_PARTS: &[&str] = &[
    "[redacted", "[binary:", "xxxx", "***", "...", "…", "•", "${", "{{", "$(", "placeholder",
    "redacted",
];

#[rustfmt::skip]
pub(super) const PLACEHOLDER_WORDS: &[&str] = &[
    "your", "yourpassword", "here", "xxx", "replace", "insert",
];

/// Names of algorithms and formats, which mix letters and digits as passwords do.
#[rustfmt::skip]
pub(super) const TECHNICAL: &[&str] = &[
    "sha", "md5", "utf", "base64", "aes", "argon2", "pbkdf2", "rsa", "ed25519", "oauth", "x509",
    "uint",
];

/// What follows such a name in `base64-encoded`.
#[rustfmt::skip]
pub(super) const TREATMENTS: &[&str] = &[
    "-encoded", "-decoded", "-hashed", "-encrypted", "-derived", "-signed", "-based",
];

/// What forms, validation rules, icons and translation keys are spelt with. A value made of these
/// alone describes a password field.
#[rustfmt::skip]
pub(super) const INTERFACE_WORDS: &[&str] = &[
    "alpha", "argon", "auth", "autocomplete", "between", "bcrypt", "btn", "button", "change",
    "check", "circle", "confirm", "confirmation", "confirmed", "create", "current", "description",
    "edit", "email", "enter", "err", "error", "eye", "fa", "fas", "far", "field", "filled",
    "forgot", "form", "group", "help", "hide", "hint", "icon", "id", "input", "invalid", "key",
    "label", "len", "length", "lock", "locked", "login", "material", "max", "mdi", "message",
    "min", "mismatch", "msg", "name", "new", "nullable", "off", "old", "outline", "outlined",
    "padlock", "page", "password", "passwords", "present", "regex", "repeat", "required", "reset",
    "retype", "rule", "rules", "same", "scrypt", "search", "section", "secure", "shield", "show",
    "size", "slash", "sometimes", "string", "strength", "submit", "success", "text", "title",
    "toggle", "tooltip", "type", "unlock", "update", "validation", "verify", "visibility", "vpn",
    "weak", "wrapper",
];

#[rustfmt::skip]
pub(super) const PATH_STARTS: &[&str] = &[
    "./", "../", "~/", "http://", "https://", "op://", "file:", "arn:", "c:\\",
];

#[rustfmt::skip]
pub(super) const FILE_ENDINGS: &[&str] = &[
    ".pem", ".key", ".json", ".txt", ".p12", ".md", ".js", ".ts", ".tsx", ".jsx", ".py", ".rs",
    ".go", ".rb", ".php", ".java", ".html", ".css", ".yml", ".yaml", ".toml", ".sh", ".log",
    ".png", ".svg", ".env", ".lock", ".swift", ".sql",
];
