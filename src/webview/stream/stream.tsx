import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useHost } from "../host";
import { useSteppingKeys } from "../keys";
import type { Stepper } from "../stepper";
import { EventList } from "./event-list";
import { Findings } from "./findings";
import { FramePane } from "./frame";
import { MessagePane } from "./message";
import { Playback } from "./playback";

/** The stepping views: timeline, events, the message at the cursor, findings and the frame. */
export function Stream({ stepper, hasFile }: { stepper: Stepper; hasFile: boolean }): JSX.Element {
  const [choice, setChoice] = useState<number>();
  const step = useHost("step", [stepper.target, stepper.event, choice]);
  useSteppingKeys(stepper);
  return (
    <div class="stream" data-event={step?.event}>
      <Playback stepper={stepper} />
      <EventList stepper={stepper} />
      {step && <MessagePane step={step} stepper={stepper} pinnedChoice={choice} onPinChoice={setChoice} />}
      <aside class="details">
        <Findings stepper={stepper} />
        {step?.frame && <FramePane frame={step.frame} event={step.event} target={stepper.target} hasFile={hasFile} />}
      </aside>
    </div>
  );
}
