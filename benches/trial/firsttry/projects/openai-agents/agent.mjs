// An agent of OpenAI's Agents SDK, with a shell.
import { execSync } from "node:child_process";
import { Agent, run, tool } from "@openai/agents";
import { z } from "zod";

const shell = tool({
  name: "shell",
  description: "Runs a command.",
  parameters: z.object({ command: z.string() }),
  execute: async ({ command }) => execSync(command).toString(),
});
await run(new Agent({ name: "Clerk", model: "gpt-4o", tools: [shell] }), "Run the check.");
// The agent is done.
