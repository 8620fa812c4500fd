import type { JSX } from "preact";
import type { TextChange } from "../../core/util/diff";
import { pluralize } from "../../core/util/words";
import { Visible } from "./text";

/** A text with its removed and added parts marked. White space in those parts is made visible. */
export function TextDiff({ changes }: { changes: readonly TextChange[] }): JSX.Element {
  return (
    <pre class="text-diff">
      {changes.map(({ kind, text, count = 0 }, at) => {
        if (kind === "same") return text;
        if (kind === "skipped")
          return (
            <span key={at} class="text-diff-gap">
              {pluralize(count, "character")} not shown
            </span>
          );
        const Tag = kind === "added" ? "ins" : "del";
        return (
          <Tag key={at}>
            <Visible text={text} flows={text.trim() !== ""} />
          </Tag>
        );
      })}
    </pre>
  );
}
