import type { JSX } from "preact";
import type { Side } from "../../core/diagnose/compare/compare";
import { formatDuration, formatNumber } from "../../core/util/words";
import type { ComparisonView } from "../../core/view/host";
import type { Overview, Target } from "../../core/view/types";
import { action, useHost } from "../host";
import { Button } from "../parts/controls";
import { Prose } from "../parts/text";
import { SideBySide } from "./rows";

const FIGURES: readonly [string, (side: Side) => string | undefined][] = [
  ["delivery", ({ stream, events }) => (stream ? `streaming, ${formatNumber(events)} events` : "non-streaming")],
  ["first token", ({ timing }) => (timing?.firstToken === undefined ? undefined : formatDuration(timing.firstToken))],
  ["total time", ({ timing }) => timing && formatDuration(timing.total)],
  ["tokens per second", ({ timing }) => timing?.tokensPerSecond?.toFixed(0)],
  ["findings", ({ faults }) => faults.join(", ") || "none"],
];

export function Compare({ target, overview }: { target: Target; overview: Overview }): JSX.Element {
  const view = useHost("comparison", [target]);
  const { hasRequest, isOpen } = overview;
  const needsRequest = hasRequest ? undefined : "This action needs the request, which is not in the trace";
  return (
    <div class="page">
      <div class="group options">
        <Button label="Compare with…" disabled={isOpen} onClick={action("compareWith", target)} />
        <Button
          label="Compare streaming…"
          title={needsRequest ?? "Send the request with and without streaming, and compare the responses"}
          disabled={!hasRequest}
          onClick={action("compareStreaming", target)}
        />
        <Button
          label="Repeat N times…"
          title={needsRequest}
          disabled={!hasRequest}
          onClick={action("repeat", target)}
        />
      </div>
      {view ? (
        <Result view={view} />
      ) : (
        <p class="muted explainer">
          Find where this response first differs from another, ignoring ids and chunk boundaries. For example, compare
          responses with and without a gateway, or before and after an upgrade. To find a bug in the server's streaming
          parser, send the request with and without streaming at temperature 0.
        </p>
      )}
    </div>
  );
}

function Result({ view: { comparison, a, b } }: { view: ComparisonView }): JSX.Element {
  const { same, summary, cause, explanation, rows } = comparison;
  const figures = FIGURES.map(([name, read]) => [name, read(comparison.a), read(comparison.b)]).filter(
    ([, left, right]) => left ?? right,
  );
  return (
    <section>
      <div class={`block conclusion ${same ? "is-right" : cause === "server" ? "is-wrong" : "is-warning"}`}>
        <p>
          <Prose text={summary} />
        </p>
        {explanation && <p>{explanation}</p>}
      </div>
      <SideBySide rows={rows} a={{ ...a, name: `A: ${a.name}` }} b={{ ...b, name: `B: ${b.name}` }} />
      <table class="sides" aria-label="Delivery and timing">
        <tbody>
          {figures.map(([name, left, right]) => (
            <tr key={name}>
              <th scope="row">{name}</th>
              <td>{left ?? "–"}</td>
              <td>{right ?? "–"}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
