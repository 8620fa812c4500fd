import type { JSX } from "preact";
import { counted, grouped } from "../core/util/words";
import type { TraceSummary } from "../core/view/types";
import { failure, host } from "./host";
import { Icon, IconButton, LinkButton, SeverityIcon } from "./parts/controls";

/** What went wrong with the trace as a whole, or with the last thing asked of the editor. */
export function Notices({ error, notes }: { error?: string; notes: readonly string[] }): JSX.Element {
  return (
    <div class="notices" role="status">
      {error && (
        <p class="notice">
          <SeverityIcon severity="error" /> <span>{error} All that came before is shown.</span>
        </p>
      )}
      {notes.map((note) => (
        <p key={note} class="notice">
          <SeverityIcon severity="info" /> <span>{note}</span>
        </p>
      ))}
      {failure.value && (
        <p class="notice">
          <SeverityIcon severity="error" /> <span>{failure.value}</span>
          <IconButton
            icon="close"
            label="Dismiss"
            onClick={() => {
              failure.value = undefined;
            }}
          />
        </p>
      )}
    </div>
  );
}

/** Which form was read, how far, and what was passed over. */
export function Footer({ summary, hasFile }: { summary: TraceSummary; hasFile: boolean }): JSX.Element {
  const { form, progress, skipped, skippedCount, exchangeCount } = summary;
  return (
    <footer class="footer muted">
      {progress !== undefined && <progress value={progress} aria-label="Loading" />}
      <span>
        {progress === undefined ? "Read" : "Reading"} as {form}
        {exchangeCount > 1 && ` · ${counted(exchangeCount, "exchange")}`}
      </span>
      {skippedCount > 0 && (
        <details open={exchangeCount === 0}>
          <summary>
            <Icon name="warning" /> {grouped(skippedCount)} skipped: {skipped[0]?.reason}
          </summary>
          {skipped.map(({ line, reason }, at) => (
            <p key={at}>
              {line > 0 &&
                (hasFile ? (
                  <LinkButton label={`Line ${line}`} onClick={() => host.showInFile(line)} />
                ) : (
                  `Line ${line}`
                ))}{" "}
              {reason}
            </p>
          ))}
        </details>
      )}
    </footer>
  );
}
