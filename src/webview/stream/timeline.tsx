import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { useHost } from "../host";
import { useSize } from "../parts/hooks";
import type { Stepper } from "../stepper";
import { pinnedChoice } from "./token-selection";
import { heatOf } from "./token-text";

const CELL_PX = { min: 3, max: 26 };
/** The bar of the least likely token hangs this far below its cell. */
const BAR_PX = 16;

/** Every event takes the same width, so that a burst is as easy to scrub through as a stall. */
export function Timeline({ stepper }: { stepper: Stepper }): JSX.Element {
  const { target, event, overview } = stepper;
  const { eventCount, findings } = overview;
  const [ref, { width: room }] = useSize<HTMLDivElement>();
  const cells = useHost(
    "timeline",
    room > 0 ? [target, Math.floor(room / CELL_PX.min), pinnedChoice.value] : undefined,
  );
  const width = Math.min(room, eventCount * CELL_PX.max);
  const centreOf = (at: number): number => ((at - 0.5) / Math.max(1, eventCount)) * width;
  const scrub = ({ currentTarget, clientX }: PointerEvent): void => {
    const x = clientX - (currentTarget as Element).getBoundingClientRect().left;
    stepper.seek(Math.floor((x / width) * eventCount) + 1);
  };
  const isWrong = overview.verdicts.some(({ status }) => status === "wrong");
  const blocks = useMemo(() => {
    const pitch = width / (cells?.length ?? 1);
    const gap = pitch > 12 ? 3 : pitch > 5 ? 1 : -0.5;
    return cells?.map(({ event, channel, logprob }, at) => {
      const place = { x: at * pitch, width: pitch - gap };
      return (
        <g key={event}>
          <rect
            class={`cell is-${channel === "finish" && isWrong ? "wrong" : channel}`}
            {...place}
            y={14}
            height={18}
            rx={gap > 1 ? 3 : 0}
          />
          {logprob !== undefined && (
            <rect class="unlikely" {...place} y={34} height={(heatOf(logprob) ?? 0) * BAR_PX} />
          )}
        </g>
      );
    });
  }, [cells, width, isWrong]);
  const passed = Math.min(width, (event / Math.max(1, eventCount)) * width);
  return (
    <div
      ref={ref}
      class={`timeline${overview.hasProbabilities ? " with-probabilities" : ""}`}
      title={
        overview.hasProbabilities
          ? "The longer the bar below an event, the less likely its least likely token."
          : undefined
      }
      role="slider"
      tabIndex={0}
      aria-label="Timeline"
      aria-valuemin={Math.min(1, eventCount)}
      aria-valuemax={eventCount}
      aria-valuenow={event}
      onPointerDown={(pointer) => {
        pointer.currentTarget.setPointerCapture(pointer.pointerId);
        scrub(pointer);
      }}
      onPointerMove={(pointer) => pointer.buttons === 1 && scrub(pointer)}
    >
      <svg aria-hidden="true">
        {blocks}
        <rect class="veil" x={passed} y={13} width={width - passed + 1} height={20} />
        {findings
          .toReversed()
          .map(
            (finding, at) =>
              finding.event > 0 && (
                <circle key={at} class={`dot is-${finding.severity}`} cx={centreOf(finding.event) - 1} cy={6} r={3.5} />
              ),
          )}
        {event > 0 && <rect class="playhead" x={centreOf(event) - 2} y={11} width={2} height={25} />}
      </svg>
    </div>
  );
}
