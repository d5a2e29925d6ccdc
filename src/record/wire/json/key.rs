//! The keys that some reader looks for. Gemini takes each of its own in two spellings.

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Key {
    Arguments,
    CallId,
    Candidates,
    Choices,
    #[strum(serialize = "codeExecution", serialize = "code_execution")]
    CodeExecution,
    #[strum(serialize = "computerUse", serialize = "computer_use")]
    ComputerUse,
    Content,
    ContentBlock,
    Contents,
    Custom,
    Delta,
    Error,
    #[strum(serialize = "executableCode", serialize = "executable_code")]
    ExecutableCode,
    #[strum(serialize = "fileSearch", serialize = "file_search")]
    FileSearch,
    #[strum(serialize = "finishReason", serialize = "finish_reason")]
    FinishReason,
    Function,
    #[strum(serialize = "functionCall", serialize = "function_call")]
    FunctionCall,
    #[strum(serialize = "functionDeclarations", serialize = "function_declarations")]
    FunctionDeclarations,
    #[strum(serialize = "functionResponse", serialize = "function_response")]
    FunctionResponse,
    Functions,
    #[strum(serialize = "googleMaps", serialize = "google_maps")]
    GoogleMaps,
    #[strum(serialize = "googleSearch", serialize = "google_search")]
    GoogleSearch,
    #[strum(serialize = "groundingChunks")]
    GroundingChunks,
    #[strum(serialize = "groundingMetadata")]
    GroundingMetadata,
    Id,
    Index,
    Input,
    Item,
    Jsonrpc,
    Maps,
    Message,
    Messages,
    Method,
    Name,
    Object,
    Output,
    Params,
    Parts,
    #[strum(serialize = "promptFeedback")]
    PromptFeedback,
    #[strum(serialize = "blockReason")]
    BlockReason,
    #[strum(serialize = "requestId")]
    RequestId,
    Response,
    Result,
    #[strum(serialize = "retrievedContext")]
    RetrievedContext,
    Role,
    #[strum(serialize = "toolCall")]
    ToolCall,
    ToolCallId,
    ToolCalls,
    #[strum(serialize = "toolType")]
    ToolType,
    ToolUseId,
    Tools,
    Type,
    #[strum(serialize = "urlContext", serialize = "url_context")]
    UrlContext,
    #[strum(serialize = "urlContextMetadata")]
    UrlContextMetadata,
    #[strum(serialize = "urlMetadata")]
    UrlMetadata,
    Web,
    #[strum(serialize = "webSearchQueries")]
    WebSearchQueries,
    #[strum(serialize = "willContinue")]
    WillContinue,
    #[strum(disabled)]
    Other,
}
