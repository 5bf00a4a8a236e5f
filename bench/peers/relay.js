// The Vercel AI SDK doing nothing but relay. Usage: node relay.js PORT CLAUDE_URL KEY
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createAnthropic } from "@ai-sdk/anthropic";
import { streamText } from "ai";

const [port, url, authToken] = process.argv.slice(2);
const model = createAnthropic({ baseURL: `${url}/v1`, authToken })("claude-haiku-5-5");

createServer(async (request, response) => {
  const { question } = await json(request);
  streamText({ model, prompt: question, maxOutputTokens: 4096 }).pipeUIMessageStreamToResponse(response);
}).listen(Number(port), "127.0.0.1");
