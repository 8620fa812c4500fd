import type { Body, Form, ToolFormat, Wrapper } from "../format";
import { HARMONY, INKLING, MUSE } from "./channels";
import { BRACKETS, dsmlForm, element, functionForm, invokeForm, keyValueForm, listForm, OBJECT } from "./shapes";

const BOTH = { vllm: true, sglang: true } as const;
const THINK = element("think");
const TOOL_CALL = element("tool_call");
const TOOL_CALLS = element("tool_calls");
const DEEPSEEK_CALLS: Wrapper[] = [
  { open: "<｜tool▁calls▁begin｜>", close: "<｜tool▁calls▁end｜>" },
  { open: "<｜tool▁call▁begin｜>", close: "<｜tool▁call▁end｜>" },
];
const M3 = "]<]minimax[>[";

const EITHER_KEY: Body<"object"> = { reader: "object", argumentsKey: ["arguments", "parameters"] };
const PYTHON: Body<"python"> = { reader: "python" };

const HERMES: Form = { wrappers: [TOOL_CALL], body: OBJECT };
const JAMBA = listForm([TOOL_CALLS]);
const COHERE = listForm([{ open: "<|START_ACTION|>", close: "<|END_ACTION|>" }], {
  reader: "object",
  nameKey: "tool_name",
  argumentsKey: "parameters",
  idKey: "tool_call_id",
});
const DEVSTRAL: Form = { wrappers: [{ open: "[TOOL_CALLS]" }], body: { reader: "json", name: { until: "[ARGS]" } } };
const QWEN3_CODER = functionForm("tool_call");
const GLM = keyValueForm([TOOL_CALL]);
const GCML = dsmlForm("｜GCML｜", "tool_calls");
const PYTHONIC: Form = { ...listForm([], PYTHON), position: "start", cautious: true };

const TAGGED_JSON: ToolFormat[] = [
  {
    name: "hermes",
    servers: { vllm: true, sglang: ["hermes", "qwen", "qwen25"], ovms: "hermes3" },
    models: ["hermes", "qwen", "qwq"],
    forms: [HERMES],
  },
  { name: "granite4", servers: { vllm: true }, models: ["granite-4"], forms: [HERMES] },
  { name: "ernie45", servers: { vllm: true }, models: ["ernie"], forms: [HERMES] },
  { name: "ernie-x1", servers: { fastdeploy: true }, models: ["ernie-x1", "21b-a3b-thinking"], forms: [HERMES] },
  {
    name: "ernie-45-vl-thinking",
    servers: { fastdeploy: true },
    models: ["ernie-4.5-vl"],
    forms: [{ ...HERMES, position: "first", after: THINK.close }],
  },
  {
    name: "trinity",
    servers: { sglang: true },
    models: ["trinity"],
    forms: [HERMES],
    discard: [THINK.open, THINK.close],
  },
  {
    name: "longcat",
    servers: { vllm: true },
    models: ["longcat"],
    forms: [{ wrappers: [element("longcat_tool_call")], body: OBJECT }],
  },
  {
    name: "internlm",
    servers: { vllm: true, sglang: "interns1" },
    models: ["intern"],
    forms: [
      { wrappers: [{ open: "<|action_start|>", close: "<|action_end|>" }, { open: "<|plugin|>" }], body: EITHER_KEY },
    ],
  },
  {
    name: "granite-20b-fc",
    servers: { vllm: true },
    models: ["granite-20b"],
    forms: [{ wrappers: [{ open: "<function_call>" }], body: OBJECT }],
  },
  {
    name: "minimax",
    models: ["minimax-m1"],
    forms: [{ wrappers: [TOOL_CALLS], separator: "\n", body: OBJECT }],
    notInside: THINK,
  },
  { name: "jamba", servers: { vllm: true }, models: ["jamba"], forms: [JAMBA] },
  {
    name: "hunyuan_a13b",
    servers: { vllm: true },
    models: ["hunyuan"],
    forms: [JAMBA],
    notInside: THINK,
    id: "call_{hex}",
  },
  {
    name: "phi4_mini_json",
    servers: { vllm: true, ovms: "phi4" },
    models: ["phi-4"],
    forms: [{ wrappers: [{ open: "functools[", close: "]" }], separator: ",", cautious: true, body: EITHER_KEY }],
  },
  {
    name: "apertus",
    servers: { vllm: true, sglang: "apertus2509" },
    models: ["apertus"],
    forms: [listForm([{ open: "<|tools_prefix|>", close: "<|tools_suffix|>" }], { reader: "object", keyIsName: true })],
  },
  { name: "cohere_command3", servers: { vllm: true }, models: ["command"], forms: [COHERE] },
  { name: "cohere_command4", servers: BOTH, models: ["command-a-plus"], forms: [COHERE] },
  {
    name: "mistral",
    servers: { ...BOTH, ovms: true },
    models: ["stral", "mixtral"],
    forms: [
      { wrappers: [{ open: "[TOOL_CALLS]" }, { ...BRACKETS, optional: true }], separator: ",", body: OBJECT },
      DEVSTRAL,
    ],
    id: "{nine}",
  },
];

const BARE_JSON: ToolFormat[] = [
  {
    name: "llama3_json",
    servers: { vllm: ["llama3_json", "llama4_json"], sglang: "llama3", ovms: "llama3" },
    models: ["llama"],
    forms: [
      { wrappers: [], position: "start", separator: ";", cautious: true, body: EITHER_KEY },
      { wrappers: [{ open: "<|python_tag|>" }], separator: ";", cautious: true, body: EITHER_KEY },
    ],
  },
  {
    name: "xlam",
    servers: { vllm: true },
    models: ["xlam"],
    forms: [
      { ...listForm([]), position: "start", after: THINK.close, cautious: true },
      ...[{ open: ["```json", "```"], close: "```" }, { open: "[TOOL_CALLS]" }, TOOL_CALL].map((wrapper) => ({
        ...listForm([wrapper]),
        cautious: true,
      })),
    ],
    id: "call_{index}_{hex}",
  },
  {
    name: "granite",
    servers: { vllm: true },
    models: ["granite"],
    forms: [
      { ...listForm([{ open: ["<|tool_call|>", "<tool_call>"], optional: true }]), position: "start", cautious: true },
    ],
  },
  {
    name: "gigachat3",
    servers: BOTH,
    models: ["gigachat"],
    forms: [{ open: ["function call<|role_sep|>", "<|function_call|>"] }, { open: "function call", tight: true }].map(
      (wrapper) => ({ wrappers: [wrapper], cautious: true, body: { reader: "object", controlCharacters: true } }),
    ),
    discard: "<|message_sep|>",
    discardFinal: "</s>",
  },
];

const NAME_THEN_JSON: ToolFormat[] = [
  {
    name: "devstral",
    servers: { vllm: "mistral", sglang: "mistral", ovms: true },
    models: ["devstral"],
    forms: [DEVSTRAL],
    id: "{nine}",
  },
  {
    name: "deepseek_v3",
    servers: { vllm: true, sglang: "deepseekv3" },
    models: ["deepseek"],
    forms: [
      {
        wrappers: [...DEEPSEEK_CALLS, { close: "```" }],
        body: { reader: "json", name: { after: "<｜tool▁sep｜>", until: ["```json", "```"] } },
      },
    ],
  },
  {
    name: "llama3_function_tag",
    models: ["llama-3.1", "functionary"],
    forms: [
      {
        wrappers: [{ open: "<function=", close: "</function>" }],
        cautious: true,
        body: { reader: "json", name: { until: ">" } },
      },
    ],
  },
  {
    name: "deepseek_v31",
    servers: { vllm: true, sglang: "deepseekv31" },
    models: ["deepseek-v3.1"],
    forms: [{ wrappers: DEEPSEEK_CALLS, body: { reader: "json", name: { until: "<｜tool▁sep｜>" } } }],
  },
  {
    name: "kimi_k2",
    servers: BOTH,
    models: ["kimi"],
    forms: [
      {
        wrappers: [
          { open: "<|tool_calls_section_begin|>", close: "<|tool_calls_section_end|>" },
          { open: "<|tool_call_begin|>", close: "<|tool_call_end|>" },
        ],
        body: { reader: "json", name: { until: "<|tool_call_argument_begin|>", isId: true } },
      },
    ],
    id: "functions.{name}:{count}",
  },
];

const PARAMETER_TAGS: ToolFormat[] = [
  {
    name: "qwen3_coder",
    servers: { vllm: ["qwen3_coder", "qwen3_xml"], sglang: true, ovms: "qwen3coder" },
    models: ["qwen", "nemotron"],
    forms: [QWEN3_CODER],
  },
  { name: "step3p5", servers: BOTH, models: ["step-3.5"], forms: [QWEN3_CODER] },
  { name: "mimo", servers: BOTH, models: ["mimo"], forms: [QWEN3_CODER] },
  { name: "seed_oss", servers: { vllm: true }, models: ["seed-oss"], forms: [functionForm("seed:tool_call")] },
  { name: "glm45", servers: { vllm: true, sglang: ["glm45", "glm"] }, models: ["glm"], forms: [GLM] },
  { name: "glm47", servers: BOTH, models: ["glm-4.7", "glm-5"], forms: [GLM] },
  { name: "poolside_v1", servers: BOTH, models: ["poolside", "laguna"], forms: [GLM] },
  {
    name: "hy_v3",
    servers: { vllm: true, sglang: "hunyuan" },
    models: ["hy3", "hunyuan"],
    forms: [keyValueForm([TOOL_CALLS, TOOL_CALL], { until: "<tool_sep>" })],
    suffixed: true,
  },
  {
    name: "minimax_m2",
    servers: { vllm: true, sglang: "minimax-m2" },
    models: ["minimax-m2"],
    forms: [invokeForm([element("minimax:tool_call")], "")],
  },
  {
    name: "minimax_m3",
    servers: { vllm: true, sglang: "minimax-m3" },
    models: ["minimax-m3"],
    forms: [
      {
        wrappers: [
          { open: `${M3}<tool_call>`, close: `${M3}</tool_call>` },
          { open: `${M3}<invoke `, close: `${M3}</invoke>` },
        ],
        body: {
          reader: "tree",
          name: { until: ">", attribute: "name" },
          open: `${M3}<`,
          close: `${M3}</`,
          end: ">",
          item: "item",
        },
      },
    ],
  },
  {
    name: "step3",
    servers: BOTH,
    models: ["step3"],
    forms: [
      invokeForm(
        [
          { open: "<｜tool_calls_begin｜>", close: "<｜tool_calls_end｜>" },
          { open: "<｜tool_call_begin｜>", close: "<｜tool_call_end｜>" },
          { open: "function<｜tool_sep｜>", optional: true },
        ],
        "steptml:",
        { trim: "space" },
      ),
    ],
  },
  {
    name: "minicpm5",
    servers: { ...BOTH, ovms: true },
    models: ["minicpm"],
    forms: [
      {
        wrappers: [{ open: "<function ", close: "</function>" }],
        body: {
          reader: "tags",
          name: { until: ">", attribute: "name" },
          keyOpen: "<param ",
          keyClose: ">",
          keyAttribute: "name",
          valueClose: "</param>",
          verbatim: { open: "<![CDATA[", close: "]]>" },
        },
      },
    ],
  },
  {
    name: "deepseek_v32",
    servers: { vllm: true, sglang: "deepseekv32" },
    models: ["deepseek-v3.2"],
    forms: [dsmlForm("｜DSML｜", "function_calls")],
  },
  {
    name: "deepseek_v4",
    servers: { vllm: true, sglang: "deepseekv4" },
    models: ["deepseek-v4"],
    forms: [dsmlForm("｜DSML｜", "tool_calls")],
  },
  { name: "deepseek_v41", models: ["deepseek-v4.1"], forms: [dsmlForm("｜DSML｜ ", "calls", "tool_calls")] },
  { name: "gigachat35", models: ["gigachat3.5"], forms: [GCML], discardFinal: "</s>" },
  { name: "gigachat4", models: ["gigachat4"], forms: [GCML], discardFinal: "</s>" },
  {
    name: "kimi_k3",
    servers: { sglang: true },
    models: ["kimi-k3"],
    forms: [
      {
        wrappers: [
          { open: "<|open|>tools<|sep|>", close: "<|close|>tools<|sep|>" },
          { open: "<|open|>call ", close: "<|close|>call<|sep|>" },
        ],
        body: {
          reader: "tags",
          name: { until: "<|sep|>", attribute: "tool" },
          keyOpen: "<|open|>argument ",
          keyClose: "<|sep|>",
          keyAttribute: "key",
          valueClose: "<|close|>argument<|sep|>",
          typeAttribute: { name: "type", string: "string" },
          entities: true,
        },
      },
    ],
    discard: "<|close|>message<|sep|>",
    id: "{name}:{count}",
  },
];

const LITERALS: ToolFormat[] = [
  { name: "pythonic", servers: BOTH, models: ["llama-3.2", "toolace"], forms: [PYTHONIC] },
  {
    name: "llama4_pythonic",
    servers: { vllm: true, sglang: "pythonic" },
    models: ["llama-4"],
    forms: [PYTHONIC, listForm([{ open: "<|python_start|>", close: "<|python_end|>" }], PYTHON)],
  },
  {
    name: "olmo3",
    servers: { vllm: true },
    models: ["olmo"],
    forms: [{ wrappers: [element("function_calls")], separator: "\n", body: PYTHON }],
  },
  {
    name: "lfm2",
    servers: { ...BOTH, ovms: true },
    models: ["lfm2"],
    forms: [listForm([{ open: "<|tool_call_start|>", close: "<|tool_call_end|>" }], PYTHON)],
  },
  {
    name: "gemma4",
    servers: { ...BOTH, ovms: true },
    models: ["gemma-4"],
    forms: [
      {
        wrappers: [{ open: "<|tool_call>", close: "<tool_call|>" }, { open: "call:" }],
        body: { reader: "gemma", quote: '<|"|>' },
      },
    ],
  },
  {
    name: "functiongemma",
    servers: { vllm: true },
    models: ["functiongemma"],
    forms: [
      {
        wrappers: [{ open: "<start_function_call>", close: "<end_function_call>" }, { open: "call:" }],
        body: { reader: "gemma", quote: "<escape>", typed: true },
      },
    ],
  },
];

const CHANNELS: ToolFormat[] = [
  {
    name: "openai",
    servers: { vllm: true, sglang: "gpt-oss", ovms: "gptoss" },
    models: ["gpt-oss"],
    channels: HARMONY,
  },
  { name: "muse", servers: { sglang: true, ovms: "onyx" }, models: ["muse"], channels: MUSE },
  { name: "inkling", servers: BOTH, models: ["inkling"], channels: INKLING },
];

/** Of formats that read a text equally well, detection prefers the earlier. */
export const TOOL_FORMATS = [TAGGED_JSON, BARE_JSON, NAME_THEN_JSON, PARAMETER_TAGS, LITERALS, CHANNELS].flat();
