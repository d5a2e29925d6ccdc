//! The runtimes that the frozen cross-runtime format knows.

use crate::text::Word;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[serde(into = "&str")]
pub enum Runtime {
    #[strum(serialize = "s5_openai_agents")]
    OpenAiAgents,
    #[strum(serialize = "gemini_google_genai")]
    GeminiGenAi,
}

impl Runtime {
    /// Returns the `agent_shim` that stands for this runtime in a bundle.
    pub fn shim(self) -> &'static str {
        match self {
            Self::OpenAiAgents => "openai-agents",
            Self::GeminiGenAi => "gemini-google-genai",
        }
    }

    /// Returns the runtime id for a known shim; any other name is its own id.
    pub fn id_for(name: &str) -> &str {
        Self::all().find(|runtime| runtime.shim() == name).map_or(name, |runtime| runtime.as_str())
    }
}
