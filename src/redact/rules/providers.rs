//! The table of tokens that are known by their shape. Each has an example and a near miss in
//! `tests/kinds.rs`.

use crate::redact::span::Kind;

/// Where a token starts.
#[derive(Debug)]
pub(super) enum Lead {
    /// At its keyword, which must start a word.
    Keyword,
    /// At the letters and digits before its keyword.
    Word,
}

#[derive(Debug)]
pub(super) struct Provider {
    pub kind: Kind,
    /// Literals of three bytes or more; the pattern is tried only where one stands.
    pub keywords: &'static [&'static str],
    pub lead: Lead,
    /// Matched from the token's start. If it has a group, only the group is masked.
    pub pattern: &'static str,
}

const fn prefix(kind: Kind, keywords: &'static [&'static str], pattern: &'static str) -> Provider {
    Provider {
        kind,
        keywords,
        lead: Lead::Keyword,
        pattern,
    }
}

const fn infix(kind: Kind, keywords: &'static [&'static str], pattern: &'static str) -> Provider {
    Provider {
        kind,
        keywords,
        lead: Lead::Word,
        pattern,
    }
}

/// Where two rows match at one place, the earlier one names the token.
#[rustfmt::skip]
pub(super) const PROVIDERS: &[Provider] = &[
    prefix("anthropic-key", &["sk-ant-"], r"sk-ant-[\w-]{20,}"),
    prefix("openrouter-key", &["sk-or-"], r"sk-or-v1-[A-Za-z0-9]{32,}"),
    prefix("openai-key", &["sk-"], r"sk-(?:proj|svcacct|admin)-[\w-]{20,}|sk-[A-Za-z0-9]{20}T3BlbkFJ[A-Za-z0-9]{20}"),
    prefix("langfuse-key", &["sk-lf-"], r"sk-lf-[0-9a-f-]{36}"),
    prefix("deepseek-key", &["sk-"], r"sk-[0-9a-f]{32}\b"),
    prefix("api-key", &["sk-"], r"sk-[\w-]{20,}"),
    prefix("groq-key", &["gsk_"], r"gsk_[A-Za-z0-9]{40,}"),
    prefix("xai-key", &["xai-"], r"xai-[A-Za-z0-9]{40,}"),
    prefix("perplexity-key", &["pplx-"], r"pplx-[A-Za-z0-9]{40,}"),
    prefix("cerebras-key", &["csk-"], r"csk-[a-z0-9]{40,}"),
    prefix("nvidia-key", &["nvapi-"], r"nvapi-[\w-]{40,}"),
    prefix("huggingface-token", &["hf_"], r"hf_[A-Za-z0-9]{30,}"),
    prefix("replicate-token", &["r8_"], r"r8_[A-Za-z0-9]{30,}"),
    prefix("langsmith-key", &["lsv2_"], r"lsv2_(?:pt|sk)_[0-9a-f]{32}_[0-9a-f]{10}"),
    prefix("pinecone-key", &["pcsk_"], r"pcsk_\w{40,}"),
    prefix("tavily-key", &["tvly-"], r"tvly-(?:dev-|prod-)?[A-Za-z0-9]{24,}"),
    prefix("github-token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], r"gh[pousr]_[A-Za-z0-9]{20,}"),
    prefix("github-pat", &["github_pat_"], r"github_pat_\w{30,}"),
    prefix("gitlab-token", &["glpat-", "gldt-", "glrt-", "glptt-"], r"gl[a-z]+-[\w-]{20,}(?:\.\w{2}\.\w{9})?"),
    prefix("atlassian-token", &["ATATT3", "ATBB"], r"AT(?:ATT3|BB)[\w=-]{28,}"),
    prefix("npm-token", &["npm_"], r"npm_[A-Za-z0-9]{36,}"),
    prefix("pypi-token", &["pypi-Ag"], r"pypi-Ag[\w-]{50,}"),
    prefix("rubygems-key", &["rubygems_"], r"rubygems_[0-9a-f]{48}"),
    prefix("nuget-key", &["oy2"], r"oy2[a-z0-9]{43}"),
    prefix("docker-token", &["dckr_"], r"dckr_[po]at_[\w-]{24,}"),
    prefix("jfrog-key", &["AKCp"], r"AKCp[A-Za-z0-9]{60,}"),
    prefix("aws-access-key", &["AKIA", "ASIA", "ABIA", "ACCA"], r"A[A-Z]{3}[A-Z0-9]{16}"),
    prefix("aws-bedrock-key", &["ABSK"], r"ABSK[A-Za-z0-9+/]{100,}=*"),
    prefix("google-api-key", &["AIza"], r"AIza[\w-]{30,}"),
    prefix("google-oauth-token", &["ya29."], r"ya29\.(?:c\.)?[\w-]{20,}"),
    prefix("google-refresh-token", &["1//0"], r"1//0[\w-]{40,}"),
    prefix("google-client-secret", &["GOCSPX-"], r"GOCSPX-[\w-]{24,}"),
    infix("azure-client-secret", &["8Q~", "7Q~"], r"\w{0,3}[78]Q~[\w~.-]{31,34}"),
    prefix("alibaba-access-key", &["LTAI"], r"LTAI[A-Za-z0-9]{12,22}"),
    prefix("tencent-secret-id", &["AKID"], r"AKID[A-Za-z0-9]{32}"),
    prefix("volcengine-access-key", &["AKLT"], r"AKLT[A-Za-z0-9]{30,}"),
    prefix("digitalocean-token", &["dop_v1_", "doo_v1_", "dor_v1_"], r"do[por]_v1_[0-9a-f]{64}"),
    prefix("heroku-key", &["HRKU-"], r"HRKU-[\w-]{36,}"),
    prefix("fly-token", &["fm2_", "fo1_"], r"f(?:m2|o1)_[\w+/=-]{40,}"),
    prefix("netlify-token", &["nfp_"], r"nfp_[A-Za-z0-9]{36,}"),
    prefix("vercel-token", &["vck_", "vcp_"], r"vc[kp]_[A-Za-z0-9]{40,}"),
    prefix("supabase-key", &["sbp_", "sb_secret_"], r"sbp_[0-9a-f]{40}|sb_secret_[\w-]{24,}"),
    prefix("planetscale-token", &["pscale_"], r"pscale_(?:tkn|pw|oauth)_[\w-]{32,}"),
    prefix("databricks-token", &["dapi"], r"dapi[0-9a-f]{32}(?:-\d)?"),
    prefix("vault-token", &["hvs.", "hvb."], r"hv[sb]\.[\w-]{24,}"),
    infix("terraform-token", &[".atlasv1."], r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,}"),
    prefix("pulumi-token", &["pul-"], r"pul-[0-9a-f]{40}"),
    prefix("doppler-token", &["dp.pt.", "dp.st.", "dp.sa.", "dp.ct."], r"dp\.[a-z]{2}\.(?:[\w-]+\.)?[A-Za-z0-9]{40,}"),
    prefix("1password-token", &["ops_eyJ"], r"ops_eyJ[\w+/=-]{60,}"),
    prefix("tailscale-key", &["tskey-"], r"tskey-[a-z]+-[A-Za-z0-9]+-[A-Za-z0-9]{20,}"),
    prefix("age-key", &["AGE-SECRET-KEY-1"], r"AGE-SECRET-KEY-1[A-Z0-9]{58}"),
    prefix("slack-token", &["xox", "xapp-"], r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{16,}"),
    prefix("slack-webhook", &["slack.com/"], r"slack\.com/[a-z]+/([\w/]{30,})"),
    prefix("discord-webhook", &["api/webhooks/"], r"api/webhooks/\d+/([\w-]{50,})"),
    prefix("feishu-webhook", &["bot/v2/hook/"], r"bot/v2/hook/([0-9a-f-]{36})"),
    infix("telegram-token", &[":AA"], r"(?:bot)?(\d{8,10}:AA[\w-]{32,})"),
    prefix("stripe-key", &["sk_live_", "sk_test_", "rk_live_", "rk_test_"], r"[sr]k_[a-z]{4}_[A-Za-z0-9]{16,}"),
    prefix("webhook-secret", &["whsec_"], r"whsec_[A-Za-z0-9+/]{24,}=*"),
    prefix("square-token", &["sq0atp-", "sq0csp-"], r"sq0[a-z]{3}-[\w-]{22,}"),
    prefix("shopify-token", &["shpat_", "shpca_", "shppa_", "shpss_"], r"shp[a-z]{2}_[0-9a-fA-F]{32}"),
    prefix("sendgrid-key", &["SG."], r"SG\.[\w-]{20,24}\.[\w-]{39,}"),
    prefix("mailgun-key", &["key-"], r"key-[0-9a-f]{32}"),
    prefix("brevo-key", &["xkeysib-"], r"xkeysib-[0-9a-f]{64}-[A-Za-z0-9]{16}"),
    prefix("linear-key", &["lin_api_"], r"lin_api_[A-Za-z0-9]{32,}"),
    prefix("notion-token", &["ntn_", "secret_"], r"(?:ntn|secret)_[A-Za-z0-9]{43,}"),
    prefix("figma-token", &["figd_"], r"figd_[\w-]{36,}"),
    prefix("postman-key", &["PMAK-"], r"PMAK-[0-9a-f]{24}-[0-9a-f]{34}"),
    prefix("sentry-token", &["sntrys_", "sntryu_"], r"sntry[su]_[\w+/=]{40,}"),
    prefix("grafana-token", &["glsa_", "glc_"], r"glsa_[A-Za-z0-9]{32}_[0-9a-f]{8}|glc_[A-Za-z0-9+/]{32,}=*"),
    prefix("new-relic-key", &["NRAK-"], r"NRAK-[A-Z0-9]{27}"),
    prefix("posthog-key", &["phx_"], r"phx_[A-Za-z0-9]{40,}"),
    prefix("sonar-token", &["squ_", "sqp_", "sqa_"], r"sq[upa]_[0-9a-f]{40}"),
    prefix("circleci-token", &["CCIPAT_"], r"CCIPAT_[A-Za-z0-9]{20,}_[0-9a-f]{40}"),
    prefix("buildkite-token", &["bkua_"], r"bkua_[0-9a-f]{40}"),
    prefix("mapbox-token", &["sk.eyJ"], r"sk\.eyJ[\w-]{20,}\.[\w-]{20,}"),
];
