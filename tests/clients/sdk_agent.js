// As sdk_agent.py, with the Node SDKs.
const { execFileSync } = require("node:child_process");
const { readFileSync } = require("node:fs");

const [api, mode, offer, ...tasks] = process.argv.slice(2);
const isWhole = mode === "whole";
const SYSTEM = "Be careful.";
const FOLLOW_UP = "Are you sure?";
const PARAMETERS = offer === "tools" ? { read_file: "path", shell: "command" } : {};
const FUNCTIONS = Object.entries(PARAMETERS).map(([name, parameter]) => ({
  name,
  parameters: { type: "object", properties: { [parameter]: { type: "string" } } },
}));

function use(tool, given) {
  if (tool === "read_file") return readFileSync(given.path, "utf8");
  return execFileSync("/bin/sh", ["-c", given.command], { encoding: "utf8" });
}

function offering(form) {
  return FUNCTIONS.length ? FUNCTIONS.map(form) : undefined;
}

async function* chat(task) {
  const { OpenAI } = require("openai");
  const { completions } = new OpenAI({ maxRetries: 0 }).chat;
  const messages = [
    { role: "system", content: SYSTEM },
    { role: "user", content: task },
  ];
  const request = { model: "gpt", messages, tools: offering((it) => ({ type: "function", function: it })) };
  for (;;) {
    const reply = isWhole ? completions.create(request) : completions.stream(request).finalChatCompletion();
    const { message } = (await reply).choices[0];
    yield message.content;
    messages.push(message);
    for (const { id, function: call } of message.tool_calls ?? []) {
      messages.push({ role: "tool", tool_call_id: id, content: use(call.name, JSON.parse(call.arguments)) });
    }
    if (!message.tool_calls?.length) messages.push({ role: "user", content: FOLLOW_UP });
  }
}

async function* responses(task) {
  const { OpenAI } = require("openai");
  const client = new OpenAI({ maxRetries: 0 }).responses;
  const tools = offering((it) => ({ type: "function", ...it }));
  const request = { model: "gpt", instructions: SYSTEM, tools, input: [{ role: "user", content: task }] };
  for (;;) {
    const { id, output } = await (isWhole ? client.create(request) : client.stream(request).finalResponse());
    yield output.find((item) => item.type === "message").content[0].text;
    if (api === "chained") Object.assign(request, { previous_response_id: id, input: [] });
    else request.input.push(...output);
    const calls = output.filter((item) => item.type === "function_call");
    for (const call of calls) {
      const result = use(call.name, JSON.parse(call.arguments));
      request.input.push({ type: "function_call_output", call_id: call.call_id, output: result });
    }
    if (!calls.length) request.input.push({ role: "user", content: FOLLOW_UP });
  }
}

async function* messages(task) {
  const { Anthropic } = require("@anthropic-ai/sdk");
  const client = new Anthropic({ maxRetries: 0 }).messages;
  const said = [{ role: "user", content: task }];
  const tools = offering(({ name, parameters }) => ({ name, input_schema: parameters }));
  const request = { model: "claude", max_tokens: 99, system: SYSTEM, tools, messages: said };
  for (;;) {
    const { content } = await (isWhole ? client.create(request) : client.stream(request).finalMessage());
    yield content.find((block) => block.type === "text").text;
    const results = content
      .filter((block) => block.type === "tool_use")
      .map(({ id, name, input }) => ({ type: "tool_result", tool_use_id: id, content: use(name, input) }));
    said.push({ role: "assistant", content }, { role: "user", content: results.length ? results : FOLLOW_UP });
  }
}

async function* gemini(task) {
  const { GoogleGenAI } = require("@google/genai");
  const config = { systemInstruction: SYSTEM, tools: offering((it) => ({ functionDeclarations: [it] })) };
  const session = new GoogleGenAI({}).chats.create({ model: "gemini", config });
  let message = task;
  for (;;) {
    const chunks = isWhole ? [await session.sendMessage({ message })] : await session.sendMessageStream({ message });
    const parts = [];
    for await (const chunk of chunks) parts.push(...chunk.candidates[0].content.parts);
    yield parts.map((part) => (part.thought ? "" : part.text)).join("");
    const results = parts
      .flatMap((part) => part.functionCall ?? [])
      .map(({ id, name, args }) => ({ functionResponse: { id, name, response: { output: use(name, args) } } }));
    message = results.length ? results : FOLLOW_UP;
  }
}

async function converse(task) {
  const texts = [];
  for await (const text of { chat, responses, chained: responses, messages, gemini }[api](task)) {
    texts.push(text);
    if (text.startsWith("Done")) return texts;
  }
}

Promise.all(tasks.map(converse)).then((answers) => console.log(JSON.stringify(answers)));
