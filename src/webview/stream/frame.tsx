import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { formatDuration, formatNumber, pluralize } from "../../core/util/words";
import type { FrameView, Step } from "../../core/view/types";
import { action } from "../host";
import { LinkButton } from "../parts/controls";
import { scrollTo } from "../parts/scroll";
import { renderHighlights } from "../parts/text";
import { persistSignal } from "../state";
import type { Stepper } from "../stepper";
import { TokenDetail } from "./token-detail";

export const isPretty = persistSignal("isPretty", false);

interface Props {
  step: Step;
  frame: FrameView | string;
  stepper: Stepper;
  hasFile: boolean;
}

export function FramePane({ step: { event, tokens }, frame, stepper, hasFile }: Props): JSX.Element {
  const { target } = stepper;
  const isPasted = typeof frame !== "string" && frame.isPasted;
  const origin = target.exchange === "lab" ? "as it would be sent" : isPasted ? "as JSON" : "as received";
  return (
    <section class="frame" aria-label="Frame">
      {tokens && <TokenDetail tokens={tokens} stepper={stepper} />}
      <div class="frame-head">
        <h2>
          Event {formatNumber(event)} · {isPretty.value ? "indented" : origin}
        </h2>
        <LinkButton
          label={isPretty.value ? "Show raw" : "Pretty-print"}
          onClick={() => {
            isPretty.value = !isPretty.value;
          }}
        />
      </div>
      {typeof frame === "string" ? (
        <p class="is-error">The frame could not be read back. {frame}</p>
      ) : (
        <>
          <FrameText frame={frame} />
          <p class="muted">
            {pluralize(frame.length, "byte")}
            {!isPasted && ` at offset ${formatNumber(frame.offset)}`}
            {frame.gap !== undefined &&
              ` · ${formatDuration(frame.gap)} after the ${event > 1 ? "previous event" : "request"}`}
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
            {(frame.isClipped || frame.start > 0) && (
              <LinkButton label="Open the whole event" onClick={action("openText", target, { event })} />
            )}
          </p>
        </>
      )}
    </section>
  );
}

function FrameText({ frame: { text, start, highlights, isClipped } }: { frame: FrameView }): JSX.Element {
  const ref = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => {
    const box = ref.current as HTMLElement;
    scrollTo(box, box.querySelector("mark:is(.is-error, .is-warning)") ?? box.querySelector("mark"));
  }, [text]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <pre ref={ref} tabIndex={0}>
      {start > 0 && "…"}
      {renderHighlights(text, start, highlights, (piece) => piece)}
      {isClipped && "…"}
    </pre>
  );
}
