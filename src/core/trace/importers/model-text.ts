import { wrapModelText } from "../../apis/completions";
import { FAILURE } from "../../errors/wording";
import { redactFreeText } from "../../redact/policy";
import { MEBIBYTE } from "../../util/bytes";
import { UserError } from "../../util/errors";
import { formatSize } from "../../util/words";
import { decodeEscapes, readQuoted } from "../escapes";
import { headOf } from "../sources";
import { FormatMismatchError, type Importer, type Source, type TraceSink } from "../types";
import { addPayload } from "./payload";

/** No model writes this much in one answer. */
const MAX_TEXT_BYTES = 8 * MEBIBYTE;
/** The command that got the text may have been copied with it. What the model wrote is left as it is. */
const COMMAND_BEFORE_TEXT = /^[^\n<[]{0,100}\bcurl (?:.*\\\n)*.*/;
const ONE_FENCE = /^\s*```\w*\n(.*)\n```\s*$/s;
/** Where a tag is spoken of rather than used: in a fence, in quotes, or as a word of a sentence. */
const MENTION = /^```.*?^```|(?<!\w)(["'`])[^"'`\n]{0,200}\1|(?<=\w )[<[][^\s<>[\]]{1,40}[>\]](?= [a-z]|[.,;:)])/gms;

/** A call in plain JSON, on lines of its own. */
const CALL_AFTER_PROSE =
  /^(\[?\{\s{0,9}(?:"type": ?"function",\s{0,9})?"name": ?"[\w.-]+",\s{0,9}"(?:arguments|parameters)": ?\{(?:.*\}\]?$|[^`]{0,9999}?^\}\]?$))/m;
/** A template token or the tag of a call, even one that is too damaged for any parser. */
export const STRAY_MARKER = /<\|[\w"]+\|?>|<\w+\|>|< ?[|｜]{1,2} ?DSML[^>\n]{0,40}>?|^<invoke name=/m;
/** A line between two tags that stands for what was left out. */
const ELISION = /(?<=>\n)(?:\.{3}|…)\n(?=<\/?[^\s<>]*calls?>)/g;
const MARKUP = /<\/?(?:think|\||｜|[\w:]*(?:tool|function))|\[TOOL_CALLS\]/;

/** What a model wrote, before any server parsed it. Only its markup tells it from other text. */
export const modelText: Importer = {
  form: "raw model text",
  detect: () => true,

  async read(source: Source, sink: TraceSink): Promise<void> {
    if (source.size > MAX_TEXT_BYTES) {
      if (!(await hasMarkup(await headOf(source)))) throw new FormatMismatchError();
      throw new UserError(
        `This raw model text is over ${formatSize(MAX_TEXT_BYTES)}, which is the limit. "deltascope parse" reads longer texts.`,
      );
    }
    // Reading by pieces has the encoding checked.
    for await (const _ of source.pieces());
    const pasted = new TextDecoder().decode(await source.read(0, source.size)).replaceAll("\r\n", "\n");
    let text = unquoteOutput(ONE_FENCE.exec(pasted)?.[1] ?? pasted);
    if (!(await hasMarkup(text))) {
      const call = CALL_AFTER_PROSE.exec(text)?.[1];
      if (!call || /\.\w+$/.test(source.name.replace(/\.(?:txt|log)$/i, "")) || !(await hasMarkup(call)))
        throw new FormatMismatchError();
      sink.skip(
        1,
        "Only the tool call in this text was read. Many parsers miss a JSON call that other text comes before.",
      );
      text = call;
    }
    if (text.search(ELISION) >= 0)
      sink.skip(0, "A line of dots between two calls was taken for text that was left out.");
    const data = wrapModelText(text.replace(ELISION, "").replace(COMMAND_BEFORE_TEXT, redactFreeText));
    addPayload(sink, data, { line: 1, rawModelText: true });
  },
};

/** The model's text, where a log has it in a string or with its line breaks escaped. */
function unquoteOutput(text: string): string {
  const markup = text.search(MARKUP);
  if (markup < 0) return text;
  const lineStart = text.lastIndexOf("\n", markup) + 1;
  const opening = [...text.slice(lineStart, markup).matchAll(/(?:\w["']?: ?|\w=|^)(?=["'])/g)].at(-1);
  const quoted = opening && readQuoted(text, lineStart + opening.index + opening[0].length);
  if (
    typeof quoted?.value === "string" &&
    quoted.end > markup &&
    /^(?:[\s,)}\]]|$)/.test(text.slice(quoted.end, quoted.end + 1))
  )
    return quoted.value;
  return !text.trim().includes("\n") && />\\n/.test(text) ? decodeEscapes(text) : text;
}

async function hasMarkup(text: string): Promise<boolean> {
  const { detectFormats, leakMarkers } = await import("../../parsers");
  // A call may be too broken for any parser.
  const start = text.slice(0, 100).trimStart();
  if (/^<(?:thinking|thought|reasoning)>/.test(start)) return true;
  if (leakMarkers().callOpeners.some((opener) => opener.special && !opener.leadsName && start.startsWith(opener.text)))
    return true;
  const used = text.replace(MENTION, (found) => (/[<[|]/.test(found) ? '""' : found));
  if (text.length < 2000 && STRAY_MARKER.test(used) && !FAILURE.test(text)) return true;
  const { choice } = detectFormats(used);
  return Boolean(choice.reasoning ?? choice.tool);
}
