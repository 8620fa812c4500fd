import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatDuration, formatNumber, pluralize } from "../../core/util/words";
import type { FrameView, Target, TokenView } from "../../core/view/types";
import { action } from "../host";
import { LinkButton } from "../parts/controls";
import { percent, renderHighlights, Visible } from "../parts/text";

interface Props {
  frame: FrameView | string;
  event: number;
  target: Target;
  hasFile: boolean;
}

export function FramePane({ frame, event, target, hasFile }: Props): JSX.Element {
  return (
    <section class="frame" aria-label="Frame">
      <h2>
        Event {formatNumber(event)} · {target.exchange === "lab" ? "as it would be sent" : "as received"}
      </h2>
      {typeof frame === "string" ? (
        <p class="is-error">The frame could not be read back. {frame}</p>
      ) : (
        <>
          <pre>
            {renderHighlights(frame.text, 0, frame.highlights, (text) => text)}
            {frame.isClipped && "…"}
          </pre>
          <p class="muted">
            {pluralize(frame.length, "byte")} at offset {formatNumber(frame.offset)}
            {frame.gap !== undefined && ` · ${formatDuration(frame.gap)} after the ${event > 1 ? "last" : "request"}`}
          </p>
          <p class="links">
            {hasFile && (
              <LinkButton
                label="Show in file"
                title={`Line ${frame.line}`}
                onClick={action("showInFile", frame.line)}
              />
            )}
            <LinkButton label="Copy" onClick={action("copyFrame", target, event)} />
            {frame.isClipped && <LinkButton label="Open all of it" onClick={action("openText", target, { event })} />}
          </p>
          {frame.tokenCount > 0 && <Tokens key={event} frame={frame} />}
        </>
      )}
    </section>
  );
}

function Tokens({ frame: { tokens, tokenCount } }: { frame: FrameView }): JSX.Element {
  const [shown, setShown] = useState(0);
  const token = tokens[shown];
  const isChosen = (other: TokenView): boolean =>
    other.text === token?.text && other.probability === token?.probability;
  const rows = token ? [...token.alternatives, ...(token.alternatives.some(isChosen) ? [] : [token])] : [];
  return (
    <div class="tokens">
      <h2>{token?.probability === undefined ? "Token ids" : "Token probabilities"}</h2>
      {tokens.length > 1 && (
        <div class="token-picker by-probability">
          {tokens.map((each, at) => (
            <button
              key={at}
              type="button"
              class={`chip${at === shown ? " current" : ""}`}
              aria-pressed={at === shown}
              style={{ "--heat": 1 - (each.probability ?? 1) }}
              onClick={() => setShown(at)}
            >
              <Visible text={each.text || `#${each.id ?? at}`} />
            </button>
          ))}
          {tokenCount > tokens.length && <span class="muted"> … {formatNumber(tokenCount - tokens.length)} more</span>}
        </div>
      )}
      {rows.map((row, at) => (
        <div key={at} class={`token${isChosen(row) ? " chosen" : ""}`}>
          <bdi class="token-text" title={row.text}>
            <Visible text={row.text ?? ""} />
          </bdi>
          <span class="token-bar">
            {row.probability !== undefined && <span style={{ width: `${row.probability * 100}%` }} />}
          </span>
          <span class="muted">{row.probability === undefined ? "" : percent(row.probability)}</span>
          <span class="muted">{row.id === undefined ? "" : `#${row.id}`}</span>
        </div>
      ))}
    </div>
  );
}
