//! Text that must pass unchanged.

use std::borrow::Cow;

use super::{expand, nest};
use crate::redact::{json, text};

const CORPUS: &str = r#"
commit {h40} (HEAD -> main)
sha256:{h64}  "integrity": "sha512-{b86}=="
session {h8}-{h4}-{h4}-{h4}-{h12} resumed
{"key": "{h8}-{h4}-{h4}-{h4}-{h12}", "cacheKey": "{h32}", "publicKey": "{b43}="}
ssh-ed25519 {b68} dev@laptop
/home/dev/shop/src/auth/token/refresh-token-rotation.ts:42:7
src/auth/password.ts:12:export function hash(password: string): Promise<string> {
cat /etc/passwd: permission denied
OLDPWD=/home/dev PWD=/home/dev/shop2
max_tokens=4096 "input_tokens": 18234, token_count=123456789
risk-assessment-for-the-task-runner-v2 disk-usage-by-directory-2024
the password is wrong, the token is expired, and the secret is out
The password must be 8 characters. Password is case-sensitive.
Enter password:
password: ********
API_KEY=${TOKEN} SECRET=$SECRET PASSWORD=%PASSWORD% TOKEN={{ vault_token }}
OPENAI_API_KEY=your-api-key-here
ANTHROPIC_API_KEY=sk-ant-...
token = lexer.next()
let token = tokens[index + 1];
const password = req.body.password;
const { password: hashed, token: refreshToken } = user;
password: string;
password?: string | null
pub password: Option<String>,
password: z.string().min(8),
self.password = password
password = getpass.getpass("Password: ")
if (password === confirmPassword) return
secret = base64.b64decode(encoded)
private_key = ed25519.Ed25519PrivateKey.generate()
apiKey: config.providers.s3.apiKey,
SECRET_KEY = os.environ["SECRET_KEY"]
<input type="password" name="password" value={password} />
<li key={item.id2}> <Row key="row-12" />
{"password": null, "token": true, "secret": {"type": "string"}, "showPassword": "toggle"}
["username", "password", "email2"]
tokenizer: cl100k_base, eos_token: "<|endoftext|>"
key: 'settings.notifications.email2FA'
STORAGE_KEY = 'shop-cart-v2'
PASS src/cart.test.ts  pass: 12 fail: 0  bypass=true
id-token: write
grep -l "postgres\|mysql\|mongodb" compose.yml; find . ! -path "*/vendor/*"
["passwd:shell", "Win32_Security_Authorization", "Win32_Storage_FileSystem"]
pub log_passwd: __u32,
RegEnumKey = win32api.RegEnumKey
<protocol>://[<user>[:<password>]@]<hostname>
Public key pin-sha256: {b43}=
password_hash = "argon2id"
password_file: /run/secrets/db
git clone git@git.example:shop/api.git https://registry.example/@shop/ui@1.2.3
mkdir -p build && ssh -p 2222 host && gzip -P file
postgres://user:password@localhost/db
请输入密码，密码不能为空
'password' => ['required', 'string', 'min:12'], 'new_password' => 'nullable|string|max:64',
{"password": "Hasło", "repeatPassword": "Wiederholen", "newPassword": "Nouveau mot de passe"}
{"password": "Fjalëkalimi", "resetPassword": "Återställ"}
autoComplete = { password: "new-password" }
kind = masked ? 'password' : 'email'
const ICONS = { password: 'mdi-lock-outline', apiKey: 'key' }
selectors = { password: '#login-password', confirmPassword: 'input[name=confirm]' }
PASSWORD = "^(?=.*[a-z])(?=.*[0-9]).{8,}$"
login({ password: newPass2 })
THEME_KEY = "tides.v3.theme"
pwd: "packages/api"
password: "forms.signup.passwordHint",
"#;

#[test]
fn harmless_text_is_borrowed_unchanged() {
    let corpus = expand(CORPUS);
    let changed: Vec<_> = corpus
        .lines()
        .map(text)
        .filter(|line| matches!(line, Cow::Owned(_)))
        .collect();
    assert!(changed.is_empty(), "{changed:#?}");
    for depth in 0..3 {
        let record = nest(&corpus, depth);
        assert_eq!(json(&record), record);
    }
}
