import type { JSX } from "preact";
import { pluralize } from "../core/util/words";
import type { Target } from "../core/view/types";
import { useHost } from "./host";
import { LinkButton, SeverityIcon } from "./parts/controls";
import { Prose } from "./parts/text";
import { TextDiff } from "./parts/text-diff";
import { showExchange } from "./state";

/** How a request differs from that of the turn before it. */
export function Changes({ target }: { target: Target }): JSX.Element | null {
  const changes = useHost("changes", [target]);
  if (!changes) return null;
  const { parent, summary, breaksCache, entries, entryCount } = changes;
  return (
    <div class="page changes">
      <p>
        {breaksCache ? (
          <SeverityIcon severity="warning" />
        ) : (
          <span class="codicon codicon-check is-right" aria-hidden="true" />
        )}{" "}
        Compared with <LinkButton label={`exchange #${parent + 1}`} onClick={() => showExchange(parent)} />:{" "}
        <Prose text={summary} />
      </p>
      {entries.map(({ kind, path, label, diff }) => (
        <section key={`${kind} ${path}`} class={`change is-${kind}`}>
          <h2 class="change-head">
            <span class="tag">{kind}</span> <code>{path}</code> <span class="muted">{label}</span>
          </h2>
          <TextDiff changes={diff} />
        </section>
      ))}
      {entryCount > entries.length && (
        <p class="muted">{pluralize(entryCount - entries.length, "more change")} not shown.</p>
      )}
    </div>
  );
}
