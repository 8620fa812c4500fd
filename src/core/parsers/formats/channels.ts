import type { Channels } from "../format";
import { invokeForm } from "./shapes";

export const HARMONY: Channels = {
  open: ["<|start|>", "<|channel|>"],
  body: "<|message|>",
  close: ["<|end|>", "<|call|>", "<|return|>"],
  routes: [
    { to: "functions.*", body: "arguments" },
    ...["browser", "browser.*", "python", "container", "container.*"].map((to) => ({ to, body: "builtin" as const })),
    { to: "assistant", body: "content" },
    {
      to: "*",
      body: "arguments",
      warning: 'The recipient lacks the prefix "functions.". A server may reject the call.',
    },
    { header: "analysis", body: "reasoning" },
  ],
  joiner: "\n",
};

/** Harmony's messages, with a bare name as the recipient and tags for the parameters. */
export const BEAM: Channels = {
  ...HARMONY,
  routes: [
    { to: "*", header: "<|constrain|>xml", body: "arguments" },
    { header: "analysis", body: "reasoning" },
  ],
  parameters: {
    keyOpen: "<rfl:parameter ",
    keyClose: ">",
    keyAttribute: "name",
    valueClose: "</rfl:parameter>",
    trim: "newline",
  },
};

export const MUSE: Channels = {
  open: "<|start|>",
  body: "<|message|>",
  close: ["<|eom|>", "<|eot|>"],
  routes: [
    { to: "self", body: "reasoning" },
    { to: "user", body: "content" },
    { to: "commentary", body: "content" },
    { to: "*", body: "calls" },
  ],
  forms: [invokeForm([{ open: "<atem:function_calls>", close: "</atem:function_calls>" }], "atem:")],
};

export const INKLING: Channels = {
  open: "<|message_model|>",
  body: [
    "<|content_thinking|>",
    "<|content_text|>",
    "<|content_invoke_tool_json|>",
    "<|content_invoke_tool_text|>",
    "<|content_tool_error|>",
  ],
  close: ["<|end_message|>", "<|content_model_end_sampling|>"],
  routes: [
    { header: "<|content_thinking|>", body: "reasoning" },
    { header: "<|content_invoke_tool_json|>", body: "calls" },
  ],
  forms: [{ wrappers: [], position: "start", body: { reader: "object", argumentsKey: "args" } }],
};
