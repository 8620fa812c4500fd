import type { JSX } from "preact";
import { useHost } from "../host";
import { useSteppingKeys } from "../keys";
import type { Stepper } from "../stepper";
import { EventList } from "./event-list";
import { Findings } from "./findings";
import { FramePane, isPretty } from "./frame";
import { MessagePane } from "./message";
import { Playback } from "./playback";
import { pinnedChoice, selectedToken, useTokenSelection } from "./token-selection";

/** The stepping views: timeline, events, the message at the cursor, findings and the frame. */
export function Stream({ stepper, hasFile }: { stepper: Stepper; hasFile: boolean }): JSX.Element {
  useTokenSelection(stepper.target);
  const options = { selected: selectedToken.value, isPretty: isPretty.value };
  const step = useHost("step", [stepper.target, stepper.event, pinnedChoice.value, options]);
  useSteppingKeys(stepper);
  const { eventCount, isOpen, errorText } = stepper.overview;
  // A lone request, a failed connection or a pasted error message has nothing to step through.
  if (errorText || (eventCount === 0 && !isOpen))
    return (
      <div class="page no-events">
        {errorText && (
          <article class="block is-error">
            <h2 class="block-title">Error message</h2>
            <pre>{errorText}</pre>
          </article>
        )}
        <Findings stepper={stepper} isExpanded />
      </div>
    );
  return (
    <div class="stream" data-event={step?.event}>
      <Playback stepper={stepper} />
      <EventList stepper={stepper} />
      {step && <MessagePane step={step} stepper={stepper} />}
      <aside class="details">
        <Findings stepper={stepper} />
        {step?.frame && <FramePane step={step} frame={step.frame} stepper={stepper} hasFile={hasFile} />}
      </aside>
    </div>
  );
}
