import type { ReasoningFormat } from "../format";
import { HARMONY, INKLING, MUSE } from "./channels";
import { element } from "./shapes";

const BOTH = { vllm: true, sglang: true } as const;
const OPEN = { ...element("think"), start: "open" } as const;
const CLOSED = { ...element("think"), start: "closed" } as const;
const OPEN_UNTIL_CALL = { ...OPEN, call: "ends" } as const;
const CLOSED_UNTIL_CALL = { ...CLOSED, call: "ends" } as const;
const COHERE = { open: "<|START_THINKING|>", close: "<|END_THINKING|>" };
const ERNIE_ANSWER = { ...element("response"), opaque: true };

const THINK_TAGS: ReasoningFormat[] = [
  { name: "deepseek_r1", servers: { vllm: true, sglang: "deepseek-r1" }, models: ["deepseek-r1", "qwq"], think: OPEN },
  {
    name: "qwen3",
    servers: {
      vllm: ["qwen3", "mimo"],
      sglang: ["qwen3", "qwen3-thinking", "interns1", "mimo"],
      fastdeploy: true,
      ovms: true,
    },
    models: ["qwen3", "mimo", "intern-s1"],
    think: OPEN_UNTIL_CALL,
  },
  { name: "deepseek_v3", servers: { vllm: true, sglang: "deepseek-v3" }, models: ["deepseek-v3"], think: CLOSED },
  {
    name: "deepseek_v4",
    servers: { vllm: true, sglang: "deepseek-v4" },
    models: ["deepseek-v4"],
    think: CLOSED_UNTIL_CALL,
  },
  { name: "deepseek_v41", models: ["deepseek-v4.1"], think: CLOSED_UNTIL_CALL },
  { name: "glm45", servers: { vllm: ["glm45", "glm47"], sglang: true }, models: ["glm"], think: OPEN_UNTIL_CALL },
  { name: "kimi_k2", servers: BOTH, models: ["kimi-k2"], think: OPEN_UNTIL_CALL },
  { name: "minimax_m2", servers: { vllm: true, sglang: "minimax" }, models: ["minimax-m2"], think: OPEN_UNTIL_CALL },
  { name: "nemotron_v3", servers: { vllm: true, sglang: "nemotron_3" }, models: ["nemotron"], think: OPEN_UNTIL_CALL },
  { name: "olmo3", servers: { vllm: true }, models: ["olmo"], think: OPEN },
  { name: "step3", servers: BOTH, models: ["step3"], think: OPEN },
  {
    name: "step3p5",
    servers: BOTH,
    models: ["step-3.5"],
    think: { ...OPEN, close: ["</think>", "\n</think>", "</think>\n", "\n</think>\n"] },
  },
  { name: "holo2", servers: { vllm: true }, models: ["holo2"], think: OPEN },
  { name: "poolside_v1", servers: BOTH, models: ["poolside", "laguna"], think: CLOSED },
  {
    name: "hy_v3",
    servers: { vllm: true, sglang: "hunyuan" },
    models: ["hy3"],
    think: CLOSED_UNTIL_CALL,
    suffixed: true,
  },
  { name: "lfm2", servers: { ovms: true }, models: ["lfm2"], think: CLOSED },
  { name: "minicpm5", servers: { ovms: true }, models: ["minicpm"], think: CLOSED },
  { name: "ernie-45-vl", servers: { fastdeploy: true }, models: ["ernie-4.5-vl"], think: OPEN },
  { name: "ernie-45-vl-thinking", servers: { fastdeploy: true }, models: ["vl-28b-a3b-thinking"], think: OPEN },
  { name: "gigachat35", models: ["gigachat3.5"], think: CLOSED, discardFinal: "</s>" },
  { name: "gigachat4", models: ["gigachat4"], think: OPEN, discardFinal: "</s>" },
];

const OTHER_MARKERS: ReasoningFormat[] = [
  {
    name: "seed_oss",
    servers: { vllm: true },
    models: ["seed-oss"],
    think: { ...OPEN_UNTIL_CALL, ...element("seed:think") },
  },
  {
    name: "minimax_m3",
    servers: { vllm: true, sglang: "minimax-m3" },
    models: ["minimax-m3"],
    think: { ...element("mm:think"), start: "closed", anywhere: true, strayCloser: true },
  },
  {
    name: "mistral",
    servers: BOTH,
    models: ["stral"],
    think: { open: "[THINK]", close: "[/THINK]", start: "closed", anywhere: true },
  },
  {
    name: "kimi",
    servers: { sglang: true },
    models: ["kimi-vl"],
    think: { open: "◁think▷", close: "◁/think▷", start: "closed" },
  },
  {
    name: "apertus",
    servers: { sglang: "apertus2509" },
    models: ["apertus"],
    think: { open: "<|inner_prefix|>", close: "<|inner_suffix|>", start: "closed", call: "interrupts" },
  },
  {
    name: "gemma4",
    servers: { ...BOTH, ovms: true },
    models: ["gemma-4"],
    think: {
      open: ["<|channel>thought\n", "<|channel>thought"],
      close: "<channel|>",
      start: "closed",
      call: "ends",
      anywhere: true,
    },
  },
  {
    name: "granite",
    servers: { vllm: true },
    models: ["granite"],
    think: {
      open: ["Here is my thought process:", "Here's my thought process:"],
      close: ["Here is my response:", "Here's my response:"],
      start: "closed",
    },
  },
  { name: "minimax_m2_append_think", servers: { vllm: true, sglang: "minimax-append-think" }, prefix: "<think>" },
];

const WRAPPED_ANSWERS: ReasoningFormat[] = [
  {
    name: "ernie-x1",
    servers: { fastdeploy: true },
    models: ["ernie-x1", "21b-a3b-thinking"],
    think: OPEN,
    answer: { ...ERNIE_ANSWER, required: true },
    promptCall: element("tool_call"),
  },
  {
    name: "ernie45",
    servers: { vllm: true },
    models: ["ernie"],
    think: OPEN,
    answer: ERNIE_ANSWER,
    promptCall: element("tool_call"),
  },
  {
    name: "hunyuan_a13b",
    servers: { vllm: true },
    models: ["hunyuan"],
    think: { open: ["<think>\n", "<think>"], close: ["\n</think>", "</think>"], start: "closed" },
    answer: { open: ["<answer>\n", "<answer>"], close: ["\n</answer>", "</answer>"] },
  },
  {
    name: "cohere_command3",
    servers: { vllm: true },
    models: ["command"],
    think: { ...COHERE, start: "closed" },
    answer: { open: "<|START_RESPONSE|>", close: "<|END_RESPONSE|>" },
  },
  {
    name: "cohere_command4",
    servers: BOTH,
    models: ["command-a-plus"],
    think: { ...COHERE, start: "open" },
    answer: { open: "<|START_TEXT|>", close: "<|END_TEXT|>" },
  },
  {
    name: "kimi_k3",
    servers: { sglang: true },
    models: ["kimi-k3"],
    think: { open: "<|open|>think<|sep|>", close: "<|close|>think<|sep|>", start: "open", call: "ends" },
    answer: { open: "<|open|>response<|sep|>", close: "<|close|>response<|sep|>" },
    discard: "<|close|>message<|sep|>",
  },
];

const CHANNELS: ReasoningFormat[] = [
  {
    name: "openai_gptoss",
    servers: { vllm: true, sglang: "gpt-oss", ovms: "gptoss" },
    models: ["gpt-oss"],
    channels: HARMONY,
  },
  { name: "muse", servers: { sglang: true, ovms: "onyx" }, models: ["muse"], channels: MUSE },
  { name: "inkling", servers: BOTH, models: ["inkling"], channels: INKLING },
];

/** Of formats that read a text equally well, detection prefers the earlier. */
export const REASONING_FORMATS = [THINK_TAGS, OTHER_MARKERS, WRAPPED_ANSWERS, CHANNELS].flat();
