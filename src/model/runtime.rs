//! The runtimes that the frozen cross-runtime format knows.

use crate::source::{Word, words};

words! {
    pub enum Runtime {
        OpenAiAgents = "s5_openai_agents",
        GeminiGenAi = "gemini_google_genai",
    }
}

impl Runtime {
    /// The `agent_shim` that stands for this runtime in a bundle.
    pub fn shim(self) -> &'static str {
        match self {
            Self::OpenAiAgents => "openai-agents",
            Self::GeminiGenAi => "gemini-google-genai",
        }
    }

    /// The runtime id for a known shim; any other name is its own id.
    pub fn id_for(name: &str) -> &str {
        Self::ALL.iter().find(|runtime| runtime.shim() == name).map_or(name, |r| r.as_str())
    }
}
