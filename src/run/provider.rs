//! The model APIs whose SDKs take their URL from a variable.

use std::fmt;
use std::str::FromStr;

#[derive(Debug)]
pub struct Provider {
    pub variable: &'static str,
    /// Where the SDK goes, over HTTPS, if the variable is not set.
    pub host: &'static str,
    pub path: &'static str,
}

pub static PROVIDERS: [Provider; 3] = [
    Provider { variable: "OPENAI_BASE_URL", host: "api.openai.com", path: "/v1" },
    Provider { variable: "ANTHROPIC_BASE_URL", host: "api.anthropic.com", path: "" },
    Provider {
        variable: "GOOGLE_GEMINI_BASE_URL",
        host: "generativelanguage.googleapis.com",
        path: "",
    },
];

/// The variables from which SDKs and coding agents take a provider's key.
pub const KEY_VARIABLES: [&str; 6] = [
    "ANTHROPIC_API_KEY",
    "CODEX_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
    "OPENAI_API_KEY",
];

impl Provider {
    pub fn of(variable: &str) -> Option<&'static Self> {
        PROVIDERS.iter().find(|provider| provider.variable == variable)
    }

    pub fn url(&self) -> String {
        format!("https://{}{}", self.host, self.path)
    }

    /// The flag that relays the provider's own API.
    pub fn flag(&self) -> String {
        format!("--relay {}={}", self.variable, self.url())
    }
}

/// What `--relay` takes: `VAR`, or `VAR=URL`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Relayed {
    pub variable: String,
    pub url: Option<String>,
}

impl FromStr for Relayed {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (variable, url) =
            text.split_once('=').map_or((text, None), |(name, url)| (name, Some(url)));
        if variable.is_empty() || variable.contains([':', '/']) {
            return Err("expected a variable's name, as in OPENAI_BASE_URL or OPENAI_BASE_URL=URL");
        }
        Ok(Self { variable: variable.to_owned(), url: url.map(str::to_owned) })
    }
}

impl fmt::Display for Relayed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.variable)?;
        self.url.iter().try_for_each(|url| write!(f, "={url}"))
    }
}
