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
  ["delivery", ({ stream, events }) => (stream ? `streamed, ${formatNumber(events)} events` : "unary")],
  ["first token", ({ timing }) => (timing?.firstToken === undefined ? undefined : formatDuration(timing.firstToken))],
  ["whole answer", ({ timing }) => timing && formatDuration(timing.total)],
  ["tokens a second", ({ timing }) => timing?.tokensPerSecond?.toFixed(0)],
  ["findings", ({ faults }) => faults.join(", ") || "none"],
];

export function Compare({ target, overview }: { target: Target; overview: Overview }): JSX.Element {
  const view = useHost("comparison", [target]);
  const { hasRequest, isOpen } = overview;
  const needsRequest = hasRequest ? undefined : "This needs the request, which the trace does not hold";
  return (
    <div class="page">
      <div class="group options">
        <Button label="Compare with…" disabled={isOpen} onClick={action("compareWith", target)} />
        <Button
          label="Send streamed and unary"
          title={needsRequest}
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
          See where this answer and another first part, ids and chunking aside: direct and through a gateway, or before
          and after an upgrade. Sending the request both ways, at temperature 0, shows a fault that only the server's
          streaming parser has.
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
