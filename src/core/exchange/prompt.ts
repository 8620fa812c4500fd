import type { Culprit, Severity } from "../apis/adapter";
import type { TextChange } from "../util/diff";

export type PartKind = "system" | "user" | "assistant" | "reasoning" | "call" | "result" | "tool";

/** UTF-16 offsets in a prompt. The end is exclusive. */
export interface Range {
  start: number;
  end: number;
}

/** A message, call or tool of the request, and where the prompt has it. */
export interface PromptPart {
  kind: PartKind;
  /** Its place in the request, such as `messages[2]` or `tools[0]`. */
  path: string;
  /** The name of a tool, or of the tool that a call is for. */
  name?: string;
  /** Absent if the prompt does not have it. */
  range?: Range;
  tokens?: number;
}

export interface PromptFinding {
  rule: `prompt/${string}`;
  severity: Severity;
  message: string;
  /** The kind of part that it is about, and the path of the first such part. */
  kind?: PartKind;
  path?: string;
  /** Where it shows in the prompt. */
  range?: Range;
  /** These two take the place of the rule's own. */
  advice?: string;
  culprit?: Culprit;
}

export interface PromptTokens {
  ids: number[];
  /** Where each token starts, if the server shows that. Tokens that share a character share its offset. */
  starts?: number[];
  /** The text of the tokens that the tokenizer puts before the prompt, such as its start token. */
  added: string[];
}

/** How a prompt differs from that of the turn before. */
export interface PromptChange {
  summary: string;
  /** How many characters the two have in common at their start. */
  sharedLength: number;
  changes: TextChange[];
}

/** What a server made of a request before it generated anything. It is plain data, which can be stored. */
export interface RenderedPrompt {
  /** Absent if the server refused to render the request. A finding then says why. */
  text?: string;
  /** A sentence that says how it was obtained. */
  source: string;
  parts: PromptPart[];
  specialTokens: Range[];
  tokens?: PromptTokens;
  /** Whether the prompt's last marker opens or closes the reasoning, if it has such a marker. */
  start?: "think_start" | "think_end";
  previous?: PromptChange;
  findings: PromptFinding[];
}
