/** Where tool definitions can be sent, each with a line for menus and docs. */
export const TARGET_NOTES = {
  generic: "Only the rules that apply to every server",
  openai: "OpenAI. A tool with strict: true is checked as openai-strict",
  "openai-strict": "OpenAI, with every tool taken as strict",
  gemini: "Gemini's OpenAI-compatible endpoint",
  anthropic: "Anthropic's OpenAI-compatible endpoint",
  moonshot: "Moonshot's API for Kimi models",
  xgrammar: "vLLM or SGLang with constrained decoding",
  "llama.cpp": "llama-server, which turns the schema into a grammar",
  ollama: "Ollama, which shows the model only part of the schema",
} as const;

export type SchemaTarget = keyof typeof TARGET_NOTES;

export const TARGETS = Object.keys(TARGET_NOTES) as readonly SchemaTarget[];
