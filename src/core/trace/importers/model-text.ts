import { wrapModelText } from "../../apis/completions";
import { jsonFrame } from "../../http";
import { redactFreeText } from "../../redact/policy";
import { encodeUtf8, MEBIBYTE } from "../../util/bytes";
import { UserError } from "../../util/errors";
import { formatSize } from "../../util/words";
import { headOf, memorySource } from "../sources";
import { FormatMismatchError, type Importer, type Source, type TraceSink } from "../types";

/** No model writes this much in one answer. */
const MAX_TEXT_BYTES = 8 * MEBIBYTE;
/** The command that got the text may have been copied with it. What the model wrote is left as it is. */
const COMMAND_BEFORE_TEXT = /^[^\n<[]{0,100}\bcurl (?:.*\\\n)*.*/;
const ONE_FENCE = /^\s*```\w*\n(.*)\n```\s*$/s;
/** Where a tag is spoken of rather than used: in a fence, in quotes, or as a word of a sentence. */
const MENTION = /^```.*?^```|(?<!\w)(["'`])[^"'`\n]{0,200}\1|(?<=\w )[<[][^\s<>[\]]{1,40}[>\]](?= [a-z]|[.,;:)])/gms;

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
    const text = ONE_FENCE.exec(pasted)?.[1] ?? pasted;
    if (!(await hasMarkup(text))) throw new FormatMismatchError();
    const data = wrapModelText(text.replace(COMMAND_BEFORE_TEXT, redactFreeText));
    const body = memorySource(source.name, encodeUtf8(data));
    const lost = ["framing", "envelope", "times", "request"] as const;
    const exchange = sink.open({ body, delimited: true, lost, line: 1, rawModelText: true });
    exchange.frame(jsonFrame(data, 0, body.size, 1));
    exchange.end({ outcome: "complete" });
  },
};

async function hasMarkup(text: string): Promise<boolean> {
  const { detectFormats, leakMarkers } = await import("../../parsers");
  // A call may be too broken for any parser.
  const start = text.slice(0, 100).trimStart();
  if (leakMarkers().callOpeners.some((opener) => opener.special && !opener.leadsName && start.startsWith(opener.text)))
    return true;
  const { choice } = detectFormats(text.replace(MENTION, (found) => (/[<[|]/.test(found) ? '""' : found)));
  return Boolean(choice.reasoning ?? choice.tool);
}
