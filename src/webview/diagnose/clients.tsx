import type { JSX } from "preact";
import type { ClientOutcome } from "../../core/diagnose/clients/outcomes";
import { formatNumber } from "../../core/util/words";
import type { Target } from "../../core/view/types";
import { useHost } from "../host";
import { Icon, LinkButton } from "../parts/controls";
import { showExchange } from "../state";
import { SideBySide } from "./rows";

export function Clients({ target }: { target: Target }): JSX.Element {
  const report = useHost("clients", [{ exchange: target.exchange }]);
  if (!report) return <p class="hint">Running the client libraries…</p>;
  return (
    <div class="page">
      <section>
        <p class="muted explainer">
          This is what an application would get from this response. The real client libraries read it without using the
          network.
        </p>
        {report.outcomes.map((outcome) => (
          <Outcome key={outcome.client} outcome={outcome} exchange={Number(target.exchange)} />
        ))}
        {report.notes.map((note) => (
          <p key={note} class="muted explainer">
            {note}
          </p>
        ))}
      </section>
    </div>
  );
}

function Outcome({ outcome, exchange }: { outcome: ClientOutcome; exchange: number }): JSX.Element {
  const { client, version, provider, call, status, summary, event, returned, differences } = outcome;
  const isIntact = status === "intact";
  const parts = returned
    ? [returned.content, ...returned.toolCalls.map((each) => `${each.name} ${each.arguments}`)].filter(Boolean)
    : [];
  return (
    <article class={`block client ${isIntact ? "is-right" : "is-wrong"}`}>
      <h3>
        <span class="block-title">
          <Icon name={isIntact ? "check" : "error"} /> {client} {version}
        </span>
        <span class="muted">
          {provider && ` · ${provider}`} · <code>{call}</code>
        </span>
      </h3>
      <p>
        {summary}{" "}
        {event !== undefined && event > 0 && (
          <LinkButton label={`Show event ${formatNumber(event)}`} onClick={() => showExchange(exchange, event)} />
        )}
      </p>
      {differences.length > 0 && <SideBySide rows={differences} a={{ name: "Expected" }} b={{ name: "Returned" }} />}
      {returned && (
        <details>
          <summary class="muted">Complete result</summary>
          <pre>{[...parts, `finish: ${returned.finishReason ?? "none"}`].join("\n")}</pre>
        </details>
      )}
    </article>
  );
}
