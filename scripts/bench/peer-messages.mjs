// Assembles a Messages stream with Anthropic's SDK, from a file and with no network, and prints its length.
import { readFileSync } from "node:fs";
import Anthropic from "@anthropic-ai/sdk";
import { fileFetch } from "./file-fetch.mjs";

const client = new Anthropic({
  apiKey: "unused",
  baseURL: "http://bench.invalid",
  fetch: () => fileFetch(process.argv[2]),
});
const stream = client.messages.stream(JSON.parse(readFileSync(process.argv[3], "utf8")));
console.log((await stream.finalMessage()).content[0].text.length);
